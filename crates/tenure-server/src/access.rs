//! Finds out which user a bearer token belongs to, and what that user may list.
//!
//! The API server is asked, with a TokenReview and SubjectAccessReviews, before any request is answered. Its answers
//! are cached for a short time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tenure_cluster::{
    Action, Cache, ClusterReader, Form, Hints, List, Live, ReviewError, Rights, User, at_once, is_probe,
    is_refusal, list_all,
};
use tenure_core::discovery::Resource;
use tenure_core::{GroupKind, Lookup, Namespaces};

use crate::latest_report::LatestReport;
use crate::service::Service;

/// The bounds on how long a caller's rights are cached, and so on how long a revoked right still works. Within these
/// bounds, rights that took longer to establish are cached longer.
const SHORTEST_CACHE_TIME: Duration = Duration::from_secs(10);
const LONGEST_CACHE_TIME: Duration = Duration::from_secs(60);
/// How long expired rights stay in use while the API server cannot be asked. Without this, callers and scrapers would
/// be locked out during an outage, and could not see that the answers are outdated.
const OUTAGE_GRACE: Duration = Duration::from_secs(900);
const MOST_CALLERS: usize = 1000;
/// Only the probe kinds are checked in every namespace. A namespace that a request names is checked in full.
const MOST_NAMED_NAMESPACES: usize = 32;

/// The non-resource URL whose `get` right grants the metrics of the whole cluster. It is meant for a scraper that may
/// read nothing else.
pub(crate) const METRICS_PATH: &str = "/tenure/metrics";

/// The cache entry of one token. It has its own lock, so that concurrent requests with the token wait for one check.
type CachedCaller = Arc<Mutex<Option<Arc<Caller>>>>;

/// Why a caller's rights are not known.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AccessError {
    #[error(transparent)]
    Review(#[from] ReviewError),
    #[error("the server cannot list namespaces for now")]
    Namespaces,
}

pub(crate) struct Authorizer {
    cache: Cache,
    /// By the hash of the token.
    callers: Mutex<HashMap<[u8; 32], CachedCaller>>,
}

pub(crate) struct Caller {
    user: User,
    pub may_scrape: bool,
    expires: Instant,
    /// `None` for a caller who may list everything.
    rights: Option<Mutex<RestrictedRights>>,
    /// The report restricted to this caller's rights, and the server's full report at the time that it was made. It
    /// is made again once the full report has been replaced.
    report: Mutex<Option<(Weak<LatestReport>, Arc<LatestReport>)>>,
}

struct RestrictedRights {
    /// The rights found when the token was checked. The caller's report uses these, so that it does not depend on
    /// which namespaces earlier requests named.
    probed: Arc<Rights>,
    /// `probed`, and the rights in the `named` namespaces.
    rights: Arc<Rights>,
    /// The namespaces that requests have named, and that have been checked in full.
    named: HashSet<String>,
    hints: Hints,
}

impl Authorizer {
    pub fn new(cache: Cache) -> Self {
        Self { cache, callers: Mutex::default() }
    }

    /// The caller that a token belongs to, or `None` if the API server does not accept the token. Blocks.
    pub fn authenticate(&self, token: &str) -> Result<Option<Arc<Caller>>, AccessError> {
        let entry = self.cache_entry(token);
        let mut entry = entry.lock();
        if entry.as_ref().is_none_or(|caller| caller.expires < Instant::now()) {
            match self
                .cache
                .live()
                .authenticate(token)
                .map_err(AccessError::from)
                .and_then(|user| user.map(|user| self.check_user(user, token)).transpose())
            {
                Ok(caller) => *entry = caller.map(Arc::new),
                Err(_) if entry.as_ref().is_some_and(|caller| caller.is_in_grace()) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(entry.clone())
    }

    /// The caller's rights, after checking `namespace` in full if that has not been done. `None` for a caller who may
    /// list everything. Blocks.
    pub fn rights(&self, caller: &Caller, namespace: &str) -> Result<Option<Arc<Rights>>, AccessError> {
        let Some(restricted) = &caller.rights else { return Ok(None) };
        let RestrictedRights { rights, named, hints, .. } = &mut *restricted.lock();
        let is_new = !rights.has_any_in(namespace) && !named.contains(namespace);
        if is_new && named.len() < MOST_NAMED_NAMESPACES {
            let live = self.cache.live();
            let kinds = denied_cluster_wide(&live, rights);
            Reviews { live: &live, user: &caller.user, hints }.add_allowed(
                &kinds,
                &[Namespaces::Only(namespace)],
                Arc::make_mut(rights),
            )?;
            named.insert(namespace.into());
        }
        Ok(Some(rights.clone()))
    }

    fn cache_entry(&self, token: &str) -> CachedCaller {
        let mut callers = self.callers.lock();
        let is_wanted = |entry: &CachedCaller| {
            Arc::strong_count(entry) > 1 || entry.lock().as_ref().is_some_and(|caller| caller.is_in_grace())
        };
        callers.retain(|_, entry| is_wanted(entry));
        let key = Sha256::digest(token).into();
        if callers.len() < MOST_CALLERS || callers.contains_key(&key) {
            callers.entry(key).or_default().clone()
        } else {
            CachedCaller::default()
        }
    }

    fn check_user(&self, user: User, token: &str) -> Result<Caller, AccessError> {
        let (live, start) = (self.cache.live(), Instant::now());
        let rights = if live.authorize(&user, Action::ListEverything)? {
            None
        } else {
            Some(self.probe_rights(&live, &user, token)?)
        };
        Ok(Caller {
            may_scrape: rights.is_none() || live.authorize(&user, Action::Get(METRICS_PATH))?,
            user,
            expires: Instant::now() + (start.elapsed() * 20).clamp(SHORTEST_CACHE_TIME, LONGEST_CACHE_TIME),
            rights: rights.map(Mutex::new),
            report: Mutex::default(),
        })
    }

    fn probe_rights(&self, live: &Live, user: &User, token: &str) -> Result<RestrictedRights, AccessError> {
        let (mut rights, namespaces) = (Rights::default(), self.namespaces()?);
        let hints = live.hints(token, &namespaces);
        let reviews = Reviews { live, user, hints: &hints };
        reviews.add_allowed(&listable(live), &[Namespaces::All], &mut rights)?;
        let (probes, rest): (Vec<_>, Vec<_>) =
            denied_cluster_wide(live, &rights).into_iter().partition(|kind| is_probe(kind));
        let mut namespaces = Vec::from_iter(namespaces.iter().map(|name| Namespaces::Only(name)));
        reviews.add_allowed(&probes, &namespaces, &mut rights)?;
        namespaces.retain(|namespace| namespace.only().is_some_and(|it| rights.has_any_in(it)));
        reviews.add_allowed(&rest, &namespaces, &mut rights)?;
        let rights = Arc::new(rights);
        Ok(RestrictedRights { probed: rights.clone(), rights, named: HashSet::new(), hints })
    }

    /// The server's own namespace, and all other namespaces if the server may list them. If that list fails for any
    /// reason but a refusal, this is an error: the caller would otherwise seem to have no rights in the other
    /// namespaces.
    fn namespaces(&self) -> Result<BTreeSet<String>, AccessError> {
        let view = self.cache.passing_view();
        let mut names = BTreeSet::from([view.about().namespace.clone()]);
        let Lookup::Present(resource) = view.discovery().preferred(&GroupKind::new("", "Namespace")) else {
            return Err(AccessError::Namespaces);
        };
        let list = List::new(resource, Namespaces::All, Form::Metadata);
        match list_all(&view, &list, &mut |items| names.extend(items.into_iter().map(|item| item.name))) {
            Err(gap) if !is_refusal(&gap) => Err(AccessError::Namespaces),
            _ => Ok(names),
        }
    }
}

impl Caller {
    /// The report as this caller may see it. Blocks while a restricted caller's report is made.
    pub fn report(&self, service: &Service, full: Arc<LatestReport>) -> Arc<LatestReport> {
        let Some(restricted) = &self.rights else { return full };
        let mut cached = self.report.lock();
        cached.take_if(|(made_from, _)| made_from.as_ptr() != Arc::as_ptr(&full));
        let make = || {
            let rights = restricted.lock().probed.clone();
            (Arc::downgrade(&full), Arc::new(full.restricted_to(service, &rights)))
        };
        cached.get_or_insert_with(make).1.clone()
    }

    pub fn name(&self) -> &str {
        &self.user.username
    }

    fn is_in_grace(&self) -> bool {
        self.expires + OUTAGE_GRACE > Instant::now()
    }

    pub fn is_restricted(&self) -> bool {
        self.rights.is_some()
    }
}

fn listable(live: &Live) -> Vec<&Resource> {
    let mut seen = HashSet::new();
    live.discovery()
        .resources
        .iter()
        .filter(|resource| resource.allows("list") && seen.insert(resource.group_kind()))
        .collect()
}

/// The namespaced kinds that the caller may not list in the whole cluster.
fn denied_cluster_wide<'l>(live: &'l Live, rights: &Rights) -> Vec<&'l Resource> {
    listable(live)
        .into_iter()
        .filter(|resource| resource.namespaced && !rights.may_list(&resource.group_kind(), Namespaces::All))
        .collect()
}

struct Reviews<'r> {
    live: &'r Live,
    user: &'r User,
    hints: &'r Hints,
}

impl Reviews<'_> {
    /// Asks whether the user may list each kind in each namespace, and adds what is allowed to `rights`.
    fn add_allowed(
        &self,
        kinds: &[&Resource],
        namespaces: &[Namespaces<'_>],
        rights: &mut Rights,
    ) -> Result<(), ReviewError> {
        let all = namespaces.iter().flat_map(|namespace| kinds.iter().map(move |kind| (*kind, *namespace)));
        let asked =
            Vec::from_iter(all.filter(|(kind, namespace)| self.hints.may_allow_list(kind, *namespace)));
        let answers = at_once(&asked, |(kind, namespace)| {
            self.live.authorize(self.user, Action::List(kind, *namespace))
        });
        for ((kind, namespace), is_allowed) in asked.into_iter().zip(answers) {
            if is_allowed? {
                rights.grant(kind.group_kind(), namespace);
            }
        }
        Ok(())
    }
}

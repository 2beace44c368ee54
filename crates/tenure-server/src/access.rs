//! Who a token is, and what they may list. The API server is asked before any question is, and believed for a while.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tenure_cluster::{
    Action, Cache, ClusterReader, Form, List, Live, ReviewError, Rights, User, at_once, is_refusal, list_all,
};
use tenure_core::discovery::Resource;
use tenure_core::{GroupKind, Lookup, Namespaces};

use crate::board::LatestReport;
use crate::service::Service;

/// How long a right outlives its revocation. Rights that take long to establish are kept longer.
const SHORTEST_TRUST: Duration = Duration::from_secs(10);
const LONGEST_TRUST: Duration = Duration::from_secs(60);
/// How much longer while the API server cannot be asked, so that callers and scrapers hear of the outage.
const GRACE: Duration = Duration::from_secs(900);
const MOST_CALLERS: usize = 1000;
/// Whoever may list anything in a namespace may usually list one of these. Asking about every kind in every
/// namespace would take thousands of reviews. A namespace that a question names is examined in full.
const PROBES: [&str; 5] = ["ConfigMap", "Deployment", "Pod", "Secret", "Service"];
const MOST_NAMED_NAMESPACES: usize = 32;

/// The right to the metrics of the whole cluster, for a scraper that may read nothing else.
pub(crate) const METRICS_PATH: &str = "/tenure/metrics";

type Slot = Arc<Mutex<Option<Arc<Caller>>>>;

/// Why a caller's rights are not known.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AccessError {
    #[error(transparent)]
    Review(#[from] ReviewError),
    #[error("the server cannot list namespaces for now")]
    Namespaces,
}

pub(crate) struct Gate {
    cache: Cache,
    /// By the hash of the token.
    callers: Mutex<HashMap<[u8; 32], Slot>>,
}

pub(crate) struct Caller {
    user: User,
    pub may_scrape: bool,
    until: Instant,
    /// `None` for a caller who may list everything.
    rights: Option<Mutex<Known>>,
    /// The caller's own board, and the server's board that it was made beside.
    board: Mutex<Option<(Weak<LatestReport>, Arc<LatestReport>)>>,
}

struct Known {
    /// For the board, which must not depend on what was asked before.
    probed: Arc<Rights>,
    rights: Arc<Rights>,
    named: HashSet<String>,
}

impl Gate {
    pub fn new(cache: Cache) -> Self {
        Self { cache, callers: Mutex::default() }
    }

    /// `None` if the API server does not accept the token. Blocks.
    pub fn admit(&self, token: &str) -> Result<Option<Arc<Caller>>, AccessError> {
        let slot = self.slot(token);
        let mut slot = slot.lock();
        if slot.as_ref().is_none_or(|caller| caller.until < Instant::now()) {
            match self
                .cache
                .live()
                .authenticate(token)
                .map_err(AccessError::from)
                .and_then(|user| user.map(|user| self.examine(user)).transpose())
            {
                Ok(caller) => *slot = caller.map(Arc::new),
                Err(_) if slot.as_ref().is_some_and(|caller| caller.is_in_grace()) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(slot.clone())
    }

    /// The caller's rights, with those in the namespace of a question. Blocks.
    pub fn rights(&self, caller: &Caller, namespace: &str) -> Result<Option<Arc<Rights>>, AccessError> {
        let Some(known) = &caller.rights else { return Ok(None) };
        let Known { rights, named, .. } = &mut *known.lock();
        let is_new = !rights.0.contains_key(namespace) && !named.contains(namespace);
        if is_new && named.len() < MOST_NAMED_NAMESPACES {
            let live = self.cache.live();
            let kinds = unsettled(&live, rights);
            grant(&live, &caller.user, &kinds, &[Namespaces::Only(namespace)], Arc::make_mut(rights))?;
            named.insert(namespace.into());
        }
        Ok(Some(rights.clone()))
    }

    fn slot(&self, token: &str) -> Slot {
        let mut callers = self.callers.lock();
        let is_wanted = |slot: &Slot| {
            Arc::strong_count(slot) > 1 || slot.lock().as_ref().is_some_and(|caller| caller.is_in_grace())
        };
        callers.retain(|_, slot| is_wanted(slot));
        let key = Sha256::digest(token).into();
        if callers.len() < MOST_CALLERS || callers.contains_key(&key) {
            callers.entry(key).or_default().clone()
        } else {
            Slot::default()
        }
    }

    fn examine(&self, user: User) -> Result<Caller, AccessError> {
        let (live, start) = (self.cache.live(), Instant::now());
        let rights = if live.authorize(&user, Action::ListEverything)? {
            None
        } else {
            Some(self.establish(&live, &user)?)
        };
        Ok(Caller {
            may_scrape: rights.is_none() || live.authorize(&user, Action::Get(METRICS_PATH))?,
            user,
            until: Instant::now() + (start.elapsed() * 20).clamp(SHORTEST_TRUST, LONGEST_TRUST),
            rights: rights
                .map(Arc::new)
                .map(|rights| Mutex::new(Known { probed: rights.clone(), rights, named: HashSet::new() })),
            board: Mutex::default(),
        })
    }

    fn establish(&self, live: &Live, user: &User) -> Result<Rights, AccessError> {
        let mut rights = Rights::default();
        grant(live, user, &listable(live), &[Namespaces::All], &mut rights)?;
        let (probes, rest): (Vec<_>, Vec<_>) = unsettled(live, &rights)
            .into_iter()
            .partition(|kind| kind.is_built_in() && PROBES.contains(&kind.kind.as_str()));
        let namespaces = self.namespaces()?;
        let mut namespaces = Vec::from_iter(namespaces.iter().map(|name| Namespaces::Only(name)));
        grant(live, user, &probes, &namespaces, &mut rights)?;
        namespaces.retain(|namespace| rights.0.contains_key(namespace.to_api()));
        grant(live, user, &rest, &namespaces, &mut rights)?;
        Ok(rights)
    }

    /// The server's own, and all others if it may list them. A list that fails for another reason is an error, or the
    /// caller would seem to have no rights in the others.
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
    /// Blocks.
    pub fn board(&self, service: &Service, whole: Arc<LatestReport>) -> Arc<LatestReport> {
        let Some(known) = &self.rights else { return whole };
        let mut own = self.board.lock();
        own.take_if(|(beside, _)| beside.as_ptr() != Arc::as_ptr(&whole));
        let make = || {
            let rights = known.lock().probed.clone();
            (Arc::downgrade(&whole), Arc::new(whole.within(service, &rights)))
        };
        own.get_or_insert_with(make).1.clone()
    }

    fn is_in_grace(&self) -> bool {
        self.until + GRACE > Instant::now()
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
fn unsettled<'l>(live: &'l Live, rights: &Rights) -> Vec<&'l Resource> {
    listable(live)
        .into_iter()
        .filter(|resource| {
            resource.namespaced && !rights.allow(&resource.group_kind(), Namespaces::All.to_api())
        })
        .collect()
}

fn grant(
    live: &Live,
    user: &User,
    kinds: &[&Resource],
    namespaces: &[Namespaces<'_>],
    rights: &mut Rights,
) -> Result<(), ReviewError> {
    let asked: Vec<_> = namespaces
        .iter()
        .flat_map(|namespace| kinds.iter().map(move |kind| (*kind, namespace.to_api())))
        .collect();
    let answers = at_once(&asked, |(kind, namespace)| live.authorize(user, Action::List(kind, namespace)));
    for ((kind, namespace), is_allowed) in asked.into_iter().zip(answers) {
        if is_allowed? {
            rights.0.entry(namespace.into()).or_default().insert(kind.group_kind());
        }
    }
    Ok(())
}

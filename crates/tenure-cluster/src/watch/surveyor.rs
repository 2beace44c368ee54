//! Keeps the cache's [`Reach`] current. No watch tells a user of their own rights, so a thread asks again and again.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};
use std::{io, thread};

use tenure_core::Gap;
use tenure_core::discovery::Resource;

use super::watched_list::{Denial, WatchedList};
use super::{Cache, Shared, retire};
use crate::live::is_denied_watch;
use crate::reach::{Prospect, Reach, Survey};
use crate::{is_refusal, list_namespaces};

/// Each namespace is asked about again after this long for each request that a survey of all of them takes.
const PAUSE_PER_REQUEST: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);

/// The cache's reach, and when all of it was last surveyed at once.
pub(super) struct KeptReach {
    reach: Arc<Reach>,
    surveyed: Instant,
}

impl Cache {
    /// Where to watch a kind whose watch of the whole cluster is refused. The first call surveys all namespaces, and
    /// starts the thread that renews the result.
    pub(super) fn namespaces_to_watch(&self, resource: &Resource) -> BTreeSet<String> {
        let key = (resource.api.clone(), resource.kind.clone(), None);
        let denial = self.0.watched_lists.lock().get(&key).and_then(|watched| watched.denial());
        let Some(Denial { verb, since }) = denial else { return BTreeSet::new() };
        let mut kept = self.0.reach.lock();
        if let Some(KeptReach { reach, surveyed }) = &*kept
            && (*surveyed >= since || !may_be_cluster_wide(reach, verb, resource))
        {
            return reach.namespaces(verb, resource);
        }

        let (live, surveyed) = (self.live(), Instant::now());
        let survey = Survey::new(&*live, self.namespace_names().ok());
        let reach = Arc::new(survey.run(|_| true));
        match kept.replace(KeptReach { reach: reach.clone(), surveyed }) {
            Some(old) => self.follow_reach(&old.reach, &reach),
            // A result that no thread renews is not kept.
            None if self.start_surveyor(&survey).is_err() => *kept = None,
            None => {}
        }
        reach.namespaces(verb, resource)
    }

    /// Many users may list Namespaces, but not watch them.
    fn namespace_names(&self) -> Result<BTreeSet<String>, Gap> {
        match list_namespaces(&self.passing_view()) {
            Err(gap) if is_denied_watch(&gap) => list_namespaces(&*self.live()),
            listed => listed,
        }
    }

    fn start_surveyor(&self, first: &Survey<'_>) -> io::Result<()> {
        let (turn, tick) = (Turn::after(self.usual_pause(first)), self.0.timing.survey_tick);
        let turns = first.known.iter().map(|namespace| (namespace.clone(), turn)).collect();
        let surveyor = Surveyor { cache: Arc::downgrade(&self.0), turns };
        thread::Builder::new().name("surveyor".into()).spawn(move || surveyor.run(tick)).map(drop)
    }

    fn usual_pause(&self, survey: &Survey<'_>) -> Duration {
        let requests = u32::try_from(survey.known.len() * survey.requests_each()).unwrap_or(u32::MAX);
        (PAUSE_PER_REQUEST * requests).clamp(self.0.timing.shortest_survey_pause, LONGEST_PAUSE)
    }

    /// The kinds that may not be watched in the whole cluster, each with the right that is lacking.
    fn refused_kinds(&self) -> Vec<(Resource, &'static str)> {
        let watched_lists = self.0.watched_lists.lock();
        let refused = watched_lists
            .values()
            .filter(|watched| watched.resource.namespaced && watched.within().only().is_none());
        refused.filter_map(|watched| Some((watched.resource.clone(), watched.denial()?.verb))).collect()
    }

    /// If a refused kind now has other namespaces, ends the watches in those that it lost and has everything judged again.
    fn follow_reach(&self, old: &Reach, new: &Reach) {
        let refused = self.refused_kinds();
        let changed = Vec::from_iter(refused.iter().filter_map(|(resource, verb)| {
            let [before, after] = [old, new].map(|reach| reach.namespaces(verb, resource));
            (before != after).then(|| (resource, &before ^ &after, may_be_cluster_wide(new, verb, resource)))
        }));
        // A watch that may have become allowed ends too, so that the next reader need not wait for its retry.
        let is_affected = |watched: &WatchedList| {
            changed.iter().any(|(resource, namespaces, is_wide)| {
                **resource == watched.resource
                    && watched.within().only().map_or(*is_wide, |it| namespaces.contains(it))
            })
        };
        if !changed.is_empty() {
            retire(&mut self.0.watched_lists.lock(), is_affected);
            self.0.journal.note_everything();
        }
    }
}

/// A right in the whole cluster shows in the rules of every namespace. So if most have it, either the refusal or the
/// reach may be outdated, and the older is checked before a watch is opened in each namespace.
fn may_be_cluster_wide(reach: &Reach, verb: &str, resource: &Resource) -> bool {
    reach.namespaces(verb, resource).len() * 2 > reach.0.len()
}

/// When to ask about a namespace again.
#[derive(Clone, Copy)]
struct Turn {
    due: Instant,
    pause: Duration,
}

impl Turn {
    fn after(pause: Duration) -> Self {
        Self { due: Instant::now() + pause, pause }
    }
}

struct Surveyor {
    cache: Weak<Shared>,
    turns: HashMap<String, Turn>,
}

impl Surveyor {
    fn run(mut self, tick: Duration) {
        loop {
            thread::sleep(tick);
            let Some(cache) = self.cache.upgrade().map(Cache) else { return };
            self.renew(&cache);
        }
    }

    /// Asks about the namespaces that are new, and those whose turn it is.
    fn renew(&mut self, cache: &Cache) {
        if cache.refused_kinds().is_empty() {
            return;
        }
        let all = match cache.namespace_names() {
            Err(gap) if !is_refusal(&gap) => return,
            listed => listed.ok(),
        };
        let (live, now) = (cache.live(), Instant::now());
        let survey = Survey::new(&*live, all);
        let asked = survey.run(|namespace| self.turns.get(namespace).is_none_or(|turn| turn.due <= now));
        if asked.0.is_empty() && self.turns.len() == survey.known.len() {
            return;
        }

        let Some(kept) = &mut *cache.0.reach.lock() else { return };
        let (mut new, usual_pause) = (Reach::clone(&kept.reach), cache.usual_pause(&survey));
        for (namespace, prospect) in asked.0 {
            // Rights tend to follow a new namespace within seconds, so its pauses start short.
            let pause = self.turns.get(&namespace).map_or(cache.0.timing.survey_tick, |turn| turn.pause * 2);
            self.turns.insert(namespace.clone(), Turn::after(pause.min(usual_pause)));
            if !matches!(prospect, Prospect::Undecided) {
                new.0.insert(namespace, prospect);
            }
        }
        self.turns.retain(|namespace, _| survey.known.contains(namespace));
        new.0.retain(|namespace, _| survey.known.contains(namespace));
        let old = std::mem::replace(&mut kept.reach, Arc::new(new));
        cache.follow_reach(&old, &kept.reach);
    }
}

//! The ways in which the API server fails, through a proxy whose lists come in pages of four.

use tempfile::TempDir;
use tenure_lab::{Fault, Passing, Proxy, Session};

use super::claims::objection;
use crate::cli::Run;

const FAULTS: [Fault; 6] = [
    Fault::Status(401),
    Fault::Status(403),
    Fault::Status(429),
    Fault::Status(500),
    Fault::Cut,
    Fault::Stall,
];

/// The runs mostly wait, for a retry or a deadline.
pub const AT_ONCE: usize = 12;

const STALL_ATTEMPTS: usize = 10;

/// Which requests fail.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Discovery,
    Schemas,
    Objects,
    /// Where the subjects are not, but their dependents and records are.
    PodsAndSecrets,
    LaterPages,
}

impl Place {
    pub fn has(self, Passing { uri, .. }: &Passing) -> bool {
        match self {
            Self::Discovery => uri == "/apis",
            Self::Schemas => uri.starts_with("/openapi/v3/"),
            Self::Objects => uri.contains("/namespaces/") || uri.contains("limit="),
            Self::PodsAndSecrets => uri.contains("/pods") || uri.contains("/secrets"),
            Self::LaterPages => uri.contains("continue="),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Trial {
    pub place: Place,
    pub fault: Fault,
    /// It strikes once, which must not change the answer at all.
    pub passes: bool,
}

pub fn trials() -> Vec<Trial> {
    let lasting = |place| FAULTS.map(|fault| Trial { place, fault, passes: false });
    let places = [Place::Discovery, Place::Schemas, Place::Objects, Place::PodsAndSecrets, Place::LaterPages];
    let passing = [Fault::Status(429), Fault::Status(500), Fault::Cut];
    let mut trials = places.map(lasting).concat();
    trials.extend(passing.map(|fault| Trial { place: Place::Objects, fault, passes: true }));
    trials.extend([true, false].map(|passes| Trial {
        place: Place::LaterPages,
        fault: Fault::Status(410),
        passes,
    }));
    trials
}

/// A way to the server on which a trial's fault strikes, and an empty cache.
pub struct Faulty {
    pub proxy: Proxy,
    /// Send `tenure` this way.
    pub flags: String,
    _cache: TempDir,
}

impl Faulty {
    pub fn new(user: &Session, trial: Option<Trial>) -> Self {
        let (proxy, cache) = (user.proxy(), tempfile::tempdir().unwrap());
        proxy.shorten_pages(4);
        let mut flags =
            format!("--kubeconfig {} --cache-dir {}", proxy.kubeconfig().display(), cache.path().display());
        if let Some(Trial { place, fault, passes }) = trial {
            proxy.fail(move |request| place.has(request), fault, if passes { 1 } else { usize::MAX });
            flags += if fault == Fault::Stall { " --request-timeout 3s" } else { "" };
        }
        Self { proxy, flags, _cache: cache }
    }
}

impl Trial {
    /// Runs `attempt` with this fault in place, and returns its result once a request has got the fault.
    ///
    /// On a busy machine the short deadline of a stall can pass before the stalled request is even sent. Such an attempt
    /// shows nothing, so it is made again.
    #[track_caller]
    pub fn struck<T>(self, user: &Session, attempt: impl Fn(&Faulty) -> T) -> (Faulty, T) {
        let attempts = if self.fault == Fault::Stall { STALL_ATTEMPTS } else { 1 };
        let tried = (0..attempts).map(|_| Faulty::new(user, Some(self))).find_map(|way| {
            let result = attempt(&way);
            way.proxy.has_failed_any().then_some((way, result))
        });
        tried.unwrap_or_else(|| panic!("{self:?}: no request failed"))
    }

    /// What is wrong with an answer that was given under this fault.
    pub fn objection(self, run: &Run, right: &Run) -> Option<String> {
        let has_changed = || run.code != right.code || run.json()["complete"] != true;
        let changed = (self.passes && has_changed()).then(|| format!("another answer: {run:?}"));
        objection(run, right).or(changed).map(|objection| format!("{self:?}: {objection}"))
    }
}

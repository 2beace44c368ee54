//! The drift guard: a validating webhook that objects to a write that would make new drift.
//!
//! The `keeper` follows the cluster into a `ledger`. Reviews are decided from that and from the watch cache,
//! with no API call.

mod author;
mod break_glass;
mod decide;
mod deployers;
mod keeper;
mod ledger;
mod message;
mod proposed;
mod recorder;
mod rules;
mod suggest;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use break_glass::BreakGlass;
pub use deployers::ExemptUsers;
use keeper::Keeper;
use ledger::Ledger;
pub use message::shell_word;
use proposed::Proposed;
pub(crate) use rules::{DECLARED_WEBHOOK, common_kinds, records_kind};
use serde::de::IgnoredAny;
use serde_json::json;
pub use suggest::{Suggestion, Suggestions, suggest};
use tenure_guard::{Capability, ErrorMode, Kind, Module, Options, Request, Verdict};
use tokio::sync::oneshot;

use crate::{Cluster, Declarations, Error, Service, follower};
use parking_lot::{Mutex, RwLock};

pub(crate) const ID: &str = "tenure-guard";
pub(crate) const LABEL: &str = "tenure.dev/guard";
const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Warn,
    Deny,
}

impl std::str::FromStr for Mode {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        [Self::Warn, Self::Deny].into_iter().find(|mode| mode.as_str() == word).ok_or("write warn or deny")
    }
}

impl Mode {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Deny => "deny",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub deployers: ExemptUsers,
    /// For objects that lie in no namespace. `None` leaves them alone.
    pub cluster_scoped: Option<Mode>,
}

struct Guard {
    settings: Settings,
    service: Arc<Service>,
    ledger: RwLock<Ledger>,
    /// Its own user name, once the API server has told it.
    identity: OnceLock<String>,
    /// Admitted, and not yet seen stored.
    proposed: Mutex<Vec<Proposed>>,
}

/// Serves until SIGTERM or Ctrl-C.
pub fn run(
    service: Arc<Service>,
    declarations: Declarations,
    settings: Settings,
    (address, certificate, key): (SocketAddr, &Path, &Path),
    announce: impl FnOnce(&str),
) -> Result<(), Error> {
    let Cluster::Watched(cache) = &service.cluster else { return Err(Error::GuardNeedsCluster) };
    let guard = Arc::new(Guard {
        settings,
        service: service.clone(),
        ledger: RwLock::default(),
        identity: OnceLock::new(),
        proposed: Mutex::default(),
    });
    let (loaded, loading) = oneshot::channel();
    let deciding = guard.clone();
    let module =
        module(&guard.settings, capability(&[(Kind::any(), true)], move |request| deciding.decide(request)));
    let module = module.ready_after(async { loading.await.unwrap_or_default() });
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let failure = follower::start(&service, declarations, Keeper::new(guard, cache, loaded))?;
    let outcome = runtime.block_on(async {
        let terminated = tenure_guard::internal::termination()?;
        let running = module.start(Options::new(certificate, key).listen(address)).await?;
        announce(&format!("https://{}", running.address()));
        let outcome = tokio::select! {
            () = terminated => Ok(()),
            error = failure => Err(error),
        };
        running.stop().await;
        outcome
    });
    runtime.shutdown_background();
    outcome
}

/// Each kind comes with whether it has a `scale`.
pub(crate) fn capability(
    kinds: &[(Kind, bool)],
    decide: impl Fn(&Request) -> Verdict + Clone + Send + Sync + 'static,
) -> Capability {
    let mut drift = Capability::new("drift").describe("Objects to writes that would make new drift");
    for (kind, has_scale) in kinds {
        let (whole, scale) = (decide.clone(), decide.clone());
        drift
            .on_kind(kind.clone())
            .read_as::<IgnoredAny>()
            .any_event()
            .alias("write")
            .validate(async move |_, review| Ok(whole(review)));
        if *has_scale {
            let binding = drift.on_kind(kind.clone()).subresource::<IgnoredAny>("scale").updated();
            binding.alias("scale").validate(async move |_, review| Ok(scale(review)));
        }
    }
    drift
}

pub(crate) fn module(settings: &Settings, capability: Capability) -> Module {
    let guarded = json!({"matchExpressions": [{"key": LABEL, "operator": "In", "values": ["warn", "deny"]}]});
    Module::new(ID)
        .capability(capability)
        .on_error(ErrorMode::Allow)
        .webhook_timeout(TIMEOUT)
        .namespace_selector(serde_json::from_value(guarded).unwrap_or_default())
        .match_condition("not-exempt", settings.deployers.others_in_cel())
}

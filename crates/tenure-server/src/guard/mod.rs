//! The drift guard: a validating webhook that objects to a write that would make new drift.
//!
//! The rules are in [`tenure_core::guard`], and this module does the I/O around them. The `updater` follows the cluster
//! into the `state`. `review` answers each request from that state and the watch cache, with no API call. An edit that
//! is let through waits in `pending_edits` until the watch shows it stored, and the `recorder` then writes its
//! `EditRecord`.

mod break_glass;
mod message;
mod pending_edits;
mod recorder;
mod review;
mod state;
mod suggest;
mod updater;
mod webhook_rules;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use serde::de::IgnoredAny;
use serde_json::json;
pub(crate) use tenure_core::guard::MODE_LABEL as LABEL;
use tenure_core::guard::{ExemptUsers, Mode};
use tenure_guard::{Capability, ErrorMode, Kind, Module, Options, Request, Verdict};
use tokio::sync::oneshot;

pub use self::message::shell_word;
use self::pending_edits::PendingEdit;
use self::state::GuardState;
pub use self::suggest::{Suggestion, Suggestions, suggest};
use self::updater::Updater;
pub(crate) use self::webhook_rules::{DECLARED_WEBHOOK, common_kinds, records_kind};
use crate::{Cluster, Declarations, Error, Service, follower};

pub(crate) const ID: &str = "tenure-guard";
const TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub deployers: ExemptUsers,
    /// The mode for cluster-scoped objects. `None` leaves them unguarded.
    pub cluster_scoped: Option<Mode>,
}

struct Guard {
    settings: Settings,
    service: Arc<Service>,
    state: RwLock<GuardState>,
    /// The guard's own user name, once the API server has told it.
    own_user: OnceLock<String>,
    pending_edits: Mutex<Vec<PendingEdit>>,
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
        state: RwLock::default(),
        own_user: OnceLock::new(),
        pending_edits: Mutex::default(),
    });
    let (loaded, loading) = oneshot::channel();
    let reviewer = guard.clone();
    let module =
        module(&guard.settings, capability(&[(Kind::any(), true)], move |request| reviewer.review(request)));
    let module = module.ready_after(async { loading.await.unwrap_or_default() });
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let failure = follower::start(&service, declarations, Updater::new(guard, cache, loaded))?;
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

/// Sends every write to these kinds to `decide`. The flag beside a kind says whether it has a `scale` subresource.
pub(crate) fn capability(
    kinds: &[(Kind, bool)],
    decide: impl Fn(&Request) -> Verdict + Clone + Send + Sync + 'static,
) -> Capability {
    let mut drift = Capability::new("drift").describe("Warns of or denies writes that would make new drift");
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

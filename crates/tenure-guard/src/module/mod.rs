//! The program as a whole: its settings, how it is checked, and how it runs.

mod check;
mod cli;
mod options;
mod program;
mod running;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
pub use options::{Options, Role};
pub(crate) use program::{AdmissionRule, Program, Rule};
pub use running::Running;

use crate::metrics::Metrics;
use crate::{Capability, Request, Response};

/// What happens to a request when a mutation fails, panics or times out. A validation that does so denies, except under `Allow`.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum ErrorMode {
    /// The other mutations go on, and the client gets a warning.
    #[default]
    Ignore,
    /// As `Ignore`, and the reason goes to the API server's audit log too.
    Audit,
    /// As `Ignore`, and a validation that fails only warns too. For a module that must never block a write by
    /// failing.
    Allow,
    /// The request is denied. So is every request while the module cannot be reached.
    Reject,
}

/// What the API server does with a request when the module cannot be reached.
#[derive(Clone, Copy, Debug, Eq, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub enum FailurePolicy {
    /// Lets it through.
    Ignore,
    /// Denies it.
    Fail,
}

/// A program made of capabilities. End with [`Module::main`], or [`Module::start`] it inside a program of your own.
#[must_use = "a module does nothing until it is started"]
pub struct Module {
    id: String,
    capabilities: Vec<Capability>,
    settings: Settings,
    metrics: Metrics,
    loading: Vec<BoxFuture<'static, ()>>,
}

type Before = Arc<dyn Fn(&Request) + Send + Sync>;
type After = Arc<dyn Fn(&Request, &Response) + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Settings {
    pub error_mode: ErrorMode,
    pub webhook_timeout: Duration,
    pub callback_timeout: Option<Duration>,
    pub task_timeout: Duration,
    pub ignored_in_admission: BTreeSet<String>,
    pub ignored_in_watches: BTreeSet<String>,
    pub status_annotation: bool,
    pub before: Vec<Before>,
    pub after: Vec<After>,
    pub relist_every: Duration,
    pub watch_silence: Duration,
    pub lease_duration: Duration,
    pub namespace_selector: LabelSelector,
    pub match_conditions: BTreeMap<String, String>,
    pub failure_policies: BTreeMap<String, FailurePolicy>,
}

impl Module {
    /// The id is a DNS label of at most 50 characters. It names the module's objects and begins its metrics' names.
    pub fn new(id: impl Into<String>) -> Self {
        let settings = Settings {
            error_mode: ErrorMode::default(),
            webhook_timeout: Duration::from_secs(10),
            callback_timeout: None,
            task_timeout: Duration::from_secs(60),
            ignored_in_admission: BTreeSet::new(),
            ignored_in_watches: BTreeSet::new(),
            status_annotation: false,
            before: Vec::new(),
            after: Vec::new(),
            relist_every: Duration::from_secs(600),
            watch_silence: Duration::from_secs(120),
            lease_duration: Duration::from_secs(15),
            namespace_selector: LabelSelector::default(),
            match_conditions: BTreeMap::new(),
            failure_policies: BTreeMap::new(),
        };
        let id = id.into();
        Self { metrics: Metrics::new(&id), id, capabilities: Vec::new(), settings, loading: Vec::new() }
    }

    /// Adds a capability, whose bindings run after those added before.
    pub fn capability(mut self, capability: Capability) -> Self {
        self.capabilities.push(capability);
        self
    }

    /// The registry behind `/metrics`.
    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    /// The default is [`ErrorMode::Ignore`].
    pub fn on_error(self, mode: ErrorMode) -> Self {
        self.set(|settings| settings.error_mode = mode)
    }

    /// How long the API server waits for an answer: 1 to 30 whole seconds, 10 by default.
    pub fn webhook_timeout(self, timeout: Duration) -> Self {
        self.set(|settings| settings.webhook_timeout = timeout)
    }

    /// How long one mutation or validation may take. The default is half of the time that the API server waits.
    pub fn callback_timeout(self, timeout: Duration) -> Self {
        self.set(|settings| settings.callback_timeout = Some(timeout))
    }

    /// How long one call of a watch, a reconciler, a cleanup or a schedule may take. The default is a minute.
    pub fn task_timeout(self, timeout: Duration) -> Self {
        self.set(|settings| settings.task_timeout = timeout)
    }

    /// Objects in these namespaces, and the Namespaces themselves, reach no binding.
    pub fn ignore_namespaces(self, namespaces: impl IntoIterator<Item: Into<String>>) -> Self {
        let namespaces: Vec<String> = namespaces.into_iter().map(Into::into).collect();
        self.ignore_in_admission(&namespaces).ignore_in_watches(&namespaces)
    }

    /// As [`Module::ignore_namespaces`], for mutations and validations alone.
    pub fn ignore_in_admission(self, namespaces: impl IntoIterator<Item: Into<String>>) -> Self {
        self.set(|settings| settings.ignored_in_admission.extend(namespaces.into_iter().map(Into::into)))
    }

    /// As [`Module::ignore_namespaces`], for watches, reconcilers and finalizers alone.
    pub fn ignore_in_watches(self, namespaces: impl IntoIterator<Item: Into<String>>) -> Self {
        self.set(|settings| settings.ignored_in_watches.extend(namespaces.into_iter().map(Into::into)))
    }

    /// Annotates each object that a mutation saw with `ID.tenure.dev/CAPABILITY`: `succeeded` or `warning`. The
    /// annotation can turn an update that changes nothing into a real write.
    pub fn annotate_status(self) -> Self {
        self.set(|settings| settings.status_annotation = true)
    }

    /// Called with each request, before any binding.
    pub fn before(self, hook: impl Fn(&Request) + Send + Sync + 'static) -> Self {
        self.set(|settings| settings.before.push(Arc::new(hook)))
    }

    /// Called with each answer, before it is sent.
    pub fn after(self, hook: impl Fn(&Request, &Response) + Send + Sync + 'static) -> Self {
        self.set(|settings| settings.after.push(Arc::new(hook)))
    }

    /// Delays readiness until `loading` has ended. Until then the module listens, but is not ready and runs no
    /// binding.
    pub fn ready_after(mut self, loading: impl Future<Output = ()> + Send + 'static) -> Self {
        self.loading.push(Box::pin(loading));
        self
    }

    /// How often each watch lists again, to catch what it missed. The default is ten minutes.
    pub fn relist_every(self, period: Duration) -> Self {
        self.set(|settings| settings.relist_every = period)
    }

    /// How long a watch may be silent before it is opened again: 1 to 290 seconds, 120 by default.
    pub fn watch_silence(self, limit: Duration) -> Self {
        self.set(|settings| settings.watch_silence = limit)
    }

    /// How long a dead leader keeps its Lease: whole seconds up to 3,600, and 15 by default.
    pub fn lease_duration(self, duration: Duration) -> Self {
        self.set(|settings| settings.lease_duration = duration)
    }

    /// Has the API server call the module only for namespaces with these labels.
    pub fn namespace_selector(self, selector: LabelSelector) -> Self {
        self.set(|settings| settings.namespace_selector = selector)
    }

    /// Has the API server call the module only when this CEL expression holds.
    pub fn match_condition(self, name: impl Into<String>, expression: impl Into<String>) -> Self {
        self.set(|settings| settings.match_conditions.extend([(name.into(), expression.into())]))
    }

    /// Overrides, for one namespace, the failure policy that the error mode implies. That namespace gets webhooks of
    /// its own.
    pub fn failure_policy_in(self, namespace: impl Into<String>, policy: FailurePolicy) -> Self {
        self.set(|settings| settings.failure_policies.extend([(namespace.into(), policy)]))
    }

    fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }
}

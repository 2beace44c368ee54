//! Runs a module's callbacks in a plain `#[test]`, with no cluster, no network and no runtime of your own.
//!
//! ```
//! use tenure_guard::k8s_openapi::api::core::v1::ConfigMap;
//! use tenure_guard::prelude::*;
//! use tenure_guard::testing::{Harness, Submission, object};
//!
//! let mut teams = Capability::new("teams");
//! teams.on::<ConfigMap>().created().mutate(async |map, review| {
//!     map.set_annotation("example.com/author", &review.user().username);
//!     Ok(())
//! });
//! let harness = Harness::new(Module::new("example").capability(teams));
//!
//! let map: ConfigMap = object("metadata: {name: settings, namespace: shop}");
//! let admitted = harness.admit(Submission::create(&map).by("alice"));
//! assert!(admitted.is_allowed());
//! assert_eq!(admitted.object::<ConfigMap>().annotation("example.com/author"), Some("alice"));
//! ```
//!
//! As suits a test, a mistake in the test itself panics, with the cause.

#![allow(clippy::expect_used, clippy::panic)]

use std::ops::Deref;
use std::sync::Arc;

use kube::Resource;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::admission::{Route, apply_patch, decide};
use crate::binding::Reaction;
use crate::context::Cluster;
use crate::isolate::on_own_thread;
use crate::metrics::Metrics;
use crate::module::Program;
use crate::watch::{Change, Effect, WatchedObject, effect};
use crate::{Cleanup, Failure, Kind, Module, Operation, Phase, Request, Response};

/// Reads one object from YAML or JSON, as kubectl would.
#[track_caller]
pub fn object<K: DeserializeOwned>(manifest: &str) -> K {
    let documents = tenure_yaml::split(manifest);
    let values =
        documents.iter().map(|document| document.parse().unwrap_or_else(|error| panic!("{error}")).value);
    match <[Value; 1]>::try_from(values.filter(|value| !value.is_null()).collect::<Vec<_>>()) {
        Ok([value]) => serde_json::from_value(value).unwrap_or_else(|error| panic!("{error}")),
        Err(values) => panic!("the manifest holds {} objects, not one", values.len()),
    }
}

/// A write, as the API server would hand it to the webhooks.
#[must_use]
pub struct Submission(Value);

impl Submission {
    /// The creation of an object.
    pub fn create<K: Resource<DynamicType = (), Scope: 'static> + Serialize>(object: &K) -> Self {
        Self::new(&Kind::of::<K>(), Operation::Create, None, Some(json!(object)))
    }

    /// A change from one state to another.
    pub fn update<K: Resource<DynamicType = (), Scope: 'static> + Serialize>(old: &K, new: &K) -> Self {
        Self::new(&Kind::of::<K>(), Operation::Update, Some(json!(old)), Some(json!(new)))
    }

    /// The deletion of an object.
    pub fn delete<K: Resource<DynamicType = (), Scope: 'static> + Serialize>(old: &K) -> Self {
        Self::new(&Kind::of::<K>(), Operation::Delete, Some(json!(old)), None)
    }

    /// Any write to any kind. An object that names no namespace is in `default`, unless its kind is cluster-scoped.
    pub fn new(kind: &Kind, operation: Operation, old: Option<Value>, new: Option<Value>) -> Self {
        let [old, new] = [old, new].map(|object| object.map(|object| with_default_namespace(kind, object)));
        let object = new.as_ref().or(old.as_ref()).unwrap_or(&Value::Null);
        Self(json!({
            "uid": "00000000-0000-0000-0000-000000000000",
            "kind": {"kind": object["kind"].as_str().unwrap_or(&kind.kind)},
            "resource": {"group": kind.group, "version": kind.version, "resource": kind.plural},
            "operation": operation.as_str(),
            "name": object["metadata"]["name"],
            "namespace": object["metadata"]["namespace"],
            "userInfo": {"username": "tester", "groups": ["system:authenticated"]},
            "object": new,
            "oldObject": old,
        }))
    }

    /// Sent by this user, instead of by `tester`.
    pub fn by(mut self, username: &str) -> Self {
        self.0["userInfo"]["username"] = username.into();
        self
    }

    /// Sent by a member of these groups.
    pub fn in_groups(mut self, groups: &[&str]) -> Self {
        self.0["userInfo"]["groups"] = groups.iter().copied().chain(["system:authenticated"]).collect();
        self
    }

    /// Sent to a subresource.
    pub fn to_subresource(mut self, subresource: &str) -> Self {
        self.0["subResource"] = subresource.into();
        self
    }

    /// As a dry run.
    pub fn dry_run(mut self) -> Self {
        self.0["dryRun"] = true.into();
        self
    }

    #[track_caller]
    fn request(&self) -> Arc<Request> {
        let review = json!({"apiVersion": "admission.k8s.io/v1", "request": self.0});
        Arc::new(Request::parse(review.to_string().as_bytes()).unwrap_or_else(|reason| panic!("{reason}")))
    }
}

fn with_default_namespace(kind: &Kind, mut object: Value) -> Value {
    if !kind.cluster_scoped && object["metadata"]["namespace"].is_null() {
        object["metadata"]["namespace"] = "default".into();
    }
    object
}

/// The answers of both webhooks as one [`Response`], with the object that would be stored.
#[derive(Debug)]
pub struct Admitted {
    response: Response,
    object: Value,
}

impl Admitted {
    /// The object after the mutations.
    #[track_caller]
    pub fn object<K: DeserializeOwned>(&self) -> K {
        K::deserialize(&self.object).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl Deref for Admitted {
    type Target = Response;

    fn deref(&self) -> &Response {
        &self.response
    }
}

/// A module under test. Its Stores are kept in memory, and it never reads a kubeconfig.
pub struct Harness {
    program: Program,
    runtime: Option<Runtime>,
}

impl Harness {
    /// Panics if the module would fail to start with [`Error::Misbound`](crate::Error::Misbound).
    #[track_caller]
    pub fn new(module: Module) -> Self {
        Self::connected(module, |_| Cluster::None)
    }

    /// Gives callbacks a client of your making, such as one over a mock service. `connect` runs inside the runtime.
    #[track_caller]
    pub fn with_client(module: Module, connect: impl FnOnce() -> kube::Client) -> Self {
        Self::connected(module, |runtime| Cluster::Client(runtime.block_on(async { connect() })))
    }

    #[track_caller]
    fn connected(module: Module, cluster: impl FnOnce(&Runtime) -> Cluster) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .expect("a runtime");
        let program = match Program::new(&module, cluster(&runtime)) {
            Ok(program) => program,
            Err(error) => panic!("{error}"),
        };
        program.stores.iter().for_each(|(_, store)| store.keep_in_memory());
        Self { program, runtime: Some(runtime) }
    }

    /// Runs the mutations, applies their patch, and runs the validations on the result.
    #[track_caller]
    pub fn admit(&self, mut submission: Submission) -> Admitted {
        let ask = |route, request| {
            self.wait(decide(&self.program, route, &request, self.program.settings.webhook_timeout))
        };
        let mut response = ask(Route::Mutate, submission.request());
        if let Some(patch) = response.patch() {
            let patched = apply_patch(&submission.0["object"].to_string(), patch);
            submission.0["object"] = patched.unwrap_or_else(|error| panic!("{patch}: {error}"));
        }
        if response.is_allowed() {
            let validated = ask(Route::Validate, submission.request());
            response.denial = validated.denial;
            response.warnings.extend(validated.warnings);
        }
        Admitted { response, object: submission.0["object"].take() }
    }

    /// Calls each watch and reconciler that takes this change, once, and returns the first failure.
    pub fn deliver<K>(&self, phase: Phase, object: &K) -> Result<(), Failure>
    where
        K: Resource<DynamicType = (), Scope: 'static> + Serialize,
    {
        self.deliver_kind(&Kind::of::<K>(), phase, json!(object))
    }

    /// As [`Harness::deliver`], for any kind.
    pub fn deliver_kind(&self, kind: &Kind, phase: Phase, object: Value) -> Result<(), Failure> {
        let change = Change {
            phase,
            object: WatchedObject::new(kind, serde_json::from_value(with_default_namespace(kind, object))?),
            old: None,
        };
        for rule in self.program.reactions.iter().filter(|rule| rule.selector.kind == *kind) {
            if let (Reaction::Watch(react) | Reaction::Reconcile(react), Effect::Call(phase)) =
                (&rule.action, effect(rule, &change))
            {
                let (react, object, context) =
                    (react.clone(), change.object.clone(), self.program.context.clone());
                self.call(&rule.label, async move || react.call(&object, phase, &context).await)?;
            }
        }
        Ok(())
    }

    /// Runs the cleanup of a finalizer on an object.
    #[track_caller]
    pub fn clean_up(&self, finalizer: &str, object: &impl Serialize) -> Result<Cleanup, Failure> {
        let object = json!(object);
        let found = self.program.reactions.iter().find_map(|rule| match &rule.action {
            Reaction::Finalize(name, cleanup)
                if name == finalizer
                    && object["kind"].as_str().is_none_or(|kind| kind == rule.selector.kind.kind) =>
            {
                Some((rule, cleanup.clone()))
            }
            _ => None,
        });
        let Some((rule, cleanup)) = found else {
            panic!("no binding has the finalizer {finalizer} for this kind")
        };
        let kind = &rule.selector.kind;
        let (object, context) = (
            WatchedObject::new(kind, serde_json::from_value(with_default_namespace(kind, object))?),
            self.program.context.clone(),
        );
        self.call(&rule.label, async move || cleanup.call(&object, &context).await)
    }

    /// Runs a schedule's callback once, now.
    #[track_caller]
    pub fn run_schedule(&self, name: &str) -> Result<(), Failure> {
        let found = self.program.schedules.iter().find(|schedule| schedule.spec.name == name);
        let Some(schedule) = found else { panic!("there is no schedule {name}") };
        Ok(self.wait(schedule.call(&self.program)).map_err(|fault| format!("{} {fault}", schedule.label))?)
    }

    /// The module's metrics.
    pub fn metrics(&self) -> &Metrics {
        self.program.context.metrics()
    }

    fn call<T: Send + 'static>(
        &self,
        label: &str,
        callback: impl AsyncFnOnce() -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        Ok(self
            .wait(on_own_thread(self.program.settings.task_timeout, callback))
            .map_err(|fault| format!("{label} {fault}"))?)
    }

    fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.as_ref().expect("only `drop` takes the runtime").block_on(future)
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        // A callback that blocks for ever must not hang the test.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

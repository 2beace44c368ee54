//! Write Kubernetes admission policy and automation as a few lines of typed Rust, test it with no cluster, and
//! ship one small binary.
//!
//! ```no_run
//! use tenure_guard::k8s_openapi::api::core::v1::Pod;
//! use tenure_guard::prelude::*;
//!
//! fn main() -> std::process::ExitCode {
//!     let mut pods = Capability::new("pods");
//!     pods.on::<Pod>()
//!         .created()
//!         .mutate(async |pod, _| {
//!             pod.set_label("example.com/checked", "true");
//!             Ok(())
//!         })
//!         .validate(async |pod, _| match pod.containers().find(|container| container.resources.is_none()) {
//!             Some(container) => Ok(Verdict::deny(format!("{} has no resources", container.name))),
//!             None => Ok(Verdict::allow()),
//!         });
//!     Module::new("pod-policy").capability(pods).main()
//! }
//! ```
//!
//! A [`Module`] is the program. It holds [`Capability`]s, each a list of [`Binding`]s: a kind, an event, filters,
//! then actions. [`testing`] runs them in a plain unit test, and [`Install`] prints what deploys them.
//!
//! Every callback is an async closure that runs on a thread of its own, under a deadline. One that blocks or
//! panics holds up no other request, and its future need not be `Send`.

#![warn(missing_docs)]

mod admission;
mod backoff;
pub mod binding;
mod capability;
mod context;
mod debug;
mod error;
mod head;
mod isolate;
mod kind;
mod leader;
mod logs;
mod manifests;
pub mod metrics;
mod module;
mod schedule;
mod server;
pub mod store;
pub mod testing;
pub mod util;
mod watch;

pub use admission::{Operation, Request, Response, Review, User, Verdict};
pub use binding::Binding;
pub use capability::Capability;
pub use context::Context;
pub use error::{Error, Failure};
pub use kind::Kind;

pub use manifests::{Certificates, Install};
pub use module::{ErrorMode, FailurePolicy, Module, Options, Role, Running};
pub use schedule::Schedule;

pub use store::Store;
pub use watch::{Cleanup, Phase, QueueBy};
pub use {futures, k8s_openapi, kube, serde_json};

/// What Tenure's own servers share with the SDK. It is no part of the API, and may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::logs::log_as_json;
    pub use crate::manifests::Workload;
    pub use crate::server::{HttpServer, Tls, termination};
}

/// What nearly every module needs.
pub mod prelude {
    pub use kube::ResourceExt as _;

    pub use crate::util::{ObjectExt as _, PodExt as _};
    pub use crate::{Capability, Cleanup, ErrorMode, Kind, Module, Phase, Verdict};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/sdk/guide.md")]
struct Guide;

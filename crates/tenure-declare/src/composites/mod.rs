//! Short declarations that stand for several Kubernetes objects.
//!
//! A composite's `new` takes its required inputs, and the rest are public fields. An input left at `None`
//! takes the default that its description gives.
//!
//! ```
//! use tenure_declare::composites::{Metadata, WebApp};
//!
//! let mut app = WebApp::new("nginx:1.27.3");
//! app.replicas = Some(3);
//! let objects = app.objects(&Metadata::new("shop"))?;
//! assert_eq!(objects[0]["spec"]["replicas"], 3);
//! assert_eq!(objects[1]["kind"], "Service");
//! # Ok::<(), tenure_declare::composites::Error>(())
//! ```
//!
//! Unlike the rest of the crate, this module is a stable interface. The types' `JsonSchema` implementations
//! are no part of it: use [`json_schema`].

#![warn(missing_docs)]

pub(crate) mod document;
mod error;
mod inputs;
mod members;
mod node_agent;
mod parts;
mod ray;
mod secure_ingress;
mod sidecar_app;
mod stateful_app;
#[cfg(test)]
mod tests;
mod web_app;
mod worker_pool;
mod workload_identity;

pub use self::document::schema::json_schema;
pub use self::error::Error;
pub use self::members::Defaults;
pub use self::node_agent::{HostPath, NodeAgent};
pub use self::parts::container::{EnvVar, InitContainer, Sizes};
pub use self::parts::metadata::Metadata;
pub use self::parts::rbac::RbacRule;
pub use self::parts::scalars::{IntOrString, Quantity};
pub use self::ray::cluster::RayCluster;
pub use self::ray::job::RayJob;
pub use self::ray::nodes::{RayHead, RayNodes, RayResources, RayWorkerGroup};
pub use self::ray::service::RayService;
pub use self::ray::shared::{RayOptions, SharedStorage};
pub use self::secure_ingress::{HostRoute, IngressHost, SecureIngress};
pub use self::sidecar_app::{ContainerPort, Resources, SharedVolume, Sidecar, SidecarApp};
pub use self::stateful_app::StatefulApp;
pub use self::web_app::{IngressPath, WebApp};
pub use self::worker_pool::{Autoscaling, WorkerPool};
pub use self::workload_identity::{AksWorkloadIdentityServiceAccount, GkeWorkloadIdentityServiceAccount};

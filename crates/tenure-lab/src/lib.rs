//! A real Kubernetes control plane on loopback, for Tenure's tests.
//!
//! There is no kubelet, so Pods never run. Most tests share the lab that `cargo xtask test` starts,
//! each in a namespace of its own:
//!
//! ```no_run
//! let admin = tenure_lab::Lab::shared().namespace("scaled");
//! admin.kubectl("create deployment web --image=example.invalid/app:1");
//! let reader = admin.reader();
//! assert_eq!(reader.kubectl("get deployments -o name"), "deployment.apps/web\n");
//! ```
//!
//! Starting a lab returns errors. The helpers that tests call panic instead, with the cause.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod api;
mod audit;
mod control_plane;
pub mod fixtures;
pub mod helm_record;
mod kinds;
mod lab;
mod network;
mod objects;
mod parallel;
mod ports;
pub mod programs;
mod proxy;
mod rbac;
pub mod schema;
mod served;
mod session;
pub mod tables;
mod tether;
mod wait;

pub use api::{Api, Refusal, Reply};
pub use audit::Request;
pub use control_plane::Options;
pub use kinds::Kind;
pub use lab::{LAB_VARIABLE, Lab};
pub use network::Network;
pub use parallel::{in_parallel, in_parallel_on};
pub use ports::free_address;
pub use proxy::{Fault, Passing, Proxy};
pub use rbac::Grant;
pub use served::{Answer, Served};
pub use session::Session;
pub use wait::eventually;

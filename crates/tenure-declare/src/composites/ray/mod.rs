//! The three composites for KubeRay, and the cluster that each of them holds.

pub(super) mod cluster;
pub(super) mod job;
mod network;
pub(super) mod nodes;
pub(super) mod service;
pub(super) mod shared;

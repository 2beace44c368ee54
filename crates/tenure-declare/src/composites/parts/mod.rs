//! What several composites share.

pub(super) mod container;
pub(super) mod metadata;
pub(super) mod network;
pub(super) mod rbac;
pub(super) mod scalars;
pub(super) mod workload;

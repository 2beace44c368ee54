//! Modules that run against a real API server, under the manifests that they print. Run them with `cargo xtask test`.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

mod admission;
mod examples;
mod faults;
mod https;
mod schedules;
mod server;
mod stage;
mod store;
mod watching;

//! `why`, `tree`, `impact`, `orphans` and `status`.

mod cases;
pub mod collector;
mod dead_api;
mod events;
mod impact;
pub mod labs;
mod naming;
pub mod objects;
mod orphans;
mod overview;
mod references;
mod reports;
mod requests;
mod status;
mod tree;
mod wait;
mod why;

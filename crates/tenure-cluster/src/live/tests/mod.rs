//! The client against a scripted server on loopback.

mod certificates;
mod config;
mod mock;
mod narrow_rights;
mod oidc;
mod reads;
mod schemas;
mod watch_cache;

//! The engine's rules, against a cluster in memory. What depends on a real API server, such as defaulting, writes and
//! garbage collection, is tested through the command line in `crates/tenure/tests/cluster`.

mod apply_sets;
mod fixtures;
mod kept_current;
mod namespaces;
mod ownership_reads;
mod releases;
mod users;

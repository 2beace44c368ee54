//! What `release/` ships.

mod chart;
mod image;

const RELEASE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../release");

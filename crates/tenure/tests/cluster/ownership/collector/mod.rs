//! `impact` against what the real garbage collector then does.

mod containers;
mod graph;
mod random;
pub mod settling;

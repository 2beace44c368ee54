//! The rules of the drift guard: which writes would make new drift, and what to do about them.

mod proposed_write;

pub use proposed_write::{Author, ProposedWrite, scaled};

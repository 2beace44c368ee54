//! Stage 1: what differs between a declaration and the live object, by the schema alone.
//!
//! `normalize` takes out what is never compared, and `walk` and `lists` go through both sides. They do not know who
//! wrote what, so an addition found here is only a candidate for drift.
//!
//! A value that the server fills in is no difference. `defaults` has those that a schema or the generated table gives,
//! and `neighbours` has those that depend on other fields. `scalars` says when two spellings mean the same.

mod defaults;
mod lists;
pub(crate) mod live;
mod neighbours;
pub(crate) mod normalize;
mod quantity;
mod scalars;
mod walk;

pub use quantity::Quantity;
pub(crate) use walk::{Difference, Mismatch, Sides, differences};

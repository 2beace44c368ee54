//! Stage 1: what differs between a declaration and the live object, by the schema alone.
//!
//! `live` parses the live object, `normalize` removes what is never compared, and `walk` and `lists` go
//! through both sides. They do not know who wrote what, so an addition found here is only a candidate for
//! drift.
//!
//! A new rule about what is *not* a difference goes in one of these places:
//!
//! - A constant default of a built-in kind: nowhere by hand. `cargo xtask tables` generates `builtin.json`,
//!   which `defaults` reads together with the schema's own defaults. One that only another version of Kubernetes
//!   has goes into `other_versions.json`.
//! - A default that depends on other fields, such as a Service's `targetPort`, or that the server allocates,
//!   such as its `clusterIP`: `computed_defaults`.
//! - Two spellings of one value, such as `0.5` and `500m`: `scalars`.
//! - Something that is never compared, or that the server rewrites: `normalize`, and `pod_admission` for a bare Pod.
//! - A list whose order means nothing: `order`.
//! - Something that is a difference, but no drift if a controller made it: `extent`.

mod computed_defaults;
mod defaults;
mod extent;
mod lists;
pub(crate) mod live;
pub(crate) mod normalize;
mod order;
mod pod_admission;
mod quantity;
mod scalars;
mod walk;

pub(crate) use extent::Extent;
pub use quantity::Quantity;
pub(crate) use walk::{Difference, Mismatch, Sides, differences, stored_differences};

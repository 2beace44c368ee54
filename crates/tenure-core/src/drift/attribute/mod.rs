//! Stage 2: who wrote each difference, and so whether it is drift at all.
//!
//! The API server records a field manager for each value. `classes` guesses from a field manager's name whether it is
//! a person, a deployer or a controller, and `field_managers` finds the *applier*: the field manager through which the
//! declaration gets into the cluster. With that, `blame` keeps the differences that count as drift, less the `rewrites`
//! that controllers may make. `origin` says whether the cluster or the source changed, and `masking` hides Secret
//! values. `forecast` says what a Helm upgrade does about an edit, and `put_back` deals with values that a person owns
//! without having changed them.
//!
//! `scan` has no manifests. For it, `deployed` tells what an object can be compared with, and if that is nothing,
//! `edits` finds the fields that people wrote, and `made_by_hand` the objects that they made.
//! `edit_records` adds the user names that the drift guard saw.

mod applied;
mod blame;
mod classes;
mod deployed;
mod edit_records;
mod edits;
pub(crate) mod field_managers;
mod forecast;
mod made_by_hand;
mod masking;
mod origin;
pub(crate) mod put_back;
mod rewrites;

pub(crate) use blame::{Attributed, Attributor};
pub(crate) use classes::Class;
pub use classes::Classes;
pub use deployed::DeployedObject;
pub use edit_records::{EditRecord, EditedField, add_users};
pub(crate) use edits::is_editor;
pub(crate) use forecast::amount;
pub(crate) use masking::is_secret;
pub use put_back::Held;

//! Stage 2: who wrote each difference, and so whether it is drift at all.
//!
//! The API server records a field manager for each value. `classes` guesses from a manager's name whether it is a
//! person, a deployer or a controller, and `field_managers` finds the one that applies this declaration. With that,
//! `blame` keeps the differences that count, `origin` says which side moved, and `masking` hides Secret values.
//!
//! Where no manifest is on record, `deployed` tells what an object can be compared with, and `edits` finds what people
//! wrote. `edit_records` adds the users that the drift guard saw.

mod blame;
mod classes;
mod deployed;
mod edit_records;
mod edits;
pub(crate) mod field_managers;
mod masking;
mod origin;

pub(crate) use blame::{Attributed, Attributor};
pub(crate) use classes::Class;
pub use classes::Classes;
pub use deployed::DeployedObject;
pub use edit_records::{EditRecord, EditedField, add_users};

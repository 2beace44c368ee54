//! The rules of the drift guard: which writes would make new drift, and what to do about them.
//!
//! The webhook in `tenure-server` asks these questions of each write, in this order:
//!
//! 1. Is the user exempt ([`ExemptUsers`])?
//! 2. Is the object in a guarded namespace, and in which mode ([`GuardedNamespaces`])?
//! 3. What is declared for the object ([`DeclarationIndex`])? If nothing is, does the write change an object that holds
//!    declarations, such as Helm's release record ([`DeclaringObjects`])?
//! 4. Would the write make new drift ([`ProposedWrite`])? A controller may do more than a person ([`Author`]).
//! 5. Is the write denied or only warned about ([`Decision`]), given the user's [`BreakGlass`]?
//!
//! One rule holds throughout: what the guard cannot read never leads to a denial.

mod author;
mod break_glass;
mod decision;
mod declaration_index;
mod declaring_objects;
mod exempt_users;
mod mode;
mod new_drift;
mod proposed_write;
#[cfg(test)]
mod tests;

pub use author::Author;
pub use break_glass::{BreakGlass, Grant};
pub use decision::{Decision, Warning, may_write_edit_records};
pub use declaration_index::{DeclarationIndex, Unobserved};
pub use declaring_objects::DeclaringObjects;
pub use exempt_users::ExemptUsers;
pub use mode::{GuardedNamespaces, MODE_LABEL, Mode, governing_namespace};
pub use proposed_write::{ProposedWrite, scaled};

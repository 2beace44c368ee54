//! The ways in which the user's files could be edited to declare another value, for `tenure keep`.
//!
//! Each way is only a guess, given as [`Drafts`]. The caller renders the drafts, and takes the first that does what it
//! should and nothing else.

mod drafts;
mod kustomization;
mod manifest;
mod patches;
mod values;

use serde_json::Value;
use tenure_core::drift::mend::Edit;
use tenure_core::manifest::Manifest;

pub use self::drafts::{Changed, Drafts, rewrite_mapping};
pub use self::kustomization::in_kustomization;
pub use self::manifest::in_file;
pub use self::values::{in_values_file, merge_values, value_edits};

/// A change that is wanted in one rendered object.
#[derive(Clone, Copy)]
pub struct Wish<'w> {
    /// The object as it was rendered before any draft.
    pub manifest: &'w Manifest,
    /// The object as the drafts so far render it.
    pub current: &'w Value,
    pub edits: &'w [Edit],
}

/// The likeliest first. An error says why a way is closed.
pub type Guesses = Vec<Result<Drafts, String>>;

pub fn apply_all(edits: &[Edit], value: &mut Value) {
    for edit in edits {
        edit.apply(value);
    }
}

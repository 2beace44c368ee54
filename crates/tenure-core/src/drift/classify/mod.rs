//! Stage 3: labels each difference by the user's policy. Nothing is removed here, so later code can still see what was
//! ignored or accepted.

mod accepted;
mod ignore;
#[cfg(test)]
mod tests;

use jiff::Timestamp;

pub use accepted::{Acceptance, Accepted, Changes};
pub use ignore::Rule;

use super::{Classes, Field, Label, ObjectDiff};
use crate::pattern::Pattern;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub classes: Classes,
    /// Each with where it is written.
    pub ignore: Vec<(String, Rule)>,
    pub accepted: Accepted,
    pub since: Option<Timestamp>,
    /// Empty for any writer.
    pub by: Vec<Pattern>,
    /// List the additions by unclassed managers, which are otherwise only counted.
    pub list_unclassed: bool,
}

/// One piece of drift. A missing or extra object has no field.
type Piece<'r> = Option<&'r Field>;

impl Policy {
    /// Sets the labels. Returns, in words, the ignore rules and accepted drift that matched nothing.
    pub fn classify(&self, diffs: &mut [ObjectDiff]) -> Vec<String> {
        let (mut used, mut outdated) = (vec![false; self.ignore.len()], Vec::new());
        for diff in diffs {
            outdated.extend(self.accepted.outdated(diff).into_iter().map(Acceptance::describe));
            if diff.differs_whole() {
                diff.label = self.label(diff, None, &mut used);
            }
            let labels =
                Vec::from_iter(diff.fields.iter().map(|field| self.label(diff, Some(field), &mut used)));
            diff.fields.iter_mut().zip(labels).for_each(|(field, label)| field.label = label);
        }
        outdated.sort();
        let unused = self.ignore.iter().zip(used).filter(|(_, used)| !used);
        unused.map(|((at, _), _)| format!("the ignore rule at {at}")).chain(outdated).collect()
    }

    /// Marks in `used` each ignore rule that covers the piece.
    fn label(&self, diff: &ObjectDiff, piece: Piece<'_>, used: &mut [bool]) -> Label {
        let rules = self.ignore.iter().zip(used).filter(|((_, rule), _)| rule.covers(&diff.object, piece));
        let is_ignored = rules.map(|(_, used)| *used = true).count() > 0;
        match piece.map(|field| field.label) {
            Some(Label::Unclassed { .. }) => {
                Label::Unclassed { is_hidden: is_ignored || !self.is_wanted(piece) }
            }
            _ if is_ignored => Label::Ignored,
            _ if self.accepted.covers(diff, piece) => Label::Accepted,
            _ if !self.is_wanted(piece) => Label::Filtered,
            _ => Label::Drift,
        }
    }

    /// What has no time on record may be recent, so it stays. What has no writer is nobody's.
    fn is_wanted(&self, piece: Piece<'_>) -> bool {
        let is_recent = |time: Option<Timestamp>| time.is_none() || time >= self.since;
        let is_named =
            |manager: &str| self.by.is_empty() || self.by.iter().any(|pattern| pattern.matches(manager));
        match piece.map(|field| field.by.as_slice()) {
            None | Some([]) => self.by.is_empty(),
            Some(writers) => writers.iter().any(|writer| {
                is_recent(writer.time)
                    && (is_named(&writer.manager) || writer.user.as_deref().is_some_and(is_named))
            }),
        }
    }
}

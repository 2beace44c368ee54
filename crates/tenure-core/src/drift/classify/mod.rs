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

/// The user's choices about which differences count as drift.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub classes: Classes,
    /// The ignore rules, each with the file and line where it is written.
    pub ignore: Vec<(String, Rule)>,
    pub accepted: Accepted,
    /// `--since`: show only what was written at or after this time.
    pub since: Option<Timestamp>,
    /// `--by`: show only what these field managers or users wrote. Empty means anybody.
    pub by: Vec<Pattern>,
    /// Whether to list the additions by field managers that could be people or controllers. Otherwise they
    /// are only counted.
    pub list_unclassed: bool,
}

/// One item of drift: a field, or `None` for a whole object that is missing or extra.
type DriftItem<'r> = Option<&'r Field>;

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

    /// Chooses the label of one item, and marks in `used` each ignore rule that covers it.
    fn label(&self, diff: &ObjectDiff, item: DriftItem<'_>, used: &mut [bool]) -> Label {
        let rules = self.ignore.iter().zip(used).filter(|((_, rule), _)| rule.covers(&diff.object, item));
        let is_ignored = rules.map(|(_, used)| *used = true).count() > 0;
        match item.map(|field| field.label) {
            Some(Label::Unclassed { .. }) => {
                Label::Unclassed { is_hidden: is_ignored || !self.passes_filters(item) }
            }
            _ if is_ignored => Label::Ignored,
            _ if self.accepted.covers(diff, item) => Label::Accepted,
            _ if !self.passes_filters(item) => Label::Filtered,
            _ => Label::Drift,
        }
    }

    /// Whether the item passes `--since` and `--by`. A write with no recorded time may be recent, so it
    /// passes `--since`. An item with no known writer fails any `--by`.
    fn passes_filters(&self, item: DriftItem<'_>) -> bool {
        let is_recent = |time: Option<Timestamp>| time.is_none() || time >= self.since;
        let is_named =
            |manager: &str| self.by.is_empty() || self.by.iter().any(|pattern| pattern.matches(manager));
        match item.map(|field| field.by.as_slice()) {
            None | Some([]) => self.by.is_empty(),
            Some(writers) => writers.iter().any(|writer| {
                is_recent(writer.time)
                    && (is_named(&writer.manager) || writer.user.as_deref().is_some_and(is_named))
            }),
        }
    }
}

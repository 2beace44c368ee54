//! Stage 3: labels each difference by the user's policy. Nothing is removed here, so later code can still see what was
//! ignored or accepted.

mod accepted;
mod deployer_rules;
mod ignore;
#[cfg(test)]
mod tests;

use jiff::Timestamp;

pub use accepted::{Acceptance, Accepted, Changes, Terms};
pub(crate) use deployer_rules::label_ignored;
pub use ignore::Rule;

use super::{Classes, Field, Label, ObjectDiff, Unmanaged, Writer};
use crate::ObjectRef;
use crate::pattern::Pattern;

/// The user's choices about which differences count as drift.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub classes: Classes,
    /// The ignore rules, each with the file and line where it is written.
    pub ignore: Vec<(String, Rule)>,
    pub accepted: Accepted,
    /// The user's rules of health and of references.
    pub rules: crate::rules::Rules,
    /// `--since`: show only what was written at or after this time.
    pub since: Option<Timestamp>,
    /// `--by`: show only what these field managers or users wrote. Empty means anybody.
    pub by: Vec<Pattern>,
    /// Whether to list the additions by field managers that could be people or controllers. Otherwise they
    /// are only counted.
    pub list_unclassed: bool,
    /// Whether to list the ignored fields, and not only count them.
    pub list_ignored: bool,
    /// Whether to list the objects that people made and nothing declares, and not only count them.
    pub list_unmanaged: bool,
}

/// One item of drift: a field, or `None` for a whole object that is missing or extra.
type DriftItem<'r> = Option<&'r Field>;

impl Policy {
    /// Sets the labels. Returns, in words, the ignore rules and accepted drift that matched nothing.
    pub fn classify(&self, diffs: &mut [ObjectDiff]) -> Vec<String> {
        self.classify_with_unmanaged(diffs, &mut Vec::new())
    }

    /// As [`Self::classify`], and also drops the unmanaged objects that a rule or a filter covers.
    pub(super) fn classify_with_unmanaged(
        &self,
        diffs: &mut [ObjectDiff],
        unmanaged: &mut Vec<Unmanaged>,
    ) -> Vec<String> {
        let (mut used, mut outdated) = (vec![false; self.ignore.len()], Vec::new());
        for diff in diffs {
            outdated.extend(self.accepted.outdated(diff).into_iter().map(Acceptance::describe));
            if diff.differs_whole() {
                diff.label = self.label(diff, None, &mut used).0;
            }
            let labels =
                Vec::from_iter(diff.fields.iter().map(|field| self.label(diff, Some(field), &mut used)));
            for (field, (label, rule)) in diff.fields.iter_mut().zip(labels) {
                field.label = label;
                field.ignored_by = field.ignored_by.take().or(rule.map(str::to_owned));
            }
        }
        unmanaged
            .retain(|it| self.rule_for(&it.object, None, &mut used).is_none() && self.passes_filters(&it.by));
        outdated.sort();
        let unused = self.ignore.iter().zip(used).filter(|(_, used)| !used);
        unused.map(|((at, _), _)| format!("the ignore rule at {at}")).chain(outdated).collect()
    }

    /// Where the first ignore rule that covers the item is written. Each rule that covers it is marked in `used`.
    fn rule_for(&self, object: &ObjectRef, item: DriftItem<'_>, used: &mut [bool]) -> Option<&str> {
        let mut first = None;
        for ((at, _), used) in self.ignore.iter().zip(used).filter(|((_, rule), _)| rule.covers(object, item))
        {
            *used = true;
            first = first.or(Some(at.as_str()));
        }
        first
    }

    /// The label of one item, with the ignore rule that covers it.
    fn label(&self, diff: &ObjectDiff, item: DriftItem<'_>, used: &mut [bool]) -> (Label, Option<&str>) {
        let rule = self.rule_for(&diff.object, item, used);
        let is_shown = self.passes_filters(item.map_or(&[], |field| &field.by));
        let label = match item.map_or(diff.label, |field| field.label) {
            Label::Unclassed { .. } => Label::Unclassed { is_hidden: rule.is_some() || !is_shown },
            // The deployer's own rules have set this.
            Label::Ignored => Label::Ignored,
            _ if rule.is_some() => Label::Ignored,
            _ if self.accepted.covers(diff, item) => Label::Accepted,
            _ if !is_shown => Label::Filtered,
            _ => Label::Drift,
        };
        (label, rule)
    }

    /// Whether what these writers wrote passes `--since` and `--by`. A write with no recorded time may be recent, so it
    /// passes `--since`. What has no known writer fails any `--by`.
    fn passes_filters(&self, writers: &[Writer]) -> bool {
        let is_recent = |time: Option<Timestamp>| time.is_none() || time >= self.since;
        let is_named =
            |manager: &str| self.by.is_empty() || self.by.iter().any(|pattern| pattern.matches(manager));
        match writers {
            [] => self.by.is_empty(),
            writers => writers.iter().any(|writer| {
                is_recent(writer.time)
                    && (is_named(&writer.manager) || writer.user.as_deref().is_some_and(is_named))
            }),
        }
    }
}

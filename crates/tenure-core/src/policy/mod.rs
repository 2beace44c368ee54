//! Living with drift: what the user ignores, has accepted, or does not want to see in this run.

mod accepted;
mod ignore;
mod pattern;
#[cfg(test)]
mod tests;

use jiff::Timestamp;

pub use accepted::{Acceptance, Accepted, Changes};
pub use ignore::Rule;
pub use pattern::Pattern;

use crate::drift::{Classes, DriftReport, Field, Findings, ObjectReport, Verdict};
use crate::report::Observed;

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
    pub fn report(&self, cluster: Observed, mut findings: Findings) -> DriftReport {
        let mut used = vec![false; self.ignore.len()];
        let (mut outdated, mut filtered) = (Vec::new(), 0);
        findings.objects.retain_mut(|object| {
            outdated.extend(self.accepted.outdated(object).into_iter().map(Acceptance::describe));
            let id = object.object.clone();
            let mut is_ignored = |piece: Piece<'_>| {
                let rules =
                    self.ignore.iter().zip(&mut used).filter(|((_, rule), _)| rule.covers(&id, piece));
                rules.map(|(_, used)| *used = true).count() > 0
            };
            object.unclassed.retain(|field| !is_ignored(Some(field)) && self.is_wanted(Some(field)));
            object.ignored = excuse(object, "missing or extra, and ignored", |_, piece| is_ignored(piece));
            object.accepted = excuse(object, "missing or extra, and accepted", |object, piece| {
                self.accepted.covers(object, piece)
            });

            // What was only left out must not pass for being in sync.
            let left_out = excuse(object, "", |_, piece| !self.is_wanted(piece));
            filtered += left_out;
            left_out == 0 || object.verdict != Verdict::InSync
        });
        let mut report = DriftReport::new(cluster, findings);
        report.summary.filtered = filtered;
        let unused = self.ignore.iter().zip(used).filter(|(_, used)| !used);
        report.unused = unused.map(|((at, _), _)| format!("the ignore rule at {at}")).collect();
        outdated.sort();
        report.unused.extend(outdated);
        if !self.list_unclassed {
            report.objects.iter_mut().for_each(|object| object.unclassed.clear());
        }
        report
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

/// Takes some drift off an object, and tells how many pieces that was.
fn excuse(
    object: &mut ObjectReport,
    if_whole: &'static str,
    mut is_excused: impl FnMut(&ObjectReport, Piece<'_>) -> bool,
) -> usize {
    if matches!(object.verdict, Verdict::Missing | Verdict::Extra) && is_excused(object, None) {
        (object.verdict, object.note) = (Verdict::InSync, Some(if_whole));
        return 1;
    }
    let mut fields = std::mem::take(&mut object.fields);
    let before = fields.len();
    fields.retain(|field| !is_excused(object, Some(field)));
    object.fields = fields;
    if object.verdict == Verdict::Drifted && object.fields.is_empty() {
        object.verdict = if object.gap.is_some() { Verdict::Unobserved } else { Verdict::InSync };
    }
    before - object.fields.len()
}

//! What is not healthy in a namespace or a cluster, grouped by cause.

use std::collections::{BTreeMap, HashMap};

use tenure_core::health::State;
use tenure_core::questions::{Overview, SharedCause, StatusReport};

use super::style::{BAD, QUIET, paint, plain};
use super::{health, in_columns, words};

const SHOWN_PER_CAUSE: usize = 12;

pub fn render(report: &StatusReport, overview: &Overview) -> String {
    let healths: HashMap<_, _> = report.asked().map(|entry| (&entry.subject.object, &entry.health)).collect();
    let describe = |SharedCause { state, reason, message, objects }: &SharedCause| {
        let reason = if reason.eq_ignore_ascii_case(health::word(*state)) { "" } else { reason };
        let cause = Vec::from_iter([reason, message].into_iter().filter(|part| !part.is_empty())).join(": ");
        let mut text = format!("{}  {}", paint(health::style(*state), health::word(*state)), plain(&cause))
            .trim_end()
            .to_owned()
            + "\n";
        let shown =
            || objects.iter().take(SHOWN_PER_CAUSE).filter_map(|object| Some((object, healths.get(object)?)));
        let rows = shown().map(|(object, health)| {
            let from = health.from.iter().map(|from| format!("in {} {}", from.kind, from.name));
            let remarks = Vec::from_iter(from.chain(health.facts.clone())).join(", ");
            (
                format!("  {}", super::name(object)),
                if remarks.is_empty() { remarks } else { paint(QUIET, &remarks) },
            )
        });
        text += &in_columns(&Vec::from_iter(rows));
        if let Some(more) = objects.len().checked_sub(SHOWN_PER_CAUSE).filter(|more| *more > 0) {
            text += &format!(
                "  {}\n",
                paint(QUIET, &format!("and {}, which -o json lists", words::count(more, "other")))
            );
        }
        text.extend(shown().find_map(|(_, health)| Some(format!("  {}\n", plain(health.hint.as_ref()?)))));
        text + "\n"
    };
    let mut counts = BTreeMap::from([(State::Healthy, overview.examined.saturating_sub(healths.len()))]);
    healths.values().for_each(|health| *counts.entry(health.state).or_default() += 1);
    let counts =
        counts.into_iter().rev().map(|(state, count)| (count, health::word(state), health::style(state)));

    let mut text: String = overview.causes.iter().map(describe).collect();
    text += &super::gaps(&report.coverage.gaps);
    text.extend(report.timed_out.then(|| paint(BAD, "Timed out. ")));
    text + &super::tally(overview.examined, &super::cluster(&report.cluster), counts)
}

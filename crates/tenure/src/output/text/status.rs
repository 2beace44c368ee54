//! The health of what was asked about, the worst first.

use std::collections::{BTreeMap, HashMap};

use tenure_core::ObjectRef;
use tenure_core::health::State;
use tenure_core::questions::{Presence, StatusEntry, StatusReport};

use super::style::{BAD, CAUTION, QUIET, paint, plain};
use super::subject::{self, beside};
use super::{health, words};

/// With more objects than this, the healthy ones are only counted.
const HEALTHY_SHOWN_UP_TO: usize = 12;
const CHILDREN_SHOWN: usize = 6;

pub fn render(report: &StatusReport) -> String {
    if let Some(overview) = &report.overview {
        return super::overview::render(report, overview);
    }
    let mut children: HashMap<&ObjectRef, Vec<&StatusEntry>> = HashMap::new();
    let mut other_pods = 0;
    for entry in &report.objects {
        match entry.child.as_ref().map(|child| &child.of) {
            Some(Some(of)) => children.entry(of).or_default().push(entry),
            Some(None) => other_pods += 1,
            None => {}
        }
    }
    let mut asked: Vec<&StatusEntry> = report.asked().collect();
    asked.sort_by_key(|entry| entry.health.state);
    let is_shown = |entry: &&&StatusEntry| {
        asked.len() <= HEALTHY_SHOWN_UP_TO
            || entry.health.state != State::Healthy
            || !entry.health.conditions.is_empty()
    };
    let shown = asked.iter().filter(is_shown);
    let mut text: String = shown
        .map(|entry| describe(entry, children.remove(&entry.subject.object).unwrap_or_default()))
        .collect();

    let explained: std::collections::HashSet<&str> =
        asked.iter().map(|entry| entry.health.message.as_str()).collect();
    let unexplained = report.coverage.gaps.iter().filter(|gap| !explained.contains(gap.detail.as_str()));
    text += &super::gaps(&unexplained.cloned().collect::<Vec<_>>());
    if asked.len() != 1 || report.timed_out {
        text += if text.is_empty() { "" } else { "\n" };
        text += &summary(report, &asked);
    }
    if other_pods > 0 {
        let pods = words::count(other_pods, "other Pod");
        text +=
            &format!("{}\n", paint(QUIET, &format!("{pods} in the same namespaces, which -o json lists")));
    }
    text
}

fn describe(entry: &StatusEntry, mut children: Vec<&StatusEntry>) -> String {
    let (object, health) = (&entry.subject.object, &entry.health);
    let name = super::name(object);
    match entry.subject.read {
        Presence::Absent => return format!("{name}  {}\n", subject::not_found(&entry.subject)),
        Presence::Unobserved => {
            return format!("{name}  {} {}\n", paint(CAUTION, "not observed:"), plain(&health.message));
        }
        Presence::Present => {}
    }
    let mut text = format!("{name}  {}\n", health::verdict(health));
    let is_repeated = health.conditions.iter().any(|condition| condition.ends_with(&health.message));
    if health.state != State::Healthy && !health.message.is_empty() && !is_repeated {
        text += &format!("  {}\n", plain(&health.message));
    }
    text += &health::leads(health);
    text.extend(health.conditions.iter().map(|condition| format!("  {}\n", paint(QUIET, condition))));

    // A child that only inherits its state from a descendant is left out, since that descendant is shown.
    children.retain(|child| child.health.state != State::Healthy && child.health.from.is_none());
    children.sort_by_key(|child| child.health.state);
    for child in children.iter().take(CHILDREN_SHOWN) {
        text += &format!(
            "    {}  {}\n",
            plain(&beside(&child.subject.object, object)),
            health::verdict(&child.health)
        );
    }
    if children.len() > CHILDREN_SHOWN {
        text += &format!(
            "    {}\n",
            paint(QUIET, &format!("and {} more that are not healthy", children.len() - CHILDREN_SHOWN))
        );
    }
    text
}

fn summary(report: &StatusReport, asked: &[&StatusEntry]) -> String {
    let mut counts: BTreeMap<(State, &str), usize> = BTreeMap::new();
    for entry in asked {
        let label = match entry.subject.read {
            Presence::Present => health::word(entry.health.state),
            Presence::Absent => "not found",
            Presence::Unobserved => "not observed",
        };
        *counts.entry((entry.health.state, label)).or_default() += 1;
    }
    let counts = counts.into_iter().rev().map(|((state, label), count)| (count, label, health::style(state)));
    let timed_out = if report.timed_out { paint(BAD, "Timed out. ") } else { String::new() };
    timed_out + &super::tally(asked.len(), &super::cluster(&report.cluster), counts)
}

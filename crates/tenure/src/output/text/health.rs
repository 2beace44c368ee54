//! A verdict on health, in words.

use anstyle::Style;
use tenure_core::health::{Health, State};

use super::style::{BAD, CAUTION, GOOD, QUIET, paint, plain};

pub fn word(state: State) -> &'static str {
    match state {
        State::Healthy => "healthy",
        State::Progressing => "progressing",
        State::Failing => "failing",
        State::Suspended => "suspended",
        State::Terminating => "terminating",
        State::Unknown => "unknown",
    }
}

pub fn style(state: State) -> Style {
    match state {
        State::Healthy => GOOD,
        State::Failing => BAD,
        State::Progressing | State::Terminating | State::Unknown => CAUTION,
        State::Suspended => QUIET,
    }
}

/// Such as "failing  CrashLoopBackOff in container app of Pod web-x  1/2 ready".
pub fn verdict(health: &Health) -> String {
    let says_more = health.state != State::Healthy && !health.reason.eq_ignore_ascii_case(word(health.state));
    let reason = if says_more { health.reason.as_str() } else { "" };
    let container = health.container.as_ref().map(|container| format!("container {container}"));
    let place =
        container.into_iter().chain(health.from.as_ref().map(|from| format!("{} {}", from.kind, from.name)));
    let place = place.collect::<Vec<_>>().join(" of ");
    let cause = if place.is_empty() { reason.to_owned() } else { format!("{reason} in {place}") };
    let mut parts = vec![paint(style(health.state), word(health.state))];
    parts.extend((!cause.is_empty()).then(|| plain(cause.trim_start()).into_owned()));
    parts.extend((!health.facts.is_empty()).then(|| paint(QUIET, &health.facts.join(", "))));
    parts.join("  ")
}

/// Lines that say where to look next.
pub fn leads(health: &Health) -> String {
    let path = health.path.iter().map(|path| format!("  {}\n", paint(QUIET, &format!("at {path}"))));
    path.chain(health.hint.iter().map(|command| format!("  {}\n", plain(command)))).collect()
}

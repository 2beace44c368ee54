//! Judges a custom resource by the conventions that controllers share. Each part of its status may give a signal, and the
//! worst one decides.

use serde_json::Value;

use super::conditions::{self, Condition};
use super::words::{self, Meaning, is_among};
use super::{Health, State, items, text};
use crate::ObjectRef;

/// The fields that sum up a status in a word.
const SUMMARIES: [&str; 5] = ["phase", "state", "status", "health", "compliant"];
/// A field with one of these words in its name tells of the past, of a wish, or of a provider's own records.
const NOT_CURRENT: &str = "conditions desired history last previous provider timestamps";
/// How many levels of a status are searched for words.
const DEEPEST: usize = 3;
/// The conditions that must be true, if they are there.
const ESSENTIAL: [&str; 14] = [
    "Ready",
    "Available",
    "Healthy",
    "Synced",
    "Accepted",
    "Admitted",
    "Programmed",
    "ResolvedRefs",
    "Valid",
    "Reconciled",
    "Succeeded",
    "Successful",
    "Established",
    "Installed",
];
/// Kinds whose name ends in one of these run to an end, so they are not done while they are `Running`.
const TASKS: &str = "backup build experiment job migration restore run task test upgrade workflow";

pub(super) struct Signal {
    meaning: Meaning,
    health: Health,
}

impl Signal {
    fn new(meaning: Meaning, reason: &str, message: &str) -> Self {
        let state = match meaning {
            Meaning::Fault | Meaning::Lacking => State::Failing,
            Meaning::Paused => State::Suspended,
            Meaning::Busy => State::Progressing,
            Meaning::Good => State::Healthy,
        };
        Self { meaning, health: Health::new(state, reason, message) }
    }
}

pub(super) fn assess(id: &ObjectRef, object: &Value) -> Option<Health> {
    let is_task = words::split(&id.kind).last().is_some_and(|last| is_among(last, TASKS));
    let status = Status { object, fields: &object["status"], is_task };
    let mut signals = status.of_conditions(conditions::all(object).collect());
    signals.extend(status.of_parts());
    signals.extend(SUMMARIES.iter().filter_map(|key| status.of_word(status.fields, key)));
    signals.extend(status.of_flags());
    if signals.is_empty() {
        signals.extend(status.details().into_iter().filter_map(|(holder, key)| status.of_word(holder, key)));
    }
    signals.extend(status.of_replicas().filter(|it| signals.is_empty() || it.meaning != Meaning::Good));
    let health = signals.into_iter().min_by_key(|signal| signal.meaning)?.health;
    Some(status.doubt().filter(|_| health.state == State::Healthy).unwrap_or(health))
}

struct Status<'o> {
    object: &'o Value,
    fields: &'o Value,
    is_task: bool,
}

impl Status<'_> {
    fn of_conditions(&self, mut all: Vec<Condition<'_>>) -> Vec<Signal> {
        // The others are steps on the way to these, and many stay false for a feature that is not in use.
        let has_summary = all.iter().any(|it| matches!(it.kind, "Ready" | "Available"));
        let is_retrying = all.iter().any(|it| it.reason == "ProgressingWithRetry");
        all.retain(|it| !(is_retrying && it.kind == "Reconciling" && has_summary));
        // Of equal signals the first wins, so `Ready` goes first.
        all.sort_by_key(|it| (!it.names_a_fault(), it.kind != "Ready"));
        let signal = |condition: &Condition<'_>| {
            let meaning = self.meaning_of(condition, has_summary)?;
            Some(match super::rules::stale(self.object, condition.observed_generation) {
                // A condition that is left over from an old generation may never be written again.
                Some(_) if has_summary && !matches!(condition.kind, "Ready" | "Available") => return None,
                Some(health) => Signal { meaning: Meaning::Busy, health },
                None => {
                    let mut signal = Signal::new(meaning, &condition.label(), condition.message);
                    signal.health.lifecycle.permanent = condition.kind == "Stalled";
                    signal
                }
            })
        };
        all.iter().filter_map(signal).collect()
    }

    fn meaning_of(&self, condition: &Condition<'_>, has_summary: bool) -> Option<Meaning> {
        use Meaning::*;
        let (of_type, of_reason) = (words::meaning(condition.kind), words::meaning(condition.reason));
        let is_essential = ESSENTIAL.contains(&condition.kind) || !has_summary && of_type == Some(Good);
        let if_reason = |wanted: Meaning| of_reason.filter(|it| *it == wanted);
        match (condition.status, of_type) {
            _ if has_summary && condition.kind.starts_with("Partially") => None,
            ("True" | "", _) if condition.names_a_fault() => Some(Fault),
            (_, _) if condition.names_a_fault() => None,
            // Here it is the reconciliation that runs, as in operators that are built on Ansible.
            ("True", _) if condition.kind == "Running" && condition.reason == "Running" && !has_summary => {
                Some(Busy)
            }
            ("True", _) if condition.kind.starts_with("Complete") => {
                if_reason(Fault).or(is_essential.then_some(Good))
            }
            ("True", _) if is_essential => Some(if_reason(Paused).unwrap_or(Good)),
            ("False", _) if is_essential => match of_reason {
                _ if condition.severity == "Info" => Some(Busy),
                Some(Good) | None if condition.kind.starts_with("Complete") => None,
                Some(Good) | None => Some(Lacking),
                reason => reason,
            },
            // `Unknown`, or a word of the controller's own.
            (status, _) if is_essential && !status.is_empty() => Some(Busy),
            ("True", Some(Paused)) => Some(Paused),
            // As on a Deployment, `Progressing` may stay true once the rollout is complete.
            ("True", Some(Busy)) => (of_reason != Some(Good)).then_some(Busy),
            ("False", Some(Busy)) => if_reason(Fault),
            ("False", None) if !has_summary => if_reason(Fault),
            ("True", None) if !has_summary && condition.kind.ends_with("UpToDate") => Some(Good),
            _ => None,
        }
    }

    /// A route reports under each of its parents, a Gateway under each listener, and a policy under each ancestor.
    fn of_parts(&self) -> Vec<Signal> {
        let is_current =
            |it: &Condition<'_>| super::rules::stale(self.object, it.observed_generation).is_none();
        let mut parts = Vec::from_iter(conditions::parts(self.object));
        // The entry of a parent that the spec no longer names may stay.
        if parts.iter().any(|part| conditions::within(part).any(|it| is_current(&it))) {
            parts.retain(|part| conditions::within(part).any(|it| is_current(&it)));
        }
        parts.into_iter().flat_map(|part| self.of_conditions(conditions::within(part).collect())).collect()
    }

    fn meaning(&self, word: &str) -> Option<Meaning> {
        let is_running =
            self.is_task && ["running", "started", "active"].iter().any(|it| word.eq_ignore_ascii_case(it));
        match () {
            () if is_running => Some(Meaning::Busy),
            () if words::split(word).last().is_some_and(|last| is_among(last, "down warn warning")) => {
                words::meaning(word).or(Some(Meaning::Fault))
            }
            // In a sentence, a good word may be about something else.
            () => words::meaning(word).filter(|it| *it != Meaning::Good || words::split(word).len() <= 4),
        }
    }

    /// The field may also be a struct that has the word, as in `health: {status: Degraded}`.
    fn of_word(&self, holder: &Value, key: &str) -> Option<Signal> {
        if holder[key].is_object() {
            return SUMMARIES
                .iter()
                .filter(|inner| holder[key][inner].is_string())
                .find_map(|inner| self.of_word(&holder[key], inner));
        }
        let message = ["message", "error", "errorMessage", "failureReason", "reason"]
            .iter()
            .find_map(|key| holder[key].as_str());
        let word = holder[key].as_str()?;
        Some(Signal::new(self.meaning(word)?, word, message.unwrap_or_default()))
    }

    /// The words further down, such as `applicationState` or `members[].health`, each as a struct and a key in it. They
    /// may tell of only a part, so they decide only if nothing else does.
    fn details(&self) -> Vec<(&Value, &str)> {
        let (mut found, mut level) = (Vec::new(), vec![self.fields]);
        for _ in 0..DEEPEST {
            for holder in std::mem::take(&mut level) {
                for (key, value) in holder.as_object().into_iter().flatten() {
                    let parts = words::split(key);
                    match value {
                        _ if is_not_current(key) => {}
                        Value::String(_)
                            if parts.last().is_some_and(|last| SUMMARIES.contains(&last.as_str())) =>
                        {
                            found.push((holder, key.as_str()))
                        }
                        Value::Array(items) => level.extend(items),
                        _ => level.push(value),
                    }
                }
            }
        }
        found
    }

    /// Why an object that calls itself healthy cannot be taken at its word: one of its parts has failed, or is not known.
    fn doubt(&self) -> Option<Health> {
        let is_doubtful = |word: &str| word == "Unknown" || words::meaning(word) == Some(Meaning::Fault);
        let mut words = self.details().into_iter().filter(|(holder, key)| is_doubtful(text(&holder[key])));
        let parts = self.fields.as_object().into_iter().flatten().filter(|(key, _)| !is_not_current(key));
        let mut unmet = parts
            .flat_map(|(_, part)| conditions::within(part))
            .filter(|it| it.status == "False" && it.kind.ends_with("Ready"));
        let mut silent = conditions::parts(self.object).filter(|part| {
            part["conditions"].is_array() && self.of_conditions(conditions::within(part).collect()).is_empty()
        });
        let finding = (words.next().map(|(holder, key)| format!("{key}: {}", text(&holder[key]))))
            .or_else(|| Some(format!("{}=False", unmet.next()?.kind)))
            .or_else(|| silent.next().map(|_| "a part with no verdict".to_owned()))?;
        let message = format!("it calls itself healthy, but its status also has {finding}");
        Some(Health::new(State::Unknown, "MixedStatus", message).permanent(true))
    }

    fn of_flags(&self) -> Vec<Signal> {
        let flags = ["ready", "readyToUse", "healthy", "pass"].into_iter().filter_map(|key| {
            let is_set = self.fields[key].as_bool()?;
            let meaning = match key {
                _ if is_set => Meaning::Good,
                "healthy" | "pass" => Meaning::Lacking,
                _ if items(&self.fields["conditions"]).next().is_some() => return None,
                _ => Meaning::Busy,
            };
            Some(Signal::new(meaning, &format!("{key}={is_set}"), ""))
        });
        let failures =
            [&self.fields["failureMessage"], &self.fields["error"], &self.fields["error"]["message"]];
        let reason = self.fields["failureReason"].as_str().unwrap_or("Error");
        let failures = failures.into_iter().map(text).filter(|message| !message.is_empty());
        flags.chain(failures.map(|message| Signal::new(Meaning::Fault, reason, message))).collect()
    }

    fn of_replicas(&self) -> Option<Signal> {
        let count = |key: &str| self.fields[key].as_i64();
        let wanted = self.object["spec"]["replicas"]
            .as_i64()
            .or(count("desiredNumberScheduled"))
            .or(count("replicas"))?;
        let ready = count("availableReplicas").or(count("readyReplicas")).or(count("numberAvailable"))?;
        // Under a strategy of its own, old replicas may be meant to stay.
        let updated = count("updatedReplicas").filter(|_| self.object["spec"]["updateStrategy"].is_null());
        Some(match ready.min(updated.unwrap_or(ready)) {
            done if done < wanted => {
                Signal::new(Meaning::Busy, "PodsNotReady", &format!("{done} of {wanted} replicas are ready"))
            }
            _ => Signal::new(Meaning::Good, "", ""),
        })
    }
}

fn is_not_current(key: &str) -> bool {
    words::split(key).iter().any(|part| is_among(part, NOT_CURRENT))
}

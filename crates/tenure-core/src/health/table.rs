//! Rules that map a kind's field or condition to a state: those in `table.yaml`, and the user's.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::{Health, State, conditions};
use crate::ObjectRef;
use crate::field_query::FieldQuery;
use crate::pattern::Pattern;
use crate::rules::OneOrMore;

static BUILT_IN: LazyLock<Vec<HealthRule>> =
    LazyLock::new(|| crate::rules::built_in(include_str!("table.yaml")));

/// Gives a state if the field, or the condition's status, matches a pattern listed for that state. An absent field
/// reads as empty.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HealthRule {
    /// `Kind`, or `Kind.group`.
    kind: OneOrMore<Pattern>,
    field: Option<FieldQuery>,
    condition: Option<String>,
    /// The field that explains the state.
    message: Option<FieldQuery>,
    /// The reason to report, in place of the field's value or the condition's own.
    reason: Option<String>,
    #[serde(default)]
    failing: Vec<Pattern>,
    #[serde(default)]
    suspended: Vec<Pattern>,
    #[serde(default)]
    progressing: Vec<Pattern>,
    #[serde(default)]
    healthy: Vec<Pattern>,
}

impl HealthRule {
    /// What is wrong with the rule as it is written.
    pub fn fault(&self) -> Option<&'static str> {
        match (&self.field, &self.condition) {
            (Some(_), Some(_)) | (None, None) => Some("a health rule needs either a field or a condition"),
            _ if self.kind.iter().all(|kind| kind.matches("") && !kind.matches("Pod")) => {
                Some("a health rule needs a kind")
            }
            _ if self.states().all(|(_, patterns)| patterns.is_empty()) => {
                Some("a health rule needs values under failing, suspended, progressing or healthy")
            }
            _ => None,
        }
    }

    pub(crate) fn is_for(&self, group: &str, kind: &str) -> bool {
        self.kind.iter().any(|it| it.matches_kind(group, kind))
    }

    fn states(&self) -> impl Iterator<Item = (State, &Vec<Pattern>)> {
        use State::*;
        [
            (Failing, &self.failing),
            (Suspended, &self.suspended),
            (Progressing, &self.progressing),
            (Healthy, &self.healthy),
        ]
        .into_iter()
    }

    fn apply(&self, object: &Value) -> Option<Health> {
        let condition = self.condition.as_deref().and_then(|kind| conditions::find(object, kind));
        let mut values = match &self.field {
            Some(field) => field.texts(object),
            None => Vec::from_iter(condition.map(|it| it.status.to_owned())),
        };
        values.extend(values.is_empty().then(String::new));
        let (state, value) = self.states().find_map(|(state, patterns)| {
            Some((state, values.iter().find(|value| patterns.iter().any(|it| it.matches(value)))?))
        })?;
        let mut health = condition.map_or_else(|| Health::new(state, value, ""), |it| it.verdict(state));
        health.reason = self.reason.clone().unwrap_or(health.reason);
        health.message =
            self.message.as_ref().and_then(|it| it.texts(object).pop()).unwrap_or(health.message);
        // What the spec says holds whether or not a controller has seen it.
        let is_observed = self.field.as_ref().is_none_or(|field| field.starts_with("status"));
        let generation = condition
            .and_then(|it| it.observed_generation)
            .or_else(|| super::rules::observed_generation(object));
        Some(super::rules::stale(object, generation).filter(|_| is_observed).unwrap_or(health))
    }
}

/// The verdict of the first rule that gives one. The user's come first.
pub(super) fn assess(own: &[HealthRule], id: &ObjectRef, object: &Value) -> Option<Health> {
    // A rule could make a Secret's value appear as a reason.
    let own = if id.is("", "Secret") { &[] } else { own };
    let built_in = BUILT_IN.iter().filter(|_| !crate::discovery::is_built_in(&id.group));
    let qualified = format!("{}.{}", id.kind, id.group);
    own.iter()
        .chain(built_in)
        .filter(|rule| rule.kind.iter().any(|it| it.matches(&qualified) || it.matches(&id.kind)))
        .find_map(|rule| rule.apply(object))
}

#[test]
fn the_built_in_rules_are_valid() {
    assert!(!BUILT_IN.is_empty());
    assert_eq!(BUILT_IN.iter().find_map(HealthRule::fault), None);
}

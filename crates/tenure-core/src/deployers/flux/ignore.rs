//! Reads Flux's ignore rules: a Kustomization's `ignore` and a HelmRelease's `driftDetection.ignore`.

use regex::Regex;
use serde_json::Value;

use crate::ObjectRef;
use crate::deployers::ignore_rules::{IgnoreRule, Match, Place, Target};
use crate::selector::Selector;

pub(super) fn rules(id: &ObjectRef, list: &Value) -> Vec<IgnoreRule> {
    let read = |entry: &Value| match target(&entry["target"]) {
        Some(target) => {
            let mut rule = IgnoreRule::new(id.to_string(), target);
            rule.add_places(&entry["paths"], Place::of_pointer);
            rule
        }
        None => {
            IgnoreRule::unreadable(&id.to_string(), &format!("the target {} is not valid", entry["target"]))
        }
    };
    list.as_array().into_iter().flatten().map(read).collect()
}

/// Each name in a target is a regular expression for the whole name.
fn target(target: &Value) -> Option<Target> {
    let text = |key: &str| target[key].as_str().unwrap_or_default();
    let name = |key| match text(key) {
        "" => Some(Match::Any),
        pattern => Regex::new(&format!("^(?:{pattern})$")).ok().map(Match::Regex),
    };
    Some(Target {
        group: name("group")?,
        version: name("version")?,
        kind: name("kind")?,
        namespace: name("namespace")?,
        name: name("name")?,
        labels: Selector::parse(text("labelSelector")).ok()?,
        annotations: Selector::parse(text("annotationSelector")).ok()?,
    })
}

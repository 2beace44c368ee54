//! Reads Argo CD's `ignoreDifferences`, from an Application and from the ConfigMap `argocd-cm`.

use serde_json::Value;

use super::text;
use crate::deployers::ignore_rules::{IgnoreRule, Match, Place, Target};
use crate::{Lookup, ObjectRef};

const SETTINGS: &str = "argocd-cm";
/// One YAML document for all kinds, by `group/Kind`. It is the older of the two forms.
const ALL_KINDS_KEY: &str = "resource.customizations";
/// A key for each kind, which ends in `group_Kind`, `Kind` or `all`.
const ONE_KIND_PREFIX: &str = "resource.customizations.ignoreDifferences.";

pub(crate) fn is_settings(object: &ObjectRef) -> bool {
    object.is("", "ConfigMap") && object.name == SETTINGS
}

/// The `argocd-cm` of the Argo CD that runs this Application, which may be in another namespace.
pub(super) fn settings_of(application: &Value) -> ObjectRef {
    let namespace = application["status"]["controllerNamespace"].as_str();
    ObjectRef::new(
        "",
        "ConfigMap",
        namespace.unwrap_or(text(&application["metadata"]["namespace"])),
        SETTINGS,
    )
}

pub(super) fn rules_of_application(id: &ObjectRef, application: &Value) -> Vec<IgnoreRule> {
    let named = |name: &Value| if text(name).is_empty() { Match::Any } else { Match::glob(text(name)) };
    let read = |entry: &Value| {
        let kind = of_kind(text(&entry["group"]), text(&entry["kind"]));
        rule(id, Target { name: named(&entry["name"]), namespace: named(&entry["namespace"]), ..kind }, entry)
    };
    application["spec"]["ignoreDifferences"].as_array().into_iter().flatten().map(read).collect()
}

pub(crate) fn rules_of_settings(id: &ObjectRef, settings: &Lookup<Value>) -> Vec<IgnoreRule> {
    let data = match settings {
        Lookup::Present(settings) => &settings["data"],
        Lookup::Absent => return Vec::new(),
        Lookup::Unavailable(gap) => return vec![IgnoreRule::unreadable(&id.to_string(), &gap.detail)],
    };
    let not_yaml = |key: &str| IgnoreRule::unreadable(&id.to_string(), &format!("`{key}` is not YAML"));
    let read = |key: &str, kind: &str, separator: char, rules: &Value| {
        let (group, kind) =
            if kind == "all" { ("*", "*") } else { kind.split_once(separator).unwrap_or(("", kind)) };
        yaml(rules).map_or_else(|| not_yaml(key), |entry| rule(id, of_kind(group, kind), &entry))
    };
    let mut rules = Vec::new();
    for (key, value) in data.as_object().into_iter().flatten() {
        if let Some(kind) = key.strip_prefix(ONE_KIND_PREFIX) {
            rules.push(read(key, kind, '_', value));
        } else if key == ALL_KINDS_KEY {
            let kinds = yaml(value);
            rules.extend(kinds.is_none().then(|| not_yaml(key)));
            let kinds = kinds.iter().filter_map(Value::as_object).flatten();
            rules.extend(kinds.map(|(kind, custom)| read(key, kind, '/', &custom["ignoreDifferences"])));
        }
    }
    rules
}

fn of_kind(group: &str, kind: &str) -> Target {
    Target { group: Match::glob(group), kind: Match::glob(kind), ..Target::default() }
}

fn rule(source: &ObjectRef, target: Target, entry: &Value) -> IgnoreRule {
    let mut rule = IgnoreRule::new(source.to_string(), target);
    rule.add_places(&entry["jsonPointers"], Place::of_pointer);
    rule.add_places(&entry["jqPathExpressions"], Place::of_jq);
    let managers = entry["managedFieldsManagers"].as_array().into_iter().flatten();
    rule.field_managers = managers.map(|manager| text(manager).to_owned()).collect();
    rule
}

/// The YAML document in a text. No text at all is an empty document.
fn yaml(document: &Value) -> Option<Value> {
    let documents = tenure_yaml::split(text(document));
    documents.first().map_or(Some(Value::Null), |document| Some(document.parse().ok()?.value))
}

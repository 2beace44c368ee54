//! Rules about a workload as a whole.

use serde_json::Value;

use super::Hits;
use crate::check::declared::Declared;
use crate::check::object::Object;

pub(super) fn selector_mismatch<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let (selector, template) = (object.get("spec.selector"), object.get("spec.template"));
    let (equalities, expressions) = match object.kind() {
        // Without a template, this is a patch of some workload whose labels are not known.
        _ if !template.is_set() => return Vec::new(),
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") | ("batch", "Job") => {
            (selector.get("matchLabels"), selector.get("matchExpressions").items().collect())
        }
        ("", "ReplicationController") => (selector, Vec::new()),
        _ => return Vec::new(),
    };
    let labels = template.get("metadata.labels").value;
    let unequal = equalities
        .entries()
        .filter(|(key, wanted)| wanted.value.is_string() && label(labels, key) != Some(wanted.text()))
        .map(|(key, wanted)| {
            let message = format!("the Pod template lacks the label `{key}: {}`", wanted.text());
            (wanted, message)
        });
    let unmet = expressions.into_iter().filter(|it| !holds(it.value, labels)).map(|expression| {
        let message =
            format!("the Pod template fails the test of its label `{}`", expression.get("key").text());
        (expression, message)
    });
    unequal.chain(unmet).collect()
}

fn label<'v>(labels: &'v Value, key: &str) -> Option<&'v str> {
    labels.get(key).map(|value| value.as_str().unwrap_or_default())
}

fn holds(expression: &Value, labels: &Value) -> bool {
    let value = label(labels, expression["key"].as_str().unwrap_or_default());
    let mut listed = expression["values"].as_array().into_iter().flatten();
    let is_listed = value.is_some_and(|value| listed.any(|it| it == value));
    match expression["operator"].as_str() {
        Some("In") => is_listed,
        Some("NotIn") => !is_listed,
        Some("Exists") => value.is_some(),
        Some("DoesNotExist") => value.is_none(),
        _ => true,
    }
}

pub(super) fn replicas_with_autoscaler<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    let (id, replicas) = (&object.id, object.get("spec.replicas"));
    match declared.autoscalers.get(&[&id.kind, &id.namespace, &id.name].map(String::clone)) {
        Some(autoscaler) if replicas.is_set() => {
            vec![(replicas, format!("`replicas` is declared, but {autoscaler} sets it too"))]
        }
        _ => Vec::new(),
    }
}

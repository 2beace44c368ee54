//! A drift report as short lines, to compare whole.

use serde_json::Value;

use crate::cli::Run;

impl Run {
    /// A sorted line for each field that differs, such as `Deployment/web spec.replicas changed by helm`,
    /// and for each other object that is not in sync, such as `Secret/db unobserved denied`.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for object in items(&self.json()["objects"]).filter(|object| object["verdict"] != "in-sync") {
            if object["verdict"] != "drifted" {
                lines.push(format!("{} {}", label(object), words(object, &["verdict", "reason"])));
            }
            for field in items(&object["fields"]) {
                let by: String =
                    items(&field["by"]).map(|by| format!(" by {}", words(by, &["manager"]))).collect();
                lines.push(format!("{} {}{by}", label(object), words(field, &["path", "change"])));
            }
        }
        lines.sort();
        lines
    }

    /// A sorted line for each object, such as `Deployment/web from Release/app`.
    #[track_caller]
    pub fn declarers(&self) -> Vec<String> {
        let line = |object| format!("{} from {}", label(object), label(&object["declaredBy"]));
        let report = self.json();
        let mut lines: Vec<_> = items(&report["objects"]).map(line).collect();
        lines.sort();
        lines
    }

    /// The values of some keys, for each item of one of the report's lists.
    #[track_caller]
    pub fn rows(&self, list: &str, keys: &[&str]) -> Vec<String> {
        items(&self.json()[list]).map(|item| words(item, keys)).collect()
    }
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn label(object: &Value) -> String {
    words(object, &["kind", "name"]).replacen(' ', "/", 1)
}

/// The values of those keys that are there. A key may be a path, such as `health/state`.
pub fn words(object: &Value, keys: &[&str]) -> String {
    let values = keys.iter().filter_map(|key| object.pointer(&format!("/{key}")));
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    values.map(word).collect::<Vec<_>>().join(" ")
}

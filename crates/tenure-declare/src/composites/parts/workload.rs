//! Workloads, and the PodDisruptionBudgets and ConfigMaps that go with them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::composites::members::{Members, merged};
use crate::composites::{IntOrString, Metadata};

/// An `apps/v1` object that selects the Pods it makes.
pub(crate) fn workload(metadata: &Metadata, kind: &str, spec: Value, pod: Value) -> Value {
    let pods = json!({
        "selector": {"matchLabels": metadata.selector()},
        "template": {"metadata": {"labels": metadata.pod_labels()}, "spec": pod},
    });
    json!({"apiVersion": "apps/v1", "kind": kind, "spec": merged(spec, pods)})
}

impl Members<'_> {
    /// Adds a PodDisruptionBudget for all the composite's Pods, if `min_available` is set.
    pub(crate) fn add_budget(&mut self, min_available: &Option<IntOrString>) {
        if let Some(min_available) = min_available {
            self.add_budget_on(&self.metadata.name, self.metadata.selector(), min_available);
        }
    }

    pub(crate) fn add_budget_on(&mut self, name: &str, selector: Value, min_available: &IntOrString) {
        let budget = json!({
            "apiVersion": "policy/v1",
            "kind": "PodDisruptionBudget",
            "metadata": {"name": name},
            "spec": {"minAvailable": min_available, "selector": {"matchLabels": selector}},
        });
        self.add("pdb", "disruption-budget", budget);
    }

    /// Adds a ConfigMap if there is `data`, and returns its name.
    pub(crate) fn add_config(&mut self, data: &Option<BTreeMap<String, String>>) -> Option<String> {
        let (name, data) = (self.metadata.suffixed("config"), data.as_ref()?);
        let config =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data});
        self.add("configMap", "config", config);
        Some(name)
    }
}

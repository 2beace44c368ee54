//! `tenure guard suggest`: proposes the users to name as deployers, from the running workloads and the `EditRecord`s.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use tenure_cluster::{ClusterReader, Form, List, list_all};
use tenure_core::drift::EditRecord;
use tenure_core::guard::ExemptUsers;
use tenure_core::report::{Coverage, Observed};
use tenure_core::{GroupKind, Lookup, Namespaces, ObjectRef};
use tenure_engine::edits::Stored;

/// How the name of a deployer's image or workload ends, and the deployer's own name.
const DEPLOYERS: [(&str, &str); 7] = [
    ("application-controller", "Argo CD"),
    ("fleet-agent", "Fleet"),
    ("helm-controller", "Flux"),
    ("kapp-controller", "kapp-controller"),
    ("kustomize-controller", "Flux"),
    ("ns-reconciler", "Config Sync"),
    ("root-reconciler", "Config Sync"),
];
/// Words in the name of an image or a workload that suggest some other controller.
const CONTROLLERS: [&str; 5] = ["autoscaler", "cainjector", "controller", "operator", "reloader"];

#[derive(Serialize)]
pub struct Suggestions {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    /// Known deployers.
    pub deployers: Vec<Suggestion>,
    /// Controllers and users who may or may not need to write what is declared.
    pub candidates: Vec<Suggestion>,
}

#[derive(Serialize)]
pub struct Suggestion {
    pub user: String,
    pub evidence: String,
}

pub fn suggest(reader: &dyn ClusterReader) -> Suggestions {
    let (mut deployers, mut candidates, mut gaps) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for kind in ["Deployment", "StatefulSet"] {
        let resource = match reader.discovery().preferred(&GroupKind::new("apps", kind)) {
            Lookup::Present(resource) => resource,
            Lookup::Absent => continue,
            Lookup::Unavailable(gap) => {
                gaps.push(gap);
                continue;
            }
        };
        let list = List::new(resource, Namespaces::All, Form::Whole);
        let listed = list_all(reader, &list, &mut |items| {
            for item in items {
                let workload: Value = serde_json::from_str(item.json.get()).unwrap_or_default();
                let pod = &workload["spec"]["template"]["spec"];
                // Exempting a namespace's default account would exempt most of its Pods.
                let account = pod["serviceAccountName"].as_str().filter(|name| *name != "default");
                let Some(Ok(user)) =
                    account.map(|name| ExemptUsers::account(&format!("{}/{name}", item.namespace)))
                else {
                    continue;
                };
                let images = pod["containers"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|container| container["image"].as_str());
                let names: Vec<&str> = images
                    .filter_map(|image| image.rsplit('/').next()?.split([':', '@']).next())
                    .chain([item.name.as_str()])
                    .collect();
                let id = ObjectRef::new("apps", kind, &item.namespace, &item.name);
                if let Some((_, tool)) =
                    DEPLOYERS.iter().find(|(word, _)| names.iter().any(|name| name.ends_with(word)))
                {
                    deployers.insert(user, format!("{tool}: {id}"));
                } else if CONTROLLERS.iter().any(|word| names.iter().any(|name| name.contains(word))) {
                    candidates.insert(user, format!("a controller: {id}"));
                }
            }
        });
        gaps.extend(listed.err());
    }
    let mut edits = BTreeMap::<String, usize>::new();
    let records = Stored::<EditRecord>::list(reader, &EditRecord::kind());
    for record in records.map_err(|gap| gaps.push(gap)).unwrap_or_default() {
        *edits.entry(record.spec.user).or_default() += 1;
    }
    candidates.extend(edits.into_iter().map(|(user, count)| (user, format!("edits on record: {count}"))));
    candidates.retain(|user, _| !deployers.contains_key(user));

    let listed = |users: BTreeMap<String, String>| {
        let wanted = users.into_iter().filter(|(user, _)| !ExemptUsers::default().includes(user, &[]));
        wanted.map(|(user, evidence)| Suggestion { user, evidence }).collect()
    };
    Suggestions {
        coverage: Coverage::new(gaps),
        cluster: tenure_engine::observed(reader),
        deployers: listed(deployers),
        candidates: listed(candidates),
    }
}

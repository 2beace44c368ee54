//! Reads the rules by which Flux, Argo CD and KEDA expect an object to differ from its declaration.

use serde_json::Value;
use tenure_cluster::{ClusterReader, Form, at_once};
use tenure_core::deployers::ignore_rules::{IgnoreRules, rule_sources};
use tenure_core::ownership::Object;
use tenure_core::{Namespaces, ObjectRef};

use crate::baseline::records::list_managers;
use crate::reads::{Search, read_one, served};

/// `managers` are the Kustomizations, HelmReleases and Applications, if they have been listed already. They are in
/// the cluster `hub`, which is nearly always the same as `reader`.
pub(crate) fn read(
    reader: &dyn ClusterReader,
    hub: &dyn ClusterReader,
    managers: Option<&[Object]>,
) -> IgnoreRules {
    let (listed, gaps) = if managers.is_some() { Default::default() } else { list_managers(hub) };
    let managers = managers.unwrap_or(&listed);
    let settings = at_once(&Vec::from_iter(rule_sources(managers)), |id| {
        (*id, read_one(hub, id).map(|json| serde_json::from_str(json.get()).unwrap_or_default()))
    });
    let mut rules = IgnoreRules::new(managers, &settings, &reader.discovery().kinds());

    let search = Search { reader, within: Namespaces::All, labels: "", form: Form::Whole };
    let (scalers, unlisted) =
        search.run(&served(reader, &[IgnoreRules::scaled_object_kind()]).0, |kind, item| {
            let scaler: Value = serde_json::from_str(item.json.get()).ok()?;
            Some((ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name), scaler))
        });
    scalers.iter().for_each(|(id, scaler)| rules.add_scaled_object(id, scaler));
    gaps.iter().chain(&unlisted).for_each(|gap| rules.add_gap(gap));
    rules
}

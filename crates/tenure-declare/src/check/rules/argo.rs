//! Rules about Argo CD's Applications and ApplicationSets.

use super::Hits;
use crate::check::declared::Declared;
use crate::check::field::Field;
use crate::check::object::Object;

const ALLOW_PRUNE: &str = "tenure.dev/allow-prune";

/// The name and the address of the cluster that Argo CD runs in.
const OWN_CLUSTER: [&str; 2] = ["in-cluster", "https://kubernetes.default.svc"];

pub(super) fn appset_single_project<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let spec = object.get("spec.template.spec");
    if object.kind() != ("argoproj.io", "ApplicationSet") || !spec.is_set() {
        return Vec::new();
    }
    let project = spec.get("project");
    match project.text() {
        "" => vec![(project, "the template names no project".to_owned())],
        name if is_templated(name) => {
            vec![(project, "the template's project is not a fixed name".to_owned())]
        }
        _ => Vec::new(),
    }
}

pub(super) fn prod_auto_prune<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let prune = object.get("spec.syncPolicy.automated.prune");
    let names = [&object.id.name, &object.id.namespace, object.get("spec.destination.namespace").text()];
    let is_at_risk = object.kind() == ("argoproj.io", "Application")
        && *prune.value == true
        && *object.get("spec.syncPolicy.automated.enabled").value != false
        && names.iter().any(|name| name.to_lowercase().contains("prod"))
        && object.value["metadata"]["annotations"][ALLOW_PRUNE] != "true";
    let message = "what leaves git is deleted from production without a review";
    Vec::from_iter(is_at_risk.then(|| (prune, message.to_owned())))
}

pub(super) fn undeclared_project<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    let Some(project) = application_spec(object).map(|spec| spec.get("project")) else { return Vec::new() };
    let name = project.text();
    if matches!(name, "" | "default") || is_templated(name) || declared.argo_projects.contains(name) {
        return Vec::new();
    }
    vec![(project, format!("the input declares no AppProject `{name}`"))]
}

pub(super) fn undeclared_cluster<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    let is_known = |cluster: &str| {
        cluster.is_empty()
            || is_templated(cluster)
            || OWN_CLUSTER.contains(&cluster)
            || declared.argo_clusters.contains(cluster)
    };
    application_spec(object)
        .into_iter()
        .flat_map(|spec| [spec.get("destination.name"), spec.get("destination.server")])
        .filter(|cluster| !is_known(cluster.text().trim_end_matches('/')))
        .map(|cluster| (cluster.clone(), format!("the input declares no cluster `{}`", cluster.text())))
        .collect()
}

fn application_spec<'o>(object: &'o Object<'_>) -> Option<Field<'o>> {
    match object.kind() {
        ("argoproj.io", "Application") => Some(object.get("spec")),
        ("argoproj.io", "ApplicationSet") => Some(object.get("spec.template.spec")),
        _ => None,
    }
}

fn is_templated(text: &str) -> bool {
    text.contains("{{")
}

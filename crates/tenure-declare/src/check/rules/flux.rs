//! Rules about Flux's sources and what reconciles them.

use tenure_core::ObjectRef;

use super::Hits;
use crate::check::declared::Declared;
use crate::check::field::Field;
use crate::check::object::Object;

const SOURCE: &str = "source.toolkit.fluxcd.io";
const KUSTOMIZE: &str = "kustomize.toolkit.fluxcd.io";
const HELM: &str = "helm.toolkit.fluxcd.io";

/// The name of the GitRepository that `flux bootstrap` makes.
const BOOTSTRAPPED: &str = "flux-system";

pub(super) fn git_without_ref<'o>(object: &'o Object<'_>, _: &Declared) -> Hits<'o> {
    let reference = object.get("spec.ref");
    if object.kind() != (SOURCE, "GitRepository") || reference.entries().next().is_some() {
        return Vec::new();
    }
    vec![(reference, "the repository has no `ref`, so Flux follows the branch `master`".to_owned())]
}

pub(super) fn undeclared_source<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    let references = match object.kind() {
        (KUSTOMIZE, "Kustomization") | (SOURCE, "HelmChart") => vec![object.get("spec.sourceRef")],
        (HELM, "HelmRelease") => vec![object.get("spec.chart.spec.sourceRef"), object.get("spec.chartRef")],
        _ => Vec::new(),
    };
    references
        .into_iter()
        .filter(|source| source.get("name").text() != BOOTSTRAPPED)
        .filter_map(|source| undeclared(&source, (SOURCE, source.get("kind").text()), object, declared))
        .collect()
}

pub(super) fn undeclared_dependency<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    if !matches!(object.kind(), (KUSTOMIZE, "Kustomization") | (HELM, "HelmRelease")) {
        return Vec::new();
    }
    let dependencies = object.get("spec.dependsOn").items();
    dependencies.filter_map(|dependency| undeclared(&dependency, object.kind(), object, declared)).collect()
}

fn undeclared<'o>(
    reference: &Field<'o>,
    (group, kind): (&str, &str),
    holder: &Object<'_>,
    declared: &Declared,
) -> Option<(Field<'o>, String)> {
    let name = reference.get("name");
    let namespace = reference.value["namespace"].as_str().unwrap_or(&holder.id.namespace);
    let target = ObjectRef::new(group, kind, namespace, name.value.as_str()?);
    (!declared.objects.contains(&target)).then(|| (name, format!("the input declares no {target}")))
}

//! Rules about Flux's sources and what reconciles them.

use tenure_core::ObjectRef;

use super::Hits;
use crate::check::declared::Declared;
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
    undeclared(object, declared, |target| target.group == SOURCE && target.name != BOOTSTRAPPED)
}

pub(super) fn undeclared_dependency<'o>(object: &'o Object<'_>, declared: &Declared) -> Hits<'o> {
    undeclared(object, declared, |target| [KUSTOMIZE, HELM].contains(&target.group.as_str()))
}

fn undeclared<'o>(object: &'o Object<'_>, declared: &Declared, is_meant: fn(&ObjectRef) -> bool) -> Hits<'o> {
    if ![SOURCE, KUSTOMIZE, HELM].contains(&object.kind().0) {
        return Vec::new();
    }
    let hits = object.references(&[]).into_iter().filter_map(|(name, reference)| {
        let target =
            reference.named().filter(|target| is_meant(target) && !declared.objects.contains(target))?;
        Some((name, format!("the input declares no {target}")))
    });
    hits.collect()
}

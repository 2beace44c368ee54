//! The labels and annotations with which an object says who deployed it. Controllers copy them and nobody
//! removes them, so a claim is weaker than a manager's own list.

use super::inventory::{APPLICATION, HELM_RELEASE, KUSTOMIZATION};
use super::object::Marks;
use crate::{ObjectRef, helm};

const LABEL_LENGTH: usize = 63;

/// The labels and annotations that name a deployer.
pub(crate) const NAMING_KEYS: [&str; 5] = [
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "helm.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/name",
    helm::NAME_ANNOTATION,
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    /// An Argo CD Application's namespace is empty when it is in Argo CD's own.
    pub manager: ObjectRef,
    /// The name may have been cut to fit a label.
    maybe_cut: bool,
}

impl Claim {
    pub(crate) fn names(&self, manager: &ObjectRef) -> bool {
        let claimed = &self.manager;
        manager.is(&claimed.group, &claimed.kind)
            && (claimed.namespace.is_empty() || claimed.namespace == manager.namespace)
            && (claimed.name == manager.name || (self.maybe_cut && manager.name.starts_with(&claimed.name)))
    }

    /// Whether the manager can be read directly, where otherwise it must be searched for.
    pub(crate) fn is_exact(&self) -> bool {
        !self.manager.namespace.is_empty() && !self.maybe_cut
    }

    pub(crate) fn is_plain_helm(&self) -> bool {
        helm::is_release(&self.manager)
    }
}

/// The strongest first. A HelmRelease's objects also bear Helm's own annotations.
pub(super) fn of(object: &ObjectRef, labels: &Marks<'_>, annotations: &Marks<'_>) -> Vec<Claim> {
    fn mark<'m>(marks: &'m Marks<'_>, key: &str) -> Option<&'m str> {
        marks.get(key)?.as_deref().filter(|value| !value.is_empty())
    }
    let exact = |manager| Claim { manager, maybe_cut: false };
    let flux = |(group, kind): (&str, &str), name, namespace| {
        Some(exact(ObjectRef::new(group, kind, mark(labels, namespace)?, mark(labels, name)?)))
    };
    let tracked = mark(annotations, "argocd.argoproj.io/tracking-id").and_then(|id| tracked_by(id, object));
    let labelled = mark(labels, "argocd.argoproj.io/instance");
    let argo = tracked.map(|instance| exact(application(instance))).or_else(|| {
        labelled.map(|instance| Claim {
            manager: application(instance),
            maybe_cut: instance.len() >= LABEL_LENGTH,
        })
    });
    let release = mark(annotations, helm::NAMESPACE_ANNOTATION).zip(mark(annotations, helm::NAME_ANNOTATION));
    [
        flux(HELM_RELEASE, "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"),
        flux(KUSTOMIZATION, "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"),
        argo,
        release.map(|(namespace, name)| exact(helm::release_ref(namespace, name))),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The application in `APP:group/Kind:namespace/name`. An id that describes another object was copied.
fn tracked_by<'i>(id: &'i str, object: &ObjectRef) -> Option<&'i str> {
    let (application, rest) = id.split_once(':')?;
    let (kind, place) = rest.split_once(':')?;
    let ((group, kind), (namespace, name)) = (kind.split_once('/')?, place.split_once('/')?);
    let here = object.namespace.is_empty() || object.namespace == namespace;
    (object.is(group, kind) && here && object.name == name && !application.is_empty()).then_some(application)
}

fn application(instance: &str) -> ObjectRef {
    let (namespace, name) = instance.split_once('_').unwrap_or(("", instance));
    ObjectRef::new(APPLICATION.0, APPLICATION.1, namespace, name)
}

//! The marks with which an object asks its deployer not to delete it.

use super::inventory::{APPLICATION, KUSTOMIZATION};
use super::object::Marks;
use crate::ObjectRef;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Keep {
    /// `helm.sh/resource-policy: keep`, which Argo CD and Tenure honour too.
    pub helm: bool,
    flux: bool,
    argo_cd: bool,
}

impl Keep {
    pub(super) fn of(labels: &Marks<'_>, annotations: &Marks<'_>) -> Self {
        fn value<'m>(marks: &'m Marks<'_>, key: &str) -> &'m str {
            marks.get(key).and_then(Option::as_deref).unwrap_or_default()
        }
        let mut sync_options = value(annotations, "argocd.argoproj.io/sync-options").split(',');
        Self {
            helm: value(annotations, "helm.sh/resource-policy") == "keep",
            flux: [labels, annotations]
                .iter()
                .any(|marks| value(marks, "kustomize.toolkit.fluxcd.io/prune") == "disabled"),
            argo_cd: sync_options.any(|option| option.trim() == "Delete=false"),
        }
    }

    /// Whether the object stays when this Kustomization, HelmRelease or Application deletes what it deployed.
    pub fn exempts_from(self, manager: &ObjectRef) -> bool {
        match (manager.group.as_str(), manager.kind.as_str()) {
            KUSTOMIZATION => self.flux,
            APPLICATION => self.argo_cd || self.helm,
            _ => self.helm,
        }
    }
}

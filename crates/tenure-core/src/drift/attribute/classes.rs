//! What a field manager's name suggests about who it is. The name is the client's own claim.

use serde::Deserialize;

use crate::deployers::{self, apply_set, kubectl};
use crate::drift::mend::{REVERT_MANAGER, UNDO_MANAGER};
use crate::pattern::Pattern;

/// Consoles and plain HTTP clients. A client that gives no name is recorded by the start of its User-Agent, which is
/// `Mozilla` for a page that calls the API, and for most Go programs the name of their file.
///
/// `rancher` and `node-fetch` are left out, since controllers write under those names too.
const PEOPLE: [&str; 9] = [
    "Freelens",
    "GoogleCloudConsole",
    "Mozilla",
    "argocd",
    "argocd-server",
    "curl",
    "dashboard",
    "k9s",
    "kluctl-webui",
];

/// Commands that use one name both to edit, as `flux suspend` does, and to apply manifests, as `flux install` does.
const EDIT_OR_APPLY: [&str; 2] = ["flux", "oc"];

/// Controllers beyond the control plane whose names do not say so. The part of cert-manager that issues is left out: it
/// makes Secrets with no owner, which only an applier of unknown class keeps in a scan and under the guard.
const ADD_ONS: [&str; 9] = [
    "Reloader",
    "admissionsenforcer",
    "cert-manager-cainjector",
    "cluster-autoscaler",
    "keda",
    "kyverno",
    "pilot-discovery",
    "source-watcher",
    "vpa-recommender",
];

const CONTROL_PLANE: [&str; 9] = [
    "ResourceClaimController",
    "cloud-controller-manager",
    "clusterrole-aggregation-controller",
    "k3s",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubeadm",
    "kubelet",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// kubectl, whether a person or a pipeline runs it, and consoles.
    Person,
    Deployer,
    Controller,
    /// Holds fields that others wrote, as a restore from backup does.
    Collective,
    Unknown,
}

/// How `tenure.toml` classes field managers by name, which overrides Tenure's own guess. `*` stands for any text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Classes {
    people: Vec<Pattern>,
    controllers: Vec<Pattern>,
    deployers: Vec<Pattern>,
}

impl Classes {
    /// The class of a name, as if its write were no apply.
    pub(crate) fn of(&self, manager: &str) -> Class {
        self.of_write(manager, false)
    }

    /// `applies` says whether the write was an apply, client-side or server-side.
    pub(crate) fn of_write(&self, manager: &str, applies: bool) -> Class {
        let lists = [
            (&self.people, Class::Person),
            (&self.controllers, Class::Controller),
            (&self.deployers, Class::Deployer),
        ];
        let configured =
            lists.into_iter().find(|(patterns, _)| patterns.iter().any(|pattern| pattern.matches(manager)));
        configured.map_or_else(|| classify(manager, applies), |(_, class)| class)
    }
}

fn classify(manager: &str, applies: bool) -> Class {
    // On Windows, the name of a program's file has this ending.
    let manager = manager.strip_suffix(".exe").unwrap_or(manager);
    match manager {
        // Like any unknown tool, it is the applier if it owns the most.
        _ if EDIT_OR_APPLY.contains(&manager) && applies => Class::Unknown,
        _ if EDIT_OR_APPLY.contains(&manager) => Class::Person,
        REVERT_MANAGER | UNDO_MANAGER => Class::Person,
        _ if kubectl::is_kubectl(manager) || PEOPLE.contains(&manager) => Class::Person,
        _ if deployers::by_field_manager(manager).is_some() => Class::Deployer,
        _ if CONTROL_PLANE.contains(&manager) || manager == apply_set::HANDOVER_MANAGER => Class::Controller,
        _ if ADD_ONS.contains(&manager) => Class::Controller,
        _ if manager.starts_with("api-priority-and-fairness-config-") => Class::Controller,
        "before-first-apply" | "ancient-changes" => Class::Collective,
        _ if manager.starts_with("velero") => Class::Collective,
        _ => Class::Unknown,
    }
}

/// Whether an unknown field manager calls itself a controller.
pub(crate) fn sounds_like_a_controller(manager: &str) -> bool {
    ["controller", "operator", "cainjector"].iter().any(|word| manager.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_tools_have_their_class() {
        let expected = [
            (Class::Person, "kubectl-edit kubectl.exe k9s.exe oc flux argocd GoogleCloudConsole"),
            (Class::Deployer, "helm kapp kluctl tilt configsync.gke.io terraform-provider-helm_v2.13.0_x5"),
            (Class::Controller, "admissionsenforcer Reloader keda cert-manager-cainjector"),
            (Class::Unknown, "rancher node-fetch Terraform HashiCorp eks OpenAPI-Generator"),
        ];
        for (class, names) in expected {
            names.split(' ').for_each(|name| assert_eq!(Classes::default().of(name), class, "{name}"));
        }
    }

    #[test]
    fn what_flux_installs_is_no_hand_edit() {
        assert_eq!(Classes::default().of_write("flux", true), Class::Unknown);
    }
}

//! What a field manager's name suggests about who it is. The name is the client's own claim.

use serde::Deserialize;

use crate::deployers::{self, apply_set, kubectl};
use crate::pattern::Pattern;

/// Consoles and plain HTTP clients. A client that gives no name is recorded by the start of its User-Agent.
const PEOPLE: [&str; 5] = ["Mozilla", "argocd-server", "curl", "dashboard", "k9s"];

const CONTROL_PLANE: [&str; 8] = [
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
    pub(crate) fn of(&self, manager: &str) -> Class {
        let lists = [
            (&self.people, Class::Person),
            (&self.controllers, Class::Controller),
            (&self.deployers, Class::Deployer),
        ];
        let configured =
            lists.into_iter().find(|(patterns, _)| patterns.iter().any(|pattern| pattern.matches(manager)));
        configured.map_or_else(|| classify(manager), |(_, class)| class)
    }
}

fn classify(manager: &str) -> Class {
    match manager {
        _ if kubectl::is_kubectl(manager) || PEOPLE.contains(&manager) => Class::Person,
        _ if deployers::by_field_manager(manager).is_some() => Class::Deployer,
        _ if CONTROL_PLANE.contains(&manager) || manager == apply_set::HANDOVER_MANAGER => Class::Controller,
        "before-first-apply" | "ancient-changes" => Class::Collective,
        _ if manager.starts_with("velero") => Class::Collective,
        _ => Class::Unknown,
    }
}

/// Whether an unknown field manager calls itself a controller.
pub(crate) fn sounds_like_a_controller(manager: &str) -> bool {
    ["controller", "operator", "cainjector"].iter().any(|word| manager.contains(word))
}

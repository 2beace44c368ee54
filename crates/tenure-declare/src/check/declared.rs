//! An index of the input, so that a rule about two objects costs one look-up.

use std::collections::{HashMap, HashSet};

use tenure_core::ObjectRef;
use tenure_core::manifest::{Manifest, Obstacle};
use tenure_core::references::{Offer, ReferenceRule};

use super::object::Object;
use super::shape::decode_text;

const ARGO_SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

#[derive(Default)]
pub(super) struct Declared {
    pub objects: HashSet<ObjectRef>,
    /// The names of Argo CD's AppProjects, without namespaces, as an Application need not be in its project's
    /// namespace.
    pub argo_projects: HashSet<String>,
    /// The names and the addresses of Argo CD's clusters.
    pub argo_clusters: HashSet<String>,
    /// The keys of each ConfigMap and Secret, and the ports of each Service.
    pub offers: HashMap<ObjectRef, Offer>,
    /// The user's own.
    pub reference_rules: Vec<ReferenceRule>,
    /// The autoscaler of each workload that has one, by the workload's kind, namespace and name.
    pub autoscalers: HashMap<[String; 3], ObjectRef>,
}

impl Declared {
    pub fn new(manifests: &[Manifest], default_namespace: &str, rules: &[ReferenceRule]) -> Self {
        let mut declared = Self { reference_rules: rules.to_vec(), ..Self::default() };
        for manifest in manifests {
            let namespace =
                if manifest.namespace.is_empty() { default_namespace } else { &manifest.namespace };
            let id = ObjectRef::new(&manifest.api.group, &manifest.kind, namespace, &manifest.name);
            let add: Option<fn(&mut Self, &Object<'_>)> = match (id.group.as_str(), id.kind.as_str()) {
                ("argoproj.io", "AppProject") => Some(Self::add_project),
                _ if manifest.obstacle == Some(Obstacle::Encrypted) => None,
                ("", "Secret") => Some(Self::add_secret),
                ("", "ConfigMap" | "Service") => Some(Self::add_offer),
                ("autoscaling", "HorizontalPodAutoscaler") | ("keda.sh", "ScaledObject") => {
                    Some(Self::add_autoscaler)
                }
                _ => None,
            };
            if let Some(add) = add
                && let Ok(object) = Object::read(manifest, id.clone())
            {
                add(&mut declared, &object);
            }
            declared.objects.insert(id);
        }
        declared
    }

    fn add_project(&mut self, project: &Object<'_>) {
        self.argo_projects.insert(project.id.name.clone());
    }

    fn add_secret(&mut self, secret: &Object<'_>) {
        self.add_offer(secret);
        if secret.value["metadata"]["labels"][ARGO_SECRET_TYPE] != "cluster" {
            return;
        }
        for key in ["name", "server"] {
            let plain = secret.value["stringData"][key].as_str().map(str::to_owned);
            let value = plain.or_else(|| decode_text(secret.value["data"][key].as_str()?));
            self.argo_clusters.extend(value.map(|text| text.trim().trim_end_matches('/').to_owned()));
        }
    }

    /// One with no data at all is a placeholder, which a controller or a person fills.
    fn add_offer(&mut self, object: &Object<'_>) {
        if ["spec", "data", "binaryData", "stringData"]
            .iter()
            .any(|key| object.get(key).entries().next().is_some())
        {
            self.offers.insert(object.id.clone(), Offer::of(&object.id, &object.value));
        }
    }

    fn add_autoscaler(&mut self, autoscaler: &Object<'_>) {
        let Some(target) = tenure_core::apply::scale_target(&autoscaler.value, &autoscaler.id.namespace)
        else {
            return;
        };
        let key = [target.kind, target.namespace, target.name];
        self.autoscalers.insert(key, autoscaler.id.clone());
    }
}

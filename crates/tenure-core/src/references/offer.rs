//! What an object has for those that refer to it: keys, ports and labels.

use serde_json::Value;

use super::{Reference, template_path};
use crate::{GroupKind, ObjectRef};

#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// Of a ConfigMap or Secret.
    keys: Option<Vec<String>>,
    /// The numbers and the names of a Service's ports. An ExternalName Service forwards any port.
    ports: Option<Vec<Value>>,
    /// Whether a Service also sends traffic to Pods that are not ready.
    pub(crate) takes_unready_pods: bool,
    pub(crate) labels: Value,
    /// The labels in a workload's template. Null for any other object, a Pod too.
    pub(crate) pod_labels: Value,
}

impl Offer {
    pub fn of(id: &ObjectRef, object: &Value) -> Self {
        let (spec, mut offer) = (&object["spec"], Self::default());
        let items = |key: &str| spec[key].as_array().into_iter().flatten();
        match (id.group.as_str(), id.kind.as_str()) {
            ("", "ConfigMap" | "Secret") => {
                let maps = ["data", "binaryData", "stringData"]
                    .into_iter()
                    .filter_map(|key| object[key].as_object());
                offer.keys = Some(maps.flat_map(|map| map.keys().cloned()).collect());
            }
            ("", "Service") if spec["type"] != "ExternalName" => {
                offer.takes_unready_pods = spec["publishNotReadyAddresses"] == true;
                offer.ports = Some(
                    items("ports").flat_map(|port| ["port", "name"].map(|key| port[key].clone())).collect(),
                );
            }
            _ => {}
        }
        offer.labels = object["metadata"]["labels"].clone();
        if let Some(path) = template_path(&id.group, &id.kind).filter(|path| !path.is_empty()) {
            let labels = tenure_yaml::follow(object, &path)["metadata"]["labels"].as_object();
            offer.pod_labels = labels.cloned().unwrap_or_default().into();
        }
        offer
    }

    /// Whether it has every key, port and Pod label that an `earlier` offer had.
    pub(crate) fn covers(&self, earlier: &Self) -> bool {
        fn has_all<T: PartialEq>(now: &Option<Vec<T>>, earlier: &Option<Vec<T>>) -> bool {
            now.iter().all(|now| earlier.iter().flatten().all(|it| now.contains(it)))
        }
        let mut labels = earlier.pod_labels.as_object().into_iter().flatten();
        has_all(&self.keys, &earlier.keys)
            && has_all(&self.ports, &earlier.ports)
            && labels.all(|(key, value)| self.pod_labels[key] == *value)
    }

    pub(crate) fn has_no_keys(&self) -> bool {
        self.keys.as_ref().is_some_and(Vec::is_empty)
    }

    /// The first key that the reference needs in vain.
    pub fn lacking_key<'r>(&self, reference: &'r Reference) -> Option<&'r str> {
        let keys = self.keys.as_ref()?;
        reference.keys.iter().find(|key| !keys.contains(key)).map(String::as_str)
    }

    pub fn lacking_port<'r>(&self, reference: &'r Reference) -> Option<&'r Value> {
        reference.port.as_ref().filter(|port| self.ports.as_ref().is_some_and(|ports| !ports.contains(port)))
    }

    /// What the reference needs in vain, as a phrase such as `has no port 80`.
    pub(crate) fn lack(&self, reference: &Reference) -> Option<String> {
        let Some(key) = self.lacking_key(reference) else {
            return self.lacking_port(reference).map(|port| format!("has no port {port}"));
        };
        let near = crate::naming::nearest(key, self.keys.iter().flatten().map(String::as_str));
        Some(format!(
            "has no key {key}{}",
            near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default()
        ))
    }

    /// The labels by which a selector of this kind finds the object. A workload stands for its Pods.
    pub(crate) fn labels_as(&self, id: &ObjectRef, selected: &GroupKind) -> Option<&Value> {
        match id.is(&selected.group, &selected.kind) {
            true => Some(&self.labels),
            false => (selected.is("", "Pod") && self.pod_labels.is_object()).then_some(&self.pod_labels),
        }
    }
}

//! What differs between any two places, and so says nothing about them.

use serde_json::Value;

use crate::drift::attribute::field_managers;
use crate::drift::{Actor, Classes};
use crate::metadata::Metadata;
use crate::path::{self, Step};
use crate::{GroupKind, ObjectRef, deployers};

/// How to read the objects of a kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Listing {
    Whole,
    /// Most are generated, so only those whose metadata says otherwise are read whole.
    MetadataFirst,
    /// They record the state of machines and controllers.
    LeftOut,
}

pub fn listing(kind: &GroupKind) -> Listing {
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "Node")
        | ("apps", "ControllerRevision")
        | ("certificates.k8s.io", "CertificateSigningRequest")
        | ("coordination.k8s.io", _)
        | ("networking.k8s.io", "IPAddress" | "ServiceCIDR")
        | ("resource.k8s.io", "ResourceSlice")
        | ("storage.k8s.io", "CSINode" | "CSIStorageCapacity" | "VolumeAttachment") => Listing::LeftOut,
        ("", "Endpoints" | "Pod") | ("apps", "ReplicaSet") | ("batch", "Job") | ("discovery.k8s.io", _) => {
            Listing::MetadataFirst
        }
        _ => Listing::Whole,
    }
}

/// Annotations by which a program shows that it made the object.
const MADE_BY_A_PROGRAM: [&str; 4] = [
    "applyset.kubernetes.io/tooling",
    "cert-manager.io/certificate-name",
    "kubernetes.io/service-account.uid",
    "pv.kubernetes.io/provisioned-by",
];

/// Whether a controller made the object, or it is a hook or a deployer's record.
pub fn is_generated(id: &ObjectRef, metadata: &Metadata<'_>, classes: &Classes) -> bool {
    let is_all_by_controllers = || {
        let writes = metadata.writes();
        let mut writers = writes.iter().filter(|it| it.subresource.is_empty()).peekable();
        writers.peek().is_some()
            && writers.all(|it| field_managers::actor_of(&it.manager, classes) == Actor::Controller)
    };
    metadata.has_controller()
        || metadata.has_generated_name()
        || deployers::helm::is_record(id)
        || deployers::is_hook(|key| metadata.has_annotation(key))
        || MADE_BY_A_PROGRAM.iter().any(|key| metadata.has_annotation(key))
        || id.is("", "ConfigMap") && id.name == "istio-ca-root-cert"
        || is_all_by_controllers()
}

/// Removes the addresses and identities that the cluster has given to the object.
pub(super) fn remove_assigned(id: &ObjectRef, object: &mut Value) {
    let mut remove = |pointer: &str, is_assigned: &dyn Fn(&str, &Value) -> bool| {
        object
            .pointer_mut(pointer)
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(|it| it.retain(|key, value| !is_assigned(key, value)));
    };
    remove("/metadata", &|key, _| key == "ownerReferences");
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "Service") => {
            remove("/spec", &|key, value| key == "clusterIPs" || key == "clusterIP" && value != "None")
        }
        ("", "PersistentVolumeClaim") => remove("/spec", &|key, _| key == "volumeName"),
        ("", "PersistentVolume") => {
            remove("/spec/claimRef", &|key, _| key == "uid" || key == "resourceVersion")
        }
        ("", "Pod") => remove("/spec", &|key, _| key == "nodeName"),
        ("batch", "Job") => {
            for labels in ["/metadata/labels", "/spec/selector/matchLabels", "/spec/template/metadata/labels"]
            {
                remove(labels, &|key, _| key.ends_with("controller-uid") || key.ends_with("job-name"));
            }
        }
        _ => {}
    }
}

/// `is_owned` says whether any field manager owns the value, and `is_by_controllers` whether only controllers do.
pub(super) fn differs_by_nature(path: &[Step<'_>], is_owned: bool, is_by_controllers: bool) -> bool {
    let is_token = |step: &Step<'_>| match step {
        Step::Item(keys) => keys.iter().any(|key| {
            key.value
                .as_str()
                .is_some_and(|it| it.starts_with("kube-api-access-") || it.starts_with("/var/run/secrets/"))
        }),
        _ => false,
    };
    match path {
        [.., Step::Field("caBundle")] => true,
        [.., Step::Field("nodePort" | "healthCheckNodePort")] => !is_owned,
        [Step::Field("metadata" | "secrets"), ..] => is_owned && is_by_controllers,
        _ => !is_owned && path.iter().any(is_token),
    }
}

/// The names of two different namespaces, each of which stands for the other.
pub(super) struct OwnNames<'n>(pub Option<[&'n str; 2]>);

impl OwnNames<'_> {
    /// Whether the two names differ only in that each holds its own namespace.
    pub fn pair(&self, a: &str, b: &str) -> bool {
        self.0.is_some_and(|names| a.contains(names[0]) && is_same_but_for(a, b, names))
    }

    /// Whether the two values differ only in that each names its own namespace. An image's tag is never a namespace.
    pub fn explain(&self, path: &[Step<'_>], values: [Option<&Value>; 2]) -> bool {
        matches!(values, [Some(a), Some(b)] if !path::ends_with(path, &["image"]) && self.are_alike(a, b))
    }

    fn are_alike(&self, a: &Value, b: &Value) -> bool {
        match (a, b) {
            (Value::String(a), Value::String(b)) => {
                self.0.is_some_and(|names| is_same_but_for(a, b, names)) || a == b
            }
            (Value::Array(a), Value::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.are_alike(a, b))
            }
            (Value::Object(a), Value::Object(b)) => {
                a.keys().eq(b.keys())
                    && a.iter().all(|(key, a)| *a == b[key] || key != "image" && self.are_alike(a, &b[key]))
            }
            _ => a == b,
        }
    }
}

/// Whether the texts are the same, except where A has one name as a whole word and B has the other.
fn is_same_but_for(mut a: &str, mut b: &str, [on_a, on_b]: [&str; 2]) -> bool {
    let ends_word = |rest: &&str| !rest.starts_with(char::is_alphanumeric);
    let mut starts_word = true;
    loop {
        let rests = a.strip_prefix(on_a).filter(ends_word).zip(b.strip_prefix(on_b).filter(ends_word));
        if let Some(rests) = rests.filter(|_| starts_word) {
            (a, b) = rests;
        }
        let (mut rest_a, mut rest_b) = (a.chars(), b.chars());
        match (rest_a.next(), rest_b.next()) {
            (Some(one), Some(other)) if one == other => starts_word = !one.is_alphanumeric(),
            ends => return ends == (None, None),
        }
        (a, b) = (rest_a.as_str(), rest_b.as_str());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_each_sides_own_namespace_as_a_whole_word_is_excused() {
        let is_same = |a, b| is_same_but_for(a, b, ["shop", "shop-test"]);
        assert!(is_same("db.shop.svc:5432 shopping", "db.shop-test.svc:5432 shopping"));
        assert!(is_same("shop, db.shop", "shop, db.shop-test"));
        assert!(!is_same("db.shop-test", "db.shop"));
        assert!(!is_same("workshop", "workshop-test"));
        assert!(!is_same("db.shop:1", "db.shop-test:2"));
    }
}

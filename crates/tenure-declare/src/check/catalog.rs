//! Finds the schema and scope of each declared kind, in a CRD in the input or else in the cluster.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;
use tenure_core::discovery::Discovery;
use tenure_core::manifest::Manifest;
use tenure_core::naming::nearest;
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, GroupKind, Lookup, ObjectRef, Reason};
use tenure_yaml::Step;

use super::object::{Flag, Object};
use super::{Cluster, shape};

pub(super) const UNKNOWN_KIND: &str = "unknown-kind";

/// The built-in kinds that have no namespace. Used only to name objects when there is no cluster to ask.
const CLUSTER_SCOPED: &str = "APIService CSIDriver ClusterRole ClusterRoleBinding CustomResourceDefinition \
    FlowSchema IngressClass MutatingWebhookConfiguration Namespace Node PersistentVolume PriorityClass \
    PriorityLevelConfiguration RuntimeClass StorageClass ValidatingAdmissionPolicy \
    ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";

pub(super) struct Catalog<'c> {
    discovery: Option<&'c Discovery>,
    /// The `spec` of each CRD in the input.
    crds: HashMap<GroupKind, Value>,
    kinds: HashMap<(&'c ApiVersion, &'c str), KindSchema>,
}

enum KindSchema {
    Found(Arc<Schemas>),
    NotServed {
        key: &'static str,
        message: String,
        hint: String,
    },
    Unavailable(Gap),
    /// The kind is not checked, for this reason. That is not a gap, since no read failed.
    LeftOut(&'static str),
}

impl<'c> Catalog<'c> {
    pub fn new(manifests: &[&'c Manifest], cluster: Option<Cluster<'c>>) -> Self {
        let crds: HashMap<_, _> = specs(manifests, "apiextensions.k8s.io", "CustomResourceDefinition")
            .map(|spec| (GroupKind::new(text(&spec["group"]), text(&spec["names"]["kind"])), spec))
            .collect();
        let aggregated: HashSet<_> = specs(manifests, "apiregistration.k8s.io", "APIService")
            .map(|spec| ApiVersion::new(text(&spec["group"]), text(&spec["version"])))
            .collect();
        let mut used: HashMap<&ApiVersion, HashSet<&str>> = HashMap::new();
        for manifest in manifests {
            used.entry(&manifest.api).or_default().insert(&manifest.kind);
        }
        let of_api = |(api, kinds): (&'c ApiVersion, HashSet<&'c str>)| {
            let mut fetched = None;
            let mut know = |kind| match (crds.get(&GroupKind::new(&api.group, kind)), cluster) {
                (Some(crd), _) => from_crd(crd, api, kind),
                (None, None) => KindSchema::LeftOut("there is no cluster or snapshot to give their schemas"),
                (None, Some(cluster)) => match cluster.discovery.exact(api, kind) {
                    Lookup::Present(_) => {
                        from_cluster(fetched.get_or_insert_with(|| (cluster.schemas)(api)), api, kind)
                    }
                    Lookup::Unavailable(gap) => KindSchema::Unavailable(gap),
                    Lookup::Absent if aggregated.contains(api) => {
                        KindSchema::LeftOut("their APIService is not installed yet")
                    }
                    Lookup::Absent => not_served(cluster.discovery, &crds, api, kind),
                },
            };
            kinds.into_iter().map(|kind| ((api, kind), know(kind))).collect::<Vec<_>>()
        };
        let kinds = used.into_par_iter().flat_map_iter(of_api).collect();
        Self { discovery: cluster.map(|cluster| cluster.discovery), crds, kinds }
    }

    pub fn identify(&self, manifest: &Manifest, default_namespace: &str) -> ObjectRef {
        let kind = GroupKind::new(&manifest.api.group, &manifest.kind);
        let by_crd = self.crds.get(&kind).map(|crd| crd["scope"] != "Cluster");
        let namespaced = by_crd
            .or_else(|| Some(self.discovery?.preferred(&kind).present()?.namespaced))
            .unwrap_or_else(|| !CLUSTER_SCOPED.split(' ').any(|known| known == kind.kind));
        let namespace = match manifest.namespace.as_str() {
            _ if !namespaced => "",
            "" => default_namespace,
            written => written,
        };
        ObjectRef::new(kind.group, kind.kind, namespace, &manifest.name)
    }

    pub fn check<'m>(&self, object: &Object<'m>) -> Vec<Flag<'m>> {
        let Manifest { api, kind, .. } = object.manifest;
        match self.kinds.get(&(api, kind.as_str())) {
            Some(KindSchema::Found(schemas)) => {
                schemas.kind(kind).map(|root| shape::check(object, root)).unwrap_or_default()
            }
            Some(KindSchema::NotServed { key, message, hint }) => {
                vec![object.error(UNKNOWN_KIND, &[Step::Key(key)], message.clone(), hint.clone())]
            }
            Some(KindSchema::Unavailable(_) | KindSchema::LeftOut(_)) | None => Vec::new(),
        }
    }

    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.kinds.values().filter_map(|known| match known {
            KindSchema::Unavailable(gap) => Some(gap.clone()),
            _ => None,
        })
    }

    pub fn left_out(&self, manifests: &[&Manifest]) -> Vec<String> {
        let reason = |manifest: &&Manifest| match self.kinds.get(&(&manifest.api, manifest.kind.as_str())) {
            Some(KindSchema::LeftOut(reason)) => Some(*reason),
            _ => None,
        };
        let reasons: Vec<&str> = manifests.iter().filter_map(reason).collect();
        let in_words = |reason: &&str| {
            let count = reasons.iter().filter(|other| *other == reason).count();
            let objects = if count == 1 { "object" } else { "objects" };
            format!("the fields and types of {count} {objects}, as {reason}")
        };
        reasons.iter().collect::<BTreeSet<_>>().into_iter().map(in_words).collect()
    }
}

fn specs(manifests: &[&Manifest], group: &str, kind: &str) -> impl Iterator<Item = Value> {
    let is_wanted = move |manifest: &&&Manifest| {
        manifest.kind == kind && manifest.api.group == group && manifest.api.version == "v1"
    };
    manifests.iter().filter(is_wanted).filter_map(|manifest| {
        Some(serde_json::from_str::<Value>(manifest.json.get()).ok()?.get_mut("spec")?.take())
    })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn from_crd(crd: &Value, api: &ApiVersion, kind: &str) -> KindSchema {
    let served = || crd["versions"].as_array().into_iter().flatten().filter(|it| it["served"] != false);
    let Some(version) = served().find(|version| version["name"] == api.version) else {
        let names: Vec<&str> = served().map(|version| text(&version["name"])).collect();
        return KindSchema::NotServed {
            key: "apiVersion",
            message: format!("the CRD in the input does not serve {kind} in {api}"),
            hint: format!("use a version that it serves: {}", names.join(", ")),
        };
    };
    let schema = &version["schema"]["openAPIV3Schema"];
    match Schemas::of_custom_resource(kind, schema) {
        Ok(schemas) if schema.is_object() && crd["preserveUnknownFields"] != true => {
            KindSchema::Found(Arc::new(schemas))
        }
        _ => KindSchema::LeftOut("their CRD has no usable schema"),
    }
}

fn from_cluster(fetched: &Result<Arc<Schemas>, Gap>, api: &ApiVersion, kind: &str) -> KindSchema {
    match fetched {
        Ok(schemas) if schemas.kind(kind).is_some() => KindSchema::Found(Arc::clone(schemas)),
        Ok(_) => {
            let detail = format!("the cluster publishes no schema for {kind} in {api}");
            KindSchema::Unavailable(Gap::new(
                &GroupKind::new(&api.group, kind),
                "",
                Reason::KindUnknown,
                detail,
            ))
        }
        Err(gap) => KindSchema::Unavailable(gap.clone()),
    }
}

fn not_served(
    discovery: &Discovery,
    crds: &HashMap<GroupKind, Value>,
    api: &ApiVersion,
    kind: &str,
) -> KindSchema {
    let resources = || discovery.resources.iter();
    // Kinds have moved between built-in groups, but two vendors' kinds of one name are unrelated.
    let moved = || resources().find(|it| it.kind == kind && it.is_built_in() && !api.group.contains('.'));
    let elsewhere = discovery.preferred(&GroupKind::new(&api.group, kind)).present().or_else(moved);
    let served = resources().filter(|it| it.api.group == api.group).map(|it| it.kind.as_str());
    let defined = crds.keys().filter(|it| it.group == api.group).map(|it| it.kind.as_str());
    let (key, hint) = match (elsewhere, nearest(kind, served.chain(defined).collect::<BTreeSet<_>>())) {
        (Some(resource), _) => ("apiVersion", format!("it serves {kind} in {}", resource.api)),
        (None, Some(near)) => ("kind", format!("did you mean `{near}`?")),
        (None, None) => ("kind", "install its CRD first, or add the CRD to the input".to_owned()),
    };
    KindSchema::NotServed { key, message: format!("the cluster does not serve {kind} in {api}"), hint }
}

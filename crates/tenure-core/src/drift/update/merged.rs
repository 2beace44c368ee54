//! The object that a deployer's write would leave.

use serde_json::{Value, json};

use super::deployer::Chosen;
use crate::ObjectRef;
use crate::deployers::kubectl::{self, LAST_APPLIED};
use crate::deployers::{self, Applying, Method, TakesOver};
use crate::drift::compare::Sides;
use crate::managed_fields::Entry;
use crate::metadata::Metadata;
use crate::patch;
use crate::path::Step;
use crate::schema::{Type, is_zero};
use crate::secrets::fold_string_data;
use crate::updates::level::items;
use crate::updates::merge::{Merge, Owners, changes_since};

pub(super) struct Merged {
    pub applying: Applying,
    pub merge: Merge,
    /// Normalized, as both sides of a comparison are.
    pub object: Value,
    /// The live object, less what the deployer drops.
    pub remainder: Value,
    /// What the deployer sent last time, where that is on record.
    pub previous: Option<Value>,
    /// The keys of a Secret that are sent as `stringData`.
    pub plain_keys: Vec<String>,
}

impl Merged {
    /// `manifest` is the declared side as it was written.
    pub fn new(
        whole: Sides<'_>,
        root: Type<'_>,
        chosen: &Chosen,
        manifest: &Value,
        metadata: &Metadata<'_>,
    ) -> serde_json::Result<Self> {
        let (method, mut declared) = (&chosen.applying.method, whole.declared.clone());
        // Deployers put their own marks into these maps, so a null there never reaches the server.
        if let Some(metadata) = declared.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.retain(|_, value| !value.is_null());
        }
        let mut previous = match method {
            Method::ClientSide => {
                metadata.annotation(LAST_APPLIED).and_then(|text| serde_json::from_str(&text).ok())
            }
            _ => chosen.recorded.clone(),
        };
        let merge = if matches!(method, Method::ServerSide { .. }) {
            Merge::ServerSide
        } else {
            Merge::client_side(root)
        };
        let mut remainder = whole.live.clone();
        match (method, &previous) {
            (Method::Replace, _) => remainder = json!({"metadata": {}}),
            (Method::ServerSide { .. }, _) | (Method::HelmPatch { .. }, None) => {
                let entries: Vec<Entry> = metadata.managed_fields()?;
                let (own, others) = entries.iter().partition(|entry| is_own(method, entry));
                let kept =
                    Owners { own, others }.drop_unsent(whole.live, Some(&declared), root, &mut Vec::new());
                remainder = kept.unwrap_or_default();
            }
            (_, previous) => {
                // A deployer always sends its marks, so only single labels and annotations are dropped.
                let mut sent = declared.clone();
                for map in
                    ["labels", "annotations"].into_iter().filter(|map| declared["metadata"][map].is_null())
                {
                    patch::set(&mut sent, &[Step::Field("metadata"), Step::Field(map)], Some(&json!({})));
                }
                merge.drop_unsent(&mut remainder, previous.as_ref().unwrap_or(&Value::Null), &sent, root);
            }
        }
        if let (Method::HelmPatch { is_three_way: false }, Merge::Json, Some(previous)) =
            (method, merge, &previous)
        {
            declared = changes_since(previous, &declared);
        }
        let mut object = remainder.clone();
        merge.overlay(&mut object, &declared, root);
        keep_what_the_server_keeps(whole.object, &mut object, whole.live);

        let is_secret = whole.object.is("", "Secret");
        previous.iter_mut().filter(|_| is_secret).for_each(fold_string_data);
        let plain =
            manifest["stringData"].as_object().filter(|_| is_secret && !chosen.applying.folds_string_data());
        let plain_keys = plain.into_iter().flat_map(|plain| plain.keys().cloned()).collect();
        Ok(Self { applying: chosen.applying.clone(), merge, object, remainder, previous, plain_keys })
    }
}

/// Whether the deployer can drop, and cannot conflict with, what this entry owns.
pub(super) fn is_own(method: &Method, entry: &Entry) -> bool {
    let is_taken_over = |takes_over| match takes_over {
        TakesOver::Nobody => false,
        TakesOver::ClientSideApply => entry.manager == kubectl::CLIENT_SIDE_APPLY,
        TakesOver::Kubectl => kubectl::is_kubectl(&entry.manager) || entry.manager == "before-first-apply",
    };
    entry.subresource.is_empty()
        && match method {
            Method::ServerSide { manager, takes_over, .. } => {
                entry.manager == *manager && entry.is_apply() || is_taken_over(*takes_over)
            }
            // With no record, what Helm owns is the best guess of what it sent.
            _ => deployers::by_field_manager(&entry.manager).is_some_and(|it| it.facts().runs_helm),
        }
}

/// Some values outlive a write that leaves them out, or that changes them.
fn keep_what_the_server_keeps(id: &ObjectRef, object: &mut Value, live: &Value) {
    let mut keep =
        |fields: &[&str]| patch::copy(object, live, &Vec::from_iter(fields.iter().map(|it| Step::Field(it))));
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "Namespace") | ("certificates.k8s.io", "CertificateSigningRequest") => keep(&["spec"]),
        ("", "Service") => {
            object.get_mut("spec").into_iter().for_each(|spec| keep_allocated(spec, &live["spec"]))
        }
        _ => {}
    }
    // The server fills `serviceAccountName` in from its deprecated alias.
    for pointer in ["/spec", "/template/spec", "/spec/template/spec", "/spec/jobTemplate/spec/template/spec"]
    {
        let spec = object
            .pointer_mut(pointer)
            .filter(|spec| spec["serviceAccount"].is_string() && crate::discovery::is_built_in(&id.group));
        if let Some(spec) = spec.filter(|spec| spec["serviceAccountName"].as_str().is_none_or(str::is_empty))
        {
            spec["serviceAccountName"] = spec["serviceAccount"].clone();
        }
    }
}

/// A Service keeps its address and its node ports for as long as its type has a use for them.
fn keep_allocated(spec: &mut Value, live: &Value) {
    let keep = |new: &mut Value, old: &Value, field| {
        if new[field].is_null() || is_zero(&new[field]) {
            patch::copy(new, old, &[Step::Field(field)]);
        }
    };
    if spec["type"] != "ExternalName" {
        ["clusterIP", "clusterIPs", "ipFamilyPolicy"].into_iter().for_each(|field| keep(spec, live, field));
    }
    if spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local" {
        keep(spec, live, "healthCheckNodePort");
    }
    let has_node_ports = spec["type"] == "LoadBalancer" || spec["type"] == "NodePort";
    for port in
        spec.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten().filter(|_| has_node_ports)
    {
        let namesake = items(&live["ports"]).find(|old| old["name"] == port["name"]);
        namesake.into_iter().for_each(|old| keep(port, old, "nodePort"));
    }
}

//! Renders Flux's Kustomizations and HelmReleases.

mod artifact_generator;
pub(crate) mod envsubst;
pub(crate) mod helm_release;
pub(crate) mod kustomization;
mod source;
pub(crate) mod source_ignore;

use serde_json::Value;
use tenure_core::ObjectRef;
use tenure_core::manifest::Manifest;

pub use self::artifact_generator::{artifacts_of, generator_kind};
pub(crate) use self::source_ignore::glob;
use crate::pass::Pass;
use crate::yaml::{self, entries, entry, given, items, text};
use crate::{Result, failed};

/// The API group of Flux's sources.
pub(crate) const SOURCES: &str = "source.toolkit.fluxcd.io";
/// How a value begins that SOPS has encrypted.
pub(crate) const CIPHERTEXT: &str = "ENC[AES256_GCM,";

/// The source that a reference names. It is in `namespace` unless it says otherwise.
fn source_ref(reference: &Value, namespace: &str) -> ObjectRef {
    let namespace = given(&reference["namespace"]).unwrap_or(namespace);
    ObjectRef::new(SOURCES, text(&reference["kind"]), namespace, text(&reference["name"]))
}

/// The ConfigMap or Secret that an item of `substituteFrom` or `valuesFrom` names.
fn data_ref(reference: &Value, namespace: &str) -> Result<ObjectRef> {
    match (text(&reference["kind"]), text(&reference["name"])) {
        (kind @ ("ConfigMap" | "Secret"), name) => Ok(ObjectRef::new("", kind, namespace, name)),
        (kind, _) => Err(failed(format!("it takes values from a {kind}, which Flux cannot"))),
    }
}

/// Unlike kustomize's common labels, these go only on each object's own metadata.
fn add_common_metadata(manifests: &mut [Manifest], common: &Value) {
    for manifest in manifests.iter_mut().filter(|_| common.is_object()) {
        let mut object = yaml::value_of(manifest);
        for map in ["labels", "annotations"] {
            for (key, value) in entries(&common[map]) {
                *entry(entry(entry(&mut object, "metadata"), map), key) = value.clone();
            }
        }
        if let Ok(json) = serde_json::value::to_raw_value(&object) {
            manifest.json = json;
        }
    }
}

/// Reads the Secrets from which a manager takes variables or values, and nothing else.
pub(crate) fn read_secrets(pass: &mut Pass<'_>, spec: &Value) -> Result<()> {
    let is_secret = |reference: &&Value| reference["kind"] == "Secret";
    for reference in items(&spec["postBuild"]["substituteFrom"]).filter(is_secret) {
        kustomization::variables_from(pass, reference)?;
    }
    for reference in items(&spec["valuesFrom"]).filter(is_secret) {
        helm_release::value_from(pass, reference)?;
    }
    Ok(())
}

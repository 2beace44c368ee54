//! One lab for the tests that need more kinds than a stock cluster serves.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;
use tenure_lab::{Lab, Options, Session};

const KEDA: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scaledobjects.keda.sh}
spec:
  group: keda.sh
  scope: Namespaced
  names: {kind: ScaledObject, plural: scaledobjects}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
";

/// A namespace of a bare lab that has MutatingAdmissionPolicies and the kinds of Flux, Argo CD and KEDA.
pub fn extended_namespace() -> Session<'static> {
    static EXTENDED: LazyLock<Lab> = LazyLock::new(|| {
        let documents = serde_yaml_ng::Deserializer::from_str(include_str!("../ownership/managers.yaml"));
        let documents = documents.chain(serde_yaml_ng::Deserializer::from_str(KEDA));
        let definitions: Vec<_> = documents.map(|document| Value::deserialize(document).unwrap()).collect();
        Lab::private_serving(Options { bare: true, previews: true }, &definitions)
    });
    EXTENDED.namespace("extended")
}

//! The manifests in `fixtures/`, and copies of them on a server.
//!
//! In a fixture `$N` is a number that no other copy has, `$IP` is such an address, and `$NS` is the namespace.

use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{env, fs};

use serde::Deserialize;
use serde_json::{Value, json};
use tenure_lab::{Api, Kind, Lab, in_parallel};

pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    ClientSide,
    ServerSide,
    Create,
}

impl Way {
    pub const ALL: [Self; 3] = [Self::ClientSide, Self::ServerSide, Self::Create];

    pub fn kubectl(self) -> &'static str {
        match self {
            Self::ClientSide => "apply",
            Self::ServerSide => "apply --server-side",
            Self::Create => "create",
        }
    }
}

pub struct Fixture {
    pub title: String,
    pub kind: Kind,
    /// Its own, so that one fixture's quota or limits never meet another's Pod.
    namespace: String,
    template: String,
}

/// A fixture under a name of its own, on the server.
pub struct Specimen {
    pub way: Way,
    pub path: String,
    pub declared: Value,
    pub live: Value,
}

impl Fixture {
    pub fn all(lab: &Lab) -> Vec<Self> {
        let kinds = Kind::served_built_in(lab.api());
        let title = |template: &Value| format!("{} {}", kind_of(template), name_of(template));
        let wanted = env::var("TENURE_FIXTURE").unwrap_or_default();
        let served = |template: Value| {
            let is_its =
                |kind: &&Kind| template["apiVersion"] == kind.api_version && template["kind"] == kind.name;
            // An older server lacks some kinds.
            Some((kinds.iter().find(is_its)?, template))
        };
        let templates = templates().into_iter().filter(|template| title(template).contains(&wanted));
        in_parallel(&Vec::from_iter(templates.filter_map(served)), |(kind, template)| Self {
            title: title(template),
            kind: Kind::clone(kind),
            namespace: lab.namespace("oracle").namespace,
            template: template.to_string(),
        })
    }

    /// The manifest of a new copy.
    pub fn declare(&self) -> Value {
        static COPIES: AtomicU32 = AtomicU32::new(10);
        // In tens, so that an edit to the last digit never gives another copy's number.
        let number = COPIES.fetch_add(10, Ordering::Relaxed);
        let address = Ipv4Addr::from_bits(Ipv4Addr::new(10, 99, 0, 0).to_bits() + number / 10);
        let text = self.template.replace("$NS", &self.namespace).replace("$IP", &address.to_string());
        let mut manifest: Value = serde_json::from_str(&text.replace("$N", &number.to_string())).unwrap();
        if self.kind.namespaced {
            manifest["metadata"]["namespace"] = json!(self.namespace);
        }
        manifest
    }

    /// Makes a new copy with the request that kubectl would send.
    pub fn install(&self, api: &Api, way: Way) -> Specimen {
        let declared = self.declare();
        let collection = self.kind.collection(&self.namespace);
        let path = format!("{collection}/{}", name_of(&declared));
        let reply = match way {
            Way::ServerSide => api.apply(&format!("{path}?fieldManager=kubectl"), &declared),
            Way::Create => api.create(&format!("{collection}?fieldManager=kubectl-create"), &declared),
            Way::ClientSide => {
                let mut annotated = declared.clone();
                annotated["metadata"]["annotations"][LAST_APPLIED] = json!(declared.to_string());
                api.create(&format!("{collection}?fieldManager=kubectl-client-side-apply"), &annotated)
            }
        };
        let live = reply.unwrap_or_else(|refusal| panic!("{} [{way:?}]: {refusal:?}", self.title));
        Specimen { way, path, declared, live }
    }
}

pub fn templates() -> Vec<Value> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cluster/oracle/fixtures");
    let mut templates = Vec::new();
    for file in fs::read_dir(folder).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        templates.extend(
            serde_yaml_ng::Deserializer::from_str(&text).map(|yaml| Value::deserialize(yaml).unwrap()),
        );
    }
    templates
}

/// Such as `apps/v1 Deployment`.
pub fn kind_of(object: &Value) -> String {
    format!("{} {}", object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap())
}

pub fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// One file that declares all the objects. Not a `List`, which kubectl would not have the server validate.
pub fn stream<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    objects.into_iter().map(|object| format!("{object}\n")).collect()
}

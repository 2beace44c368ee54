//! A git checkout in the session's folder, with the objects by which Flux and Argo CD deploy it.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};
use tenure_lab::{Lab, Options, Session};

use crate::cli::Run;
use crate::findings::{items, label, words};
use crate::gitops::staging::{application, apply_as_argo, apply_as_flux, flux_status};
pub use crate::gitops::staging::{config_map, deployment, stream};

/// Stand-ins for the kinds of Flux and Argo CD.
pub fn definitions() -> Vec<Value> {
    let source = |group: &str, version: &str, kind: &str, plural: &str| {
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
            },
        })
    };
    let mut definitions = documents(include_str!("../ownership/managers.yaml"));
    definitions.push(source("source.toolkit.fluxcd.io", "v1", "GitRepository", "gitrepositories"));
    definitions.push(source(
        "source.extensions.fluxcd.io",
        "v1beta1",
        "ArtifactGenerator",
        "artifactgenerators",
    ));
    definitions
}

pub fn documents(yaml: &str) -> Vec<Value> {
    let documents = serde_yaml_ng::Deserializer::from_str(yaml).map(|it| Value::deserialize(it).unwrap());
    documents.filter(Value::is_object).collect()
}

pub fn url(admin: &Session) -> String {
    format!("https://git.example.invalid/{}", admin.namespace)
}

/// A namespace, and the checkout `repo` with a URL of its own, which the GitRepository `git` names.
pub fn checkout() -> Session<'static> {
    static LAB: LazyLock<Lab> =
        LazyLock::new(|| Lab::private_serving(Options { bare: true, previews: false }, &definitions()));
    checkout_in(&LAB)
}

pub fn checkout_in(lab: &Lab) -> Session<'_> {
    let admin = lab.namespace("repo");
    admin.bash("git init --quiet repo; git -C repo remote add origin git@git.example.invalid:$NS.git");
    admin.create(&git_repository("git", &url(&admin)));
    admin
}

pub fn git_repository(name: &str, url: &str) -> Value {
    json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "metadata": {"name": name}, "spec": {"url": url}})
}

/// Commits everything, and gives the commit's id.
pub fn commit(admin: &Session) -> String {
    let commit = "git -c user.name=test -c user.email=test@example.invalid commit --quiet --allow-empty --message change";
    admin.bash(&format!("cd repo; git add --all; {commit}; git rev-parse HEAD")).trim().to_owned()
}

/// A Kustomization of the folder of its own name. It is not created yet.
pub fn kustomization(admin: &Session, name: &str, mut spec: Value) -> Value {
    let source = json!({"kind": "GitRepository", "name": "git"});
    for (key, value) in
        [("path", json!(name)), ("sourceRef", source), ("targetNamespace", json!(admin.namespace))]
    {
        spec.as_object_mut().unwrap().entry(key).or_insert(value);
    }
    let metadata = json!({"name": name, "namespace": admin.namespace});
    json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": spec})
}

/// Does what kustomize-controller does, with the output of `flux build`. Returns the objects.
pub fn reconcile(admin: &Session, kustomization: &Value) -> Vec<Value> {
    let [name, path] =
        [&kustomization["metadata"]["name"], &kustomization["spec"]["path"]].map(|it| it.as_str().unwrap());
    if !admin.has(kustomization) {
        admin.create(kustomization);
    }
    let revision = format!("main@sha1:{}", commit(admin));
    let objects =
        documents(&admin.bash(&format!("cd repo; flux build kustomization {name} -n $NS --path {path}")));
    apply_as_flux(admin, name, &objects);
    let mut status = flux_status(admin, &objects);
    status["lastAppliedRevision"] = revision.into();
    admin.set_status(kustomization, &status);
    objects
}

/// Creates an Application with these sources, which has synced these objects.
pub fn sync(admin: &Session, name: &str, mut sources: Value, objects: &[Value]) -> Value {
    for source in sources.as_array_mut().unwrap() {
        source.as_object_mut().unwrap().entry("repoURL").or_insert(url(admin).into());
    }
    let destination = json!({"name": "in-cluster", "namespace": admin.namespace});
    let mut application =
        application(admin, name, json!({"sources": sources, "destination": destination}), objects);
    application["status"]["controllerNamespace"] = admin.namespace.clone().into();
    if !objects.is_empty() {
        apply_as_argo(admin, name, objects);
    }
    admin.create(&application)
}

impl Run {
    /// Checks that the report has exactly these objects, all in sync.
    #[track_caller]
    pub fn has_in_sync(self, objects: &[Value]) {
        let mut expected = Vec::from_iter(
            objects.iter().map(|it| words(it, &["kind", "metadata/name"]).replace(' ', "/") + " in-sync"),
        );
        expected.sort();
        assert_eq!(self.exits(0).verdicts(), expected);
    }

    /// A line for each differing field, such as `ConfigMap/conf data.a source`.
    pub fn origins(&self) -> Vec<String> {
        let report = self.json();
        let line = |object, field| format!("{} {}", label(object), words(field, &["path", "origin"]));
        items(&report["objects"])
            .flat_map(|object| items(&object["fields"]).map(move |field| line(object, field)))
            .collect()
    }

    /// Why the manager of that name was not rendered.
    #[track_caller]
    pub fn cause(&self, name: &str) -> String {
        let report = self.json();
        let found = Vec::from_iter(items(&report["objects"]).filter(|it| it["name"] == name));
        assert!(
            matches!(found[..], [it] if it["verdict"] == "unobserved" && it["reason"] == "not-rendered"),
            "{name}: {found:?}"
        );
        words(found[0], &["detail"]).split_once(": ").unwrap().1.to_owned()
    }
}

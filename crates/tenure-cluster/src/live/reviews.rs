//! Asks the API server who a token is, and what a user may do. These requests store nothing.

use std::collections::{BTreeMap, BTreeSet};

use http::Request;
use http::header::{ACCEPT, CONTENT_TYPE};
use kube::client::Body;
use serde::Deserialize;
use serde_json::{Value, json};
use tenure_core::Namespaces;
use tenure_core::discovery::Resource;

use super::Live;
use super::breaker::Topic;
use super::transport::JSON;
use crate::reach::{Reviewer, Rules};

/// An authenticated user.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    uid: String,
    groups: Vec<String>,
    extra: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy)]
pub enum Action<'a> {
    /// Listing a kind in one namespace, or in the whole cluster.
    List(&'a Resource, Namespaces<'a>),
    ListEverything,
    /// Getting a non-resource path, such as `/metrics`.
    Get(&'a str),
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot create {resource}: {cause}")]
pub struct ReviewError {
    resource: &'static str,
    cause: String,
}

impl Live {
    /// `None` if the server does not accept the token.
    pub fn authenticate(&self, token: &str) -> Result<Option<User>, ReviewError> {
        let status = self.review("authentication.k8s.io", "tokenreviews", &json!({"token": token}))?;
        Ok(User::deserialize(&status["user"]).ok().filter(|_| status["authenticated"] == true))
    }

    /// The user as whom this connection is authenticated.
    pub fn own_username(&self) -> Result<String, ReviewError> {
        let status = self.review("authentication.k8s.io", "selfsubjectreviews", &json!({}))?;
        Ok(status["userInfo"]["username"].as_str().unwrap_or_default().into())
    }

    pub fn authorize(&self, user: &User, action: Action<'_>) -> Result<bool, ReviewError> {
        let mut spec =
            json!({"user": user.username, "uid": user.uid, "groups": user.groups, "extra": user.extra});
        let list = |group: &str, resource: &str, namespace: &str| {
            (
                "resourceAttributes",
                json!({"verb": "list", "group": group, "resource": resource, "namespace": namespace}),
            )
        };
        let (key, attributes) = match action {
            Action::List(resource, namespace) => {
                list(&resource.api.group, &resource.plural, namespace.to_api())
            }
            Action::ListEverything => list("*", "*", ""),
            Action::Get(path) => ("nonResourceAttributes", json!({"verb": "get", "path": path})),
        };
        spec[key] = attributes;
        Ok(self.review("authorization.k8s.io", "subjectaccessreviews", &spec)?["allowed"] == true)
    }

    fn review(&self, group: &str, resource: &'static str, spec: &Value) -> Result<Value, ReviewError> {
        let (path, body) = (format!("/apis/{group}/v1/{resource}"), json!({"spec": spec}).to_string());
        let request = || {
            Request::post(&path)
                .header(ACCEPT, JSON)
                .header(CONTENT_TYPE, JSON)
                .body(Body::from(body.clone().into_bytes()))
        };
        let reply = self.transport.send(&Topic { group: group.into(), collection: path.clone() }, &request);
        let reply = reply.map_err(|failure| ReviewError { resource, cause: failure.to_string() })?;
        let mut reply: BTreeMap<String, Value> = serde_json::from_slice(&reply).unwrap_or_default();
        Ok(reply.remove("status").unwrap_or_default())
    }
}

impl Reviewer for Live {
    fn rules(&self, namespace: &str) -> Rules {
        let spec = json!({"namespace": namespace});
        Rules::of_review(
            &self.review("authorization.k8s.io", "selfsubjectrulesreviews", &spec).unwrap_or_default(),
        )
    }

    fn own_namespaces(&self) -> BTreeSet<String> {
        self.context_namespaces.iter().chain([&self.about.namespace]).cloned().collect()
    }
}

//! Asks the API server who a token is, and what a user may do. These requests store nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use http::Request;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use kube::client::Body;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tenure_core::Namespaces;
use tenure_core::discovery::Resource;

use super::Live;
use super::breaker::Topic;
use super::transport::JSON;
use crate::at_once;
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

/// The rules that a caller has in each namespace, where they are complete. They only save asking about what is sure to be refused, and never
/// grant anything.
#[derive(Default)]
pub struct Hints(BTreeMap<String, Arc<Rules>>);

impl Hints {
    /// A right in the whole cluster shows in the rules of every namespace.
    pub fn may_allow_list(&self, resource: &Resource, within: Namespaces<'_>) -> bool {
        let may_allow = |rules: &Arc<Rules>| rules.allow("list", resource);
        match within {
            Namespaces::All => self.0.values().all(may_allow),
            Namespaces::Only(namespace) => self.0.get(namespace).is_none_or(may_allow),
        }
    }
}

impl Live {
    /// Only a user can ask for their own rules, so these reviews are sent with their token.
    pub fn hints(&self, token: &str, namespaces: &BTreeSet<String>) -> Hints {
        let ask = |namespace: &String| {
            let request = Request::post("/apis/authorization.k8s.io/v1/selfsubjectrulesreviews")
                .header(AUTHORIZATION, format!("Bearer {token}"))
                .header(CONTENT_TYPE, JSON)
                .body(Body::from(json!({"spec": {"namespace": namespace}}).to_string().into_bytes()));
            let reply: Value =
                serde_json::from_slice(&self.transport.send_as_is(request.ok()?).ok()?).ok()?;
            Some(Rules::of_review(&reply["status"])).filter(|rules| rules.are_complete)
        };
        let mut others = namespaces.iter();
        let Some((first, rules)) = others.next().and_then(|it| Some((it.clone(), Arc::new(ask(it)?)))) else {
            return Hints::default();
        };
        // Most namespaces have the same rules.
        let distinct = Mutex::new(HashSet::from([rules.clone()]));
        let answers = at_once(&Vec::from_iter(others), |namespace| {
            let (rules, mut distinct) = (Arc::new(ask(namespace)?), distinct.lock());
            distinct.insert(rules.clone());
            Some((String::clone(namespace), distinct.get(&rules)?.clone()))
        });
        Hints(answers.into_iter().flatten().chain([(first, rules)]).collect())
    }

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

//! The request of an AdmissionReview. Its objects stay text until a callback wants them.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::binding::Filterable;
use crate::head::Head;

/// What a request does.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
#[non_exhaustive]
pub enum Operation {
    /// A create, including a server-side apply that creates the object, and an eviction.
    Create,
    /// An update, including a patch or a server-side apply.
    Update,
    /// A delete. When a collection is deleted, each of its objects is reviewed.
    Delete,
    /// `exec`, `attach` and the like. Bindings never match these requests.
    Connect,
}

impl Operation {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

/// Who sent a request, as the API server authenticated them. Under impersonation, the assumed user.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct User {
    /// For a service account, `system:serviceaccount:NAMESPACE:NAME`.
    pub username: String,
    /// Empty with many authenticators.
    pub uid: String,
    /// Every group of the user.
    pub groups: Vec<String>,
    /// Whatever else the authenticator said.
    pub extra: BTreeMap<String, Vec<String>>,
}

/// One request to admit a write. Admitted does not mean stored: the write may still fail, or be reviewed again.
pub struct Request {
    wire: Wire,
    head: OnceLock<Option<Head>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wire {
    uid: String,
    kind: WireKind,
    resource: WireResource,
    operation: Operation,
    sub_resource: Option<String>,
    name: Option<String>,
    namespace: Option<String>,
    #[serde(default)]
    user_info: User,
    object: Option<Box<RawValue>>,
    old_object: Option<Box<RawValue>>,
    dry_run: Option<bool>,
    options: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct WireKind {
    kind: String,
}

#[derive(Deserialize)]
struct WireResource {
    #[serde(default)]
    group: String,
    version: String,
    resource: String,
}

impl Request {
    /// Parses the body of an AdmissionReview. The error never quotes the body, which may hold a Secret.
    pub(crate) fn parse(body: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Envelope {
            api_version: String,
            request: Wire,
        }
        let text = str::from_utf8(body).map_err(|error| format!("the body is not UTF-8: {error}"))?;
        let Envelope { api_version, request } = serde_json::from_str(text).map_err(|error| {
            let at = format!("line {} column {}", error.line(), error.column());
            match error.to_string() {
                words if words.starts_with("missing field") || !error.is_data() => words,
                _ => format!("a value is not what the protocol has there, at {at}"),
            }
        })?;
        let request = Self { wire: request, head: OnceLock::new() };
        if api_version != "admission.k8s.io/v1" {
            Err("apiVersion is not admission.k8s.io/v1".into())
        } else if !request.reviewed_json().starts_with('{') {
            Err("the request holds no object".into())
        } else {
            Ok(request)
        }
    }

    /// The unique id of this review. A retry of the same write gets a new id.
    pub fn uid(&self) -> &str {
        &self.wire.uid
    }

    /// What the request does.
    pub fn operation(&self) -> Operation {
        self.wire.operation
    }

    /// The kind of the object sent: `Scale` for a Deployment's `scale`.
    pub fn kind(&self) -> &str {
        &self.wire.kind.kind
    }

    /// The API group of the resource.
    pub fn group(&self) -> &str {
        &self.wire.resource.group
    }

    /// The API version of the resource, to which the objects have been converted.
    pub fn version(&self) -> &str {
        &self.wire.resource.version
    }

    /// The plural name of the resource.
    pub fn resource(&self) -> &str {
        &self.wire.resource.resource
    }

    /// The subresource that is written, such as `scale`.
    pub fn subresource(&self) -> Option<&str> {
        self.wire.sub_resource.as_deref().filter(|subresource| !subresource.is_empty())
    }

    /// The object's name. Empty in a mutation while the server has yet to generate it.
    pub fn name(&self) -> &str {
        let stated = self.wire.name.as_deref().filter(|name| !name.is_empty());
        // The deletion of a collection names no object in the request.
        stated.or_else(|| self.head().map(|head| head.name.as_str())).unwrap_or_default()
    }

    /// The object's namespace. `None` for a cluster-scoped object, including a Namespace.
    pub fn namespace(&self) -> Option<&str> {
        self.wire
            .namespace
            .as_deref()
            .filter(|namespace| !namespace.is_empty() && !self.is_core("namespaces"))
    }

    /// Who sent it.
    pub fn user(&self) -> &User {
        &self.wire.user_info
    }

    /// Whether this is a dry run. Nothing will be stored then, so a callback must have no side effects.
    pub fn is_dry_run(&self) -> bool {
        self.wire.dry_run.unwrap_or_default()
    }

    /// The object as it arrived, before this module's mutations. `None` on a delete.
    pub fn object_json(&self) -> Option<&str> {
        self.wire.object.as_deref().map(RawValue::get)
    }

    /// The stored object. `None` on a create.
    pub fn old_json(&self) -> Option<&str> {
        self.wire.old_object.as_deref().map(RawValue::get)
    }

    /// The `CreateOptions`, `UpdateOptions` or `DeleteOptions`, which are the client's own claims.
    pub fn options_json(&self) -> Option<&str> {
        self.wire.options.as_deref().map(RawValue::get)
    }

    /// The JSON that filters and callbacks look at: the new object or, on a delete, the old object.
    pub(crate) fn reviewed_json(&self) -> &str {
        if self.operation() == Operation::Delete { self.old_json() } else { self.object_json() }
            .unwrap_or_default()
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.is_core("secrets")
    }

    /// The name that the request states, if any. Unlike [`Request::name`] this never parses the object, so it is
    /// cheap enough for a log line.
    pub(crate) fn stated_name(&self) -> Option<&str> {
        self.wire.name.as_deref()
    }

    fn is_core(&self, plural: &str) -> bool {
        self.group().is_empty() && self.resource() == plural
    }
}

impl Filterable for Request {
    fn filter_namespace(&self) -> &str {
        if self.is_core("namespaces") { self.name() } else { self.namespace().unwrap_or_default() }
    }

    fn head(&self) -> Option<&Head> {
        self.head.get_or_init(|| Head::of(self.reviewed_json())).as_ref()
    }
}

//! The objects that install a module, derived from its bindings.

mod certificates;
mod rbac;
mod webhooks;
mod workload;

use serde_json::{Value, json};
pub use workload::Workload;

use crate::context::Cluster;
use crate::module::Program;
use crate::util::is_dns_label;
use crate::{Error, Module, store};

/// Where the server's certificate comes from.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub enum Certificates {
    /// Made now and printed as a Secret, valid for ten years. The key of its authority is thrown away.
    #[default]
    Generated,
    /// Issued and renewed by cert-manager, which must be installed.
    CertManager,
}

/// How [`Module::manifests`] installs a module.
#[derive(Clone)]
#[must_use]
pub struct Install {
    place: Place,
    pub(crate) namespace: Option<String>,
    pub(crate) certificates: Certificates,
    pub(crate) path_token: Option<String>,
    pub(crate) arguments: Vec<String>,
}

#[derive(Clone)]
enum Place {
    Image(String),
    Url { url: String, authority: Vec<u8> },
}

impl Install {
    /// In the cluster, from an image whose entry point calls [`Module::main`].
    pub fn from_image(image: impl Into<String>) -> Self {
        Self::new(Place::Image(image.into()))
    }

    /// Outside the cluster, at an `https` URL. `authority` is the PEM certificate of the CA that signed the server's
    /// certificate.
    pub fn at_url(url: impl Into<String>, authority: impl Into<Vec<u8>>) -> Self {
        Self::new(Place::Url { url: url.into(), authority: authority.into() })
    }

    fn new(place: Place) -> Self {
        Self {
            place,
            namespace: None,
            certificates: Certificates::default(),
            path_token: None,
            arguments: Vec::new(),
        }
    }

    /// Installs in an existing namespace. By default a Namespace named after the module is printed too. Either way,
    /// the module's webhooks leave its own namespace out.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// The default is [`Certificates::Generated`].
    pub fn certificates(self, certificates: Certificates) -> Self {
        Self { certificates, ..self }
    }

    /// Puts this token in the webhooks' paths, and in a Secret for the Pods.
    pub fn path_token(self, token: impl Into<String>) -> Self {
        Self { path_token: Some(token.into()), ..self }
    }

    /// The arguments of the Pods' entry point.
    pub fn arguments(self, arguments: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { arguments: arguments.into_iter().map(Into::into).collect(), ..self }
    }

    fn check(&self) -> Result<(), &'static str> {
        let is_plain_url = |url: &str| {
            url.parse::<http::Uri>().is_ok() && url.starts_with("https://") && !url.contains(['?', '#', '@'])
        };
        match &self.place {
            _ if !self.namespace.as_deref().is_none_or(is_dns_label) => {
                Err("the namespace is not a valid name")
            }
            // The API server requires each segment of a webhook Service's path to be a valid name.
            _ if !self.path_token.as_deref().is_none_or(|token| {
                token.len() <= 253
                    && token.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
                    && !token.is_empty()
            }) =>
            {
                Err("a path token has 1 to 253 lower-case letters and digits")
            }
            Place::Image(image) if image.is_empty() || image.contains(char::is_whitespace) => {
                Err("the image is not a valid name")
            }
            Place::Url { url, .. } if !is_plain_url(url) => {
                Err("the URL must begin with https:// and have no user, query or fragment")
            }
            _ => Ok(()),
        }
    }
}

impl Module {
    /// Every object that installs this module, in an order that can be applied. The webhooks come last.
    pub fn manifests(&self, install: &Install) -> Result<Vec<Value>, Error> {
        install.check().map_err(|reason| Error::Install(reason.into()))?;
        let program = Program::new(self, Cluster::None)?;
        let namespace = install.namespace.as_deref().unwrap_or(&program.id);
        let image = match &install.place {
            Place::Image(image) => image,
            Place::Url { .. } => "",
        };
        let workload = Workload { name: &program.id, namespace, image, certificates: install.certificates };

        let mut objects = Vec::new();
        objects.extend(install.namespace.is_none().then(|| workload.own_namespace()));
        objects.extend((!program.stores.is_empty()).then(store_definition));
        objects.extend(rbac::objects(&program, &workload));
        let endpoint = match &install.place {
            Place::Url { url, authority } => {
                webhooks::Endpoint::Url(url, certificates::authority(authority)?)
            }
            Place::Image(_) => {
                let (secrets, authority) = workload.certificate()?;
                objects.extend(secrets);
                objects.extend(pods(&program, &workload, install));
                webhooks::Endpoint::Service(authority)
            }
        };
        objects.extend(webhooks::objects(&program, &workload, &endpoint, install.path_token.as_deref())?);
        Ok(objects)
    }
}

fn pods(program: &Program, workload: &Workload, install: &Install) -> Vec<Value> {
    let mut objects = Vec::new();
    let mut variables = vec![
        json!({"name": "POD_NAMESPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}}),
    ];
    if let Some(token) = &install.path_token {
        let name = format!("{}-token", workload.name);
        objects.push(workload.object("v1", "Secret", &name, json!({"stringData": {"token": token}})));
        variables.push(
            json!({"name": "PATH_TOKEN", "valueFrom": {"secretKeyRef": {"name": name, "key": "token"}}}),
        );
    }
    let container = |role: &str| {
        let variables = [&variables[..], &[json!({"name": "ROLE", "value": role})]].concat();
        json!({"args": install.arguments, "env": variables})
    };
    if program.has_admission() || !program.has_leader() {
        objects.extend(workload.replicated("admission", &container("admission"), ["/healthz", "/livez"]));
        objects.push(workload.service("admission"));
    }
    if program.has_leader() {
        objects.extend(workload.replicated("watcher", &container("watcher"), ["/healthz", "/livez"]));
    }
    objects
}

fn store_definition() -> Value {
    let kind = store::kind();
    // As an atomic map, its keys are not repeated in the managed fields.
    let data = json!({"type": "object", "additionalProperties": {"type": "string"}, "x-kubernetes-map-type": "atomic"});
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": {"data": data}}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{}.{}", kind.plural, kind.group)},
        "spec": {
            "group": kind.group,
            "scope": "Namespaced",
            "names": {"kind": kind.kind, "plural": kind.plural},
            "versions": [{"name": kind.version, "served": true, "storage": true, "schema": schema}],
        },
    })
}

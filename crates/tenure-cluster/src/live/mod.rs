//! A running cluster.
//!
//! `target` turns the kubeconfig into a server and a user, and runs nothing. `credentials` may run a plugin or
//! refresh an OIDC token, and `sign_in` decides when. `transport` sends requests, `streams` holds watches open, and the other modules say what to ask
//! and read the replies.

mod breaker;
mod client;
mod connection;
mod credentials;
mod dialer;
mod discovery;
mod environment;
mod exec;
mod failure;
mod identity;
mod kubeconfig;
mod objects;
mod oidc;
mod openapi;
mod pem_data;
mod plugins;
mod retry;
mod reviews;
mod runtime;
mod schema_cache;
mod sign_in;
mod streams;
mod target;
#[cfg(test)]
mod tests;
mod tls;
mod transport;
mod verifier;
mod watches;
mod writes;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde_json::value::RawValue;
use tenure_core::apply::Rejection;
use tenure_core::discovery::{Discovery, Resource};
use tenure_core::schema::Schemas;
use tenure_core::{ApiVersion, Gap, Lookup, ObjectRef};

pub use self::connection::{ConnectError, Connection};
use self::environment::Environment;
pub use self::oidc::wait_for_token_refresh;
use self::openapi::OpenApi;
pub(crate) use self::retry::IfThrottled;
pub use self::reviews::{Action, Hints, ReviewError, User};
use self::schema_cache::SchemaCache;
use self::target::Target;
use self::transport::Transport;
pub(crate) use self::watches::{Event, SHORT_WATCH, WatchError, is_denied_watch, version_of};
use crate::reach::Surveyed;
use crate::threads::overlap;
use crate::{About, ClusterReader, ClusterWriter, Form, List, Page, PageError, Write};

/// A cluster reached over HTTP. It blocks on a runtime of its own, so callers are plain threads.
pub struct Live {
    about: About,
    discovery: Discovery,
    openapi: OpenApi,
    transport: Arc<Transport>,
    /// The namespaces of all contexts for this cluster.
    context_namespaces: BTreeSet<String>,
    surveyed: OnceLock<Surveyed>,
}

impl Live {
    /// Finds the cluster as kubectl does, signs in, and asks what it serves.
    pub fn connect(connection: &Connection) -> Result<Self, ConnectError> {
        Self::connect_in(&Environment::of_process(), connection)
    }

    /// The context and default namespace that a connection would use. This sends no request.
    pub fn place(connection: &Connection) -> Result<(String, String), ConnectError> {
        let target = Target::load(&Environment::of_process(), connection)?;
        Ok((target.context, target.config.default_namespace))
    }

    fn connect_in(environment: &Environment, connection: &Connection) -> Result<Self, ConnectError> {
        let target = Target::load(environment, connection)?;
        let transport = Transport::new(&target, connection).map_err(|failure| target.error(&failure))?;
        let cache = connection.cache_dir.as_ref().map(|folder| SchemaCache::new(folder, &target.server()));
        let (openapi, discovery) =
            overlap(|| OpenApi::new(&transport, cache), || discovery::fetch(&transport));
        let discovery = discovery.map_err(|failure| target.error(&failure))?;
        let about =
            About { context: target.context, namespace: target.config.default_namespace, taken: None };
        Ok(Self {
            about,
            discovery,
            openapi,
            transport: Arc::new(transport),
            context_namespaces: target.context_namespaces,
            surveyed: OnceLock::new(),
        })
    }

    /// A reader on the same connection, with the kinds and schemas that the cluster serves now. `None` if the cluster
    /// does not answer.
    pub(crate) fn rediscovered(&self) -> Option<Self> {
        let (openapi, discovery) =
            overlap(|| self.openapi.refreshed(&self.transport), || discovery::fetch(&self.transport));
        Some(Self {
            about: self.about.clone(),
            discovery: discovery.ok()?,
            openapi: openapi?,
            transport: self.transport.clone(),
            context_namespaces: self.context_namespaces.clone(),
            surveyed: OnceLock::new(),
        })
    }

    /// Whether `older` has the same kinds and schemas, so that answers which rest on it still hold.
    ///
    /// The index of schemas does not change when a right is granted, so this asks for each schema that `older` was denied.
    pub(crate) fn serves_as(&self, older: &Self) -> bool {
        self.discovery == older.discovery
            && self.openapi.adds_nothing_to(&older.openapi)
            && older.openapi.denied().iter().all(|api| self.schemas(api).is_err())
    }

    pub(crate) fn has_denied_schemas(&self) -> bool {
        !self.openapi.denied().is_empty()
    }

    fn surveyed(&self) -> &Surveyed {
        self.surveyed.get_or_init(|| Surveyed::of(self))
    }
}

impl ClusterReader for Live {
    fn about(&self) -> &About {
        &self.about
    }

    fn discovery(&self) -> &Discovery {
        &self.discovery
    }

    fn schemas(&self, api: &ApiVersion) -> Result<Arc<Schemas>, Gap> {
        self.openapi.schemas(&self.transport, &self.discovery, api)
    }

    fn get(&self, resource: &Resource, namespace: &str, name: &str, form: Form) -> Lookup<Box<RawValue>> {
        objects::get(&self.transport, resource, resource.scope(namespace), name, form)
    }

    fn page(&self, list: &List<'_>, resume: Option<&str>) -> Result<Page, PageError> {
        objects::page(&self.transport, list, resume)
    }

    fn all_namespaces(&self) -> Option<BTreeSet<String>> {
        self.surveyed().all.clone()
    }

    fn namespaces_to_try(&self, resource: &Resource) -> BTreeSet<String> {
        self.surveyed().reach.namespaces("list", resource)
    }

    fn version(&self) -> Option<String> {
        let version: serde_json::Value = self.transport.document("", "/version", transport::JSON).ok()?;
        version["gitVersion"].as_str().map(str::to_owned)
    }
}

impl ClusterWriter for Live {
    fn write(
        &self,
        resource: &Resource,
        object: &ObjectRef,
        write: Write<'_>,
    ) -> Result<Box<RawValue>, Rejection> {
        writes::send(&self.transport, resource, object, write)
    }
}

//! The Kubernetes client and the metrics, which every callback can use.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{Event, EventSource, ObjectReference};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::api::{ObjectMeta, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};
use tokio::sync::OnceCell;

use crate::error::describe;
use crate::metrics::Metrics;
use crate::{Error, Failure};

/// How the module connects to its cluster.
#[derive(Clone, Default)]
pub(crate) enum Cluster {
    /// The Pod's service account, unless `KUBECONFIG` is set; else the kubeconfig.
    #[default]
    Ambient,
    File(std::path::PathBuf),
    Client(Client),
    /// No cluster, so that a unit test can never reach the one in the user's kubeconfig.
    None,
}

impl Cluster {
    async fn connect(&self) -> Result<Client, Failure> {
        let options = KubeConfigOptions::default();
        let in_pod =
            std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() && std::env::var_os("KUBECONFIG").is_none();
        let config = match self {
            Self::Client(client) => return Ok(client.clone()),
            Self::None => return Err("this test has none: see Harness::with_client".into()),
            Self::File(file) => {
                Config::from_custom_kubeconfig(Kubeconfig::read_from(file)?, &options).await?
            }
            Self::Ambient if in_pod => Config::incluster()?,
            Self::Ambient => Config::from_kubeconfig(&options).await?,
        };
        Ok(config.try_into()?)
    }
}

/// The Kubernetes client and the metrics of the running module. Cheap to clone.
#[derive(Clone)]
pub struct Context(Arc<Shared>);

struct Shared {
    module: String,
    cluster: Cluster,
    client: OnceCell<Client>,
    metrics: Metrics,
}

impl Context {
    pub(crate) fn new(module: &str, cluster: Cluster, metrics: Metrics) -> Self {
        Self(Arc::new(Shared { module: module.into(), cluster, client: OnceCell::new(), metrics }))
    }

    /// The module's client, made on first use. Declare what you do with it in
    /// [`Capability::needs`](crate::Capability::needs).
    pub async fn client(&self) -> Result<Client, Error> {
        let client = self.0.client.get_or_try_init(|| self.0.cluster.connect()).await;
        client.cloned().map_err(|error| Error::NoCluster(describe(&*error)))
    }

    /// The registry behind `/metrics`.
    pub fn metrics(&self) -> &Metrics {
        &self.0.metrics
    }

    /// Writes an Event of type `Normal` about an object, as from `object.object_ref(&())`. Needs `create` on the
    /// core kind `Event`.
    pub async fn event(&self, about: ObjectReference, reason: &str, message: &str) -> Result<(), Failure> {
        self.write_event("Normal", about, reason, message).await
    }

    /// As [`Context::event`], of type `Warning`.
    pub async fn warning_event(
        &self,
        about: ObjectReference,
        reason: &str,
        message: &str,
    ) -> Result<(), Failure> {
        self.write_event("Warning", about, reason, message).await
    }

    async fn write_event(
        &self,
        sort: &str,
        about: ObjectReference,
        reason: &str,
        message: &str,
    ) -> Result<(), Failure> {
        let events =
            Api::<Event>::namespaced(self.client().await?, about.namespace.as_deref().unwrap_or("default"));
        let now = Time(jiff::Timestamp::now());
        let event = Event {
            metadata: ObjectMeta {
                generate_name: Some(format!("{}-", self.0.module)),
                ..ObjectMeta::default()
            },
            involved_object: about,
            type_: Some(sort.into()),
            reason: Some(reason.into()),
            message: Some(message.into()),
            source: Some(EventSource { component: Some(self.0.module.clone()), host: None }),
            count: Some(1),
            first_timestamp: Some(now.clone()),
            last_timestamp: Some(now),
            ..Event::default()
        };
        events.create(&PostParams::default(), &event).await?;
        Ok(())
    }
}

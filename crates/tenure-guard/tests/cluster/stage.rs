//! Installs a module in a lab, and runs replicas of it with the rights that it asked for.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tenure_guard::k8s_openapi::api::core::v1::ConfigMap;
use tenure_guard::prelude::*;
use tenure_guard::{Install, Options, Role, Running};
pub use tenure_lab::free_address;
use tenure_lab::{Lab, Session, eventually};
use tokio::runtime::Runtime;

use crate::https::Identity;

/// Short enough to wait for, and long enough for a loaded machine to renew.
pub const LEASE: Duration = Duration::from_secs(6);

/// What callbacks have reported.
#[derive(Clone, Default)]
pub struct Heard(Arc<Mutex<Vec<String>>>);

impl Heard {
    pub fn push(&self, line: impl Into<String>) {
        self.0.lock().unwrap().push(line.into());
    }

    pub fn all(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub fn count(&self, line: &str) -> usize {
        self.all().iter().filter(|own| *own == line).count()
    }

    #[track_caller]
    pub fn wait_for(&self, line: &str) {
        eventually(line, || (self.count(line) > 0).then_some(()));
    }
}

pub fn map(name: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"value": value}})
}

/// Such as `Added a=1`.
pub fn line(map: &ConfigMap, phase: Phase) -> String {
    format!("{phase:?} {}={}", map.name_any(), map.data.as_ref().map_or("", |data| &data["value"]))
}

pub struct Stage<'lab> {
    /// `admin`, in the namespace that the module acts on.
    pub admin: Session<'lab>,
    /// `admin`, in the module's own namespace.
    pub home: Session<'lab>,
    /// Unique in the lab.
    pub id: String,
    pub identity: Identity,
    pub address: SocketAddr,
}

impl<'lab> Stage<'lab> {
    pub fn new(lab: &'lab Lab, topic: &str) -> Self {
        let (admin, home) = (lab.namespace(topic), lab.namespace(&format!("{topic}-home")));
        let identity = Identity::new();
        identity.write(home.folder());
        Self { id: admin.namespace.clone(), admin, home, identity, address: free_address() }
    }

    /// Confined to the test's namespace, so that its webhooks leave other tests alone.
    pub fn capability(&self) -> Capability {
        Capability::new("work").in_namespaces([&self.admin.namespace])
    }

    pub fn module(&self, capability: Capability) -> Module {
        Module::new(&self.id).capability(capability).lease_duration(LEASE)
    }

    pub fn install(&self, module: &Module) {
        let install = Install::at_url(format!("https://{}", self.address), self.identity.certificate.clone());
        let objects = module.manifests(&install.namespace(&self.home.namespace)).unwrap();
        self.home
            .write("install.json", json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
        self.home.kubectl("apply --server-side --validate=strict -f install.json");
    }

    pub fn account(&self) -> Session<'lab> {
        self.home.service_account(&self.home.namespace, &self.id)
    }

    pub fn options(&self, kubeconfig: PathBuf) -> Options {
        let file = |name| self.home.folder().join(name);
        Options::new(file("tls.crt"), file("tls.key")).listen(self.address).kubeconfig(kubeconfig)
    }

    /// The replica that the webhooks point at.
    pub fn run(&self, module: Module) -> Replica {
        self.install(&module);
        Replica::start(module, self.options(self.account().kubeconfig()))
    }

    /// A further replica, on a port of its own.
    pub fn replica(&self, module: Module, kubeconfig: PathBuf) -> Replica {
        Replica::start(
            module,
            self.options(kubeconfig).listen("127.0.0.1:0".parse().unwrap()).role(Role::Watcher),
        )
    }
}

/// Dropping it is a crash: nothing is drained, flushed or handed on.
pub struct Replica {
    runtime: Option<Runtime>,
    running: Option<Running>,
}

impl Replica {
    pub fn start(module: Module, options: Options) -> Self {
        let runtime = Runtime::new().unwrap();
        let running = runtime.block_on(module.start(options)).unwrap();
        let replica = Self { runtime: Some(runtime), running: Some(running) };
        replica.wait(replica.running.as_ref().unwrap().ready());
        replica
    }

    pub fn address(&self) -> SocketAddr {
        self.running.as_ref().unwrap().address()
    }

    pub fn wait<T>(&self, future: impl IntoFuture<Output = T>) -> T {
        let bounded = async { tokio::time::timeout(Duration::from_secs(180), future).await };
        self.runtime.as_ref().unwrap().block_on(bounded).expect("an answer in time")
    }

    pub fn stop(mut self) {
        let running = self.running.take().unwrap();
        self.wait(running.stop());
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_timeout(Duration::from_secs(1));
    }
}

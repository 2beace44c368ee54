//! Starts the parts of a module in order, and stops them in reverse.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, join, join_all};
use kube::Client;
use tokio::task::{JoinHandle, JoinSet};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Module, Options, Program, Role};
use crate::isolate::on_own_thread;
use crate::leader::Election;
use crate::server::{Routes, Server};
use crate::store::Syncer;
use crate::{Error, schedule, watch};

/// How long writes to a Store may still take once all else has stopped.
const FLUSH_LIMIT: Duration = Duration::from_secs(5);

/// A module that has started. Dropping this stops it, without waiting.
#[must_use = "dropping it stops the module"]
pub struct Running {
    address: SocketAddr,
    ready: CancellationToken,
    stop: DropGuard,
    task: JoinHandle<()>,
}

impl Running {
    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits until the Stores have loaded and reviews are served.
    pub async fn ready(&self) {
        self.ready.cancelled().await;
    }

    /// Stops gracefully: answers the reviews in flight, lets queued callbacks end, releases the Lease and sends the
    /// last Store writes.
    pub async fn stop(self) {
        drop(self.stop);
        self.task.await.ok();
    }
}

impl Module {
    /// Checks the module and starts it on the current tokio runtime. It connects to a cluster only if it has a Store,
    /// a watch or a schedule, and sets up no logging.
    pub async fn start(self, options: Options) -> Result<Running, Error> {
        let program = Arc::new(Program::new(&self, options.cluster.clone())?);
        let leads = program.has_leader() && options.role != Role::Admission;
        let mut home = None;
        if leads || !program.stores.is_empty() {
            let client = program.context.client().await?;
            let namespace = options.namespace.clone().unwrap_or_else(|| client.default_namespace().into());
            home = Some((client, namespace));
        }
        let (ready, stop) = (CancellationToken::new(), CancellationToken::new());
        let server = Server::bind(&options).await?;
        let address = server.address;
        tracing::info!(module = self.id, %address, role = ?options.role, "listening");
        for capability in &self.capabilities {
            tracing::info!(capability = capability.name, description = capability.description, "loaded");
        }

        let routes = Routes::new(program.clone(), &options, ready.clone());
        let lifecycle = Lifecycle {
            program,
            home,
            leads,
            loading: self.loading,
            ready: ready.clone(),
            stop: stop.clone(),
        };
        let task = tokio::spawn(lifecycle.run(server.serve(routes, stop.clone())));
        Ok(Running { address, ready, stop: stop.drop_guard(), task })
    }
}

struct Lifecycle {
    program: Arc<Program>,
    /// The client, and the namespace of the Stores and the Lease.
    home: Option<(Client, String)>,
    leads: bool,
    loading: Vec<BoxFuture<'static, ()>>,
    ready: CancellationToken,
    stop: CancellationToken,
}

impl Lifecycle {
    async fn run(self, serving: impl Future<Output = ()>) {
        let program = self.program.clone();
        let mut syncers = JoinSet::new();
        if let Some((client, namespace)) = &self.home {
            for (name, store) in &program.stores {
                syncers.spawn(Syncer::new(client, namespace, name, store, &program).run());
            }
        }
        join(serving, self.work()).await;
        let flushed = join_all(program.stores.iter().map(|(_, store)| store.flushed()));
        tokio::time::timeout(FLUSH_LIMIT, flushed).await.ok();
        syncers.shutdown().await;
        program.stores.iter().for_each(|(name, store)| store.close(name));
        tracing::info!("stopped");
    }

    async fn work(self) {
        let Self { program, home, leads, loading, ready, stop } = self;
        let loaded = join(join_all(loading), join_all(program.stores.iter().map(|(_, store)| store.ready())));
        if stop.run_until_cancelled(loaded).await.is_none() {
            return;
        }
        ready.cancel();
        tracing::info!("ready");

        let on_ready = program.on_ready.iter().map(|(label, task)| {
            let (task, context) = (task.clone(), program.context.clone());
            let call = on_own_thread(Duration::MAX, async move || task.run(&context).await);
            async { call.await.unwrap_or_else(|fault| program.context.metrics().count_fault(label, &fault)) }
        });
        let leading = async {
            let Some((client, namespace)) = home.filter(|_| leads) else { return };
            let election = Election::new(&client, &namespace, &program);
            let term = |leadership| {
                let (program, client, stop) = (program.clone(), client.clone(), stop.clone());
                async move {
                    let schedules = schedule::run(&program, &leadership, &stop);
                    join(watch::run(&program, &client, &leadership, &stop), schedules).await;
                }
            };
            election.run(&stop, term).await;
        };
        join(stop.run_until_cancelled(join_all(on_ready)), leading).await;
    }
}

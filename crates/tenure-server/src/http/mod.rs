//! The HTTP server of `tenure serve`.

mod app;
mod openapi;
mod parameters;
mod questions;
mod routes;
mod same_origin;
mod stream;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use app::App;
use axum::Router;
use hyper::server::conn::http1;
use hyper::service::Service as _;
use hyper_util::service::TowerToHyperService;
use tenure_guard::internal::{HttpServer, Tls};
use tokio::net::TcpListener;

use crate::access::Authorizer;
use crate::publisher::Publisher;
use crate::recording::{Recorder, Recording};
use crate::{Cluster, Declarations, Error, Service, follower};

const MOST_CONNECTIONS: usize = 512;
const IDLE_LIMIT: Duration = Duration::from_secs(60);
const LARGEST_HEAD: usize = 64 * 1024;

pub struct Listen {
    pub address: SocketAddr,
    /// The files of the certificate and its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    /// Ask for tokens on loopback too.
    pub authenticate: bool,
}

pub struct Server {
    listener: std::net::TcpListener,
    tls: Option<Tls>,
    needs_token: bool,
}

impl Server {
    pub fn bind(Listen { address, tls, authenticate }: Listen) -> Result<Self, Error> {
        let is_public = !address.ip().to_canonical().is_loopback();
        if is_public && tls.is_none() {
            return Err(Error::NeedsTls(address));
        }
        let tls = tls.map(|(certificate, key)| Tls::load(&certificate, &key)).transpose()?;
        let listener = std::net::TcpListener::bind(address)
            .map_err(|error| tenure_guard::Error::Listen(address, error))?;
        listener.set_nonblocking(true)?;
        Ok(Self { listener, tls, needs_token: is_public || authenticate })
    }

    /// Calls `announce` with its URL, and serves until SIGTERM or Ctrl-C.
    pub fn run(
        self,
        service: Arc<Service>,
        declarations: Declarations,
        recording: Option<Recording>,
        announce: impl FnOnce(&str),
    ) -> Result<(), Error> {
        let authorizer = match &service.cluster {
            _ if !self.needs_token => None,
            Cluster::Watched(cache) => Some(Authorizer::new(cache.clone())),
            Cluster::Recorded(_) => return Err(Error::NeedsCluster),
        };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let recorder = recording.map(|recording| Recorder::start(&service, recording)).transpose()?;
        let failure = follower::start(&service, declarations, Publisher::new(&service, recorder))?;
        let url = format!(
            "{}://{}",
            if self.tls.is_some() { "https" } else { "http" },
            self.listener.local_addr()?
        );
        // `app` must outlive `block_on`, since a connection to a cluster must not be dropped inside a runtime.
        let app = Arc::new(App::new(service, authorizer));
        let outcome = runtime.block_on(async {
            let terminated = tenure_guard::internal::termination()?;
            announce(&url);
            tokio::select! {
                () = terminated => Ok(()),
                error = failure => Err(error),
                outcome = self.serve(routes::router(app.clone())) => outcome,
            }
        });
        runtime.shutdown_background();
        outcome
    }

    /// Serves until the future is dropped. Connections are not drained, since an event stream never ends by itself.
    async fn serve(self, router: Router) -> Result<(), Error> {
        let mut http = http1::Builder::new();
        http.header_read_timeout(IDLE_LIMIT).max_buf_size(LARGEST_HEAD);
        let socket = TcpListener::from_std(self.listener)?;
        let server = HttpServer { socket, most_connections: MOST_CONNECTIONS, tls: self.tls, http };
        let router = TowerToHyperService::new(router);
        server.serve(move |request| router.call(request), std::future::pending()).await;
        Ok(())
    }
}

//! A module's HTTPS server, which answers admission reviews, probes and scrapes.

mod connections;
mod listener;
mod routes;
mod tls;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
pub use connections::HttpServer;
use hyper::server::conn::http1;
pub(crate) use routes::Routes;
pub use tls::Tls;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::{Error, Options};

const MOST_CONNECTIONS: usize = 2048;
/// Longer than the API server keeps an idle connection, so that it never sends on a connection that is being closed.
const IDLE_LIMIT: Duration = Duration::from_secs(120);
const BIND_RETRIES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_secs(2)).with_max_times(2);

pub(crate) struct Server {
    pub address: SocketAddr,
    socket: TcpListener,
    tls: Tls,
}

impl Server {
    pub async fn bind(options: &Options) -> Result<Self, Error> {
        let tls = Tls::load(&options.certificate, &options.key)?;
        let failed = |error| Error::Listen(options.address, error);
        let socket = (|| TcpListener::bind(options.address))
            .retry(BIND_RETRIES)
            .sleep(tokio::time::sleep)
            .when(|error| error.kind() == io::ErrorKind::AddrInUse)
            .notify(|_, _| tracing::warn!(address = %options.address, "the address is in use; trying again"))
            .await
            .map_err(failed)?;
        Ok(Self { address: socket.local_addr().map_err(failed)?, socket, tls })
    }

    pub async fn serve(self, routes: Routes, stop: CancellationToken) {
        let mut http = http1::Builder::new();
        http.header_read_timeout(IDLE_LIMIT).auto_date_header(false);
        let routes = Arc::new(routes);
        let handler = move |request| {
            let routes = routes.clone();
            async move { Ok(routes.answer(request).await) }
        };
        let server =
            HttpServer { socket: self.socket, most_connections: MOST_CONNECTIONS, tls: Some(self.tls), http };
        server.serve(handler, stop.cancelled_owned()).await;
    }
}

/// Ends at SIGTERM or Ctrl-C. Internal to Tenure.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_shutdown()?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    })
}

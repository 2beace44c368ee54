//! The HTTPS server: connections in, drained at the end.

mod listener;
mod routes;
mod tls;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
pub use listener::{Listener, Slot};
pub(crate) use routes::Routes;
pub use tls::Tls;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use crate::{Error, Options};

const MOST_CONNECTIONS: usize = 2048;
/// Longer than the API server keeps an idle connection, so that it never sends on one that is being closed.
const IDLE_LIMIT: Duration = Duration::from_secs(120);
/// The API server waits no longer than this for any review.
const DRAIN_LIMIT: Duration = Duration::from_secs(30);
const BIND_TRIES: u32 = 3;
const BIND_PAUSE: Duration = Duration::from_secs(2);

pub(crate) struct Server {
    pub address: SocketAddr,
    listener: TcpListener,
    tls: Tls,
}

impl Server {
    pub async fn bind(options: &Options) -> Result<Self, Error> {
        let tls = Tls::load(&options.certificate, &options.key)?;
        let failed = |error| Error::Listen(options.address, error);
        let mut tries = 1;
        let listener = loop {
            match TcpListener::bind(options.address).await {
                Err(error) if error.kind() == io::ErrorKind::AddrInUse && tries < BIND_TRIES => {
                    tracing::warn!(address = %options.address, "the address is in use; trying again");
                    tries += 1;
                    sleep(BIND_PAUSE).await;
                }
                bound => break bound.map_err(failed)?,
            }
        };
        Ok(Self { address: listener.local_addr().map_err(failed)?, listener, tls })
    }

    pub async fn serve(self, routes: Routes, stop: CancellationToken) {
        let routes = Arc::new(routes);
        let mut listener = Listener::new(self.listener, MOST_CONNECTIONS);
        let mut connections = JoinSet::new();
        let mut reloading = pin!(self.tls.keep_current());
        loop {
            tokio::select! {
                () = stop.cancelled() => break,
                () = &mut reloading => break,
                Some(_) = connections.join_next() => {}
                (stream, slot) = listener.accept() => {
                    let (tls, routes, stop) = (self.tls.clone(), routes.clone(), stop.child_token());
                    connections.spawn(async move { slot.hold(converse(stream, &slot, tls, routes, stop)).await });
                }
            }
        }
        drop(listener);
        timeout(DRAIN_LIMIT, async { while connections.join_next().await.is_some() {} }).await.ok();
    }
}

async fn converse(stream: TcpStream, slot: &Slot, tls: Tls, routes: Arc<Routes>, stop: CancellationToken) {
    let Some(Some(stream)) = stop.run_until_cancelled(tls.accept(stream)).await else { return };
    let service = service_fn(|request| async {
        slot.note_use();
        Ok::<_, Infallible>(routes.answer(request).await)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_LIMIT).auto_date_header(false);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service));
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        connection.await.ok();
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

//! The accept loop, shared by a module's webhook server and by `tenure serve`.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use http::{Request, Response};
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Tls;
use super::listener::{Listener, Slot};

/// How long requests in flight may take at shutdown. The API server waits no longer than this for any review.
const DRAIN_LIMIT: Duration = Duration::from_secs(30);

/// An HTTP/1 server on a socket that is already bound. Internal to Tenure.
pub struct HttpServer {
    /// The listening socket.
    pub socket: TcpListener,
    /// Beyond this many connections, each new connection closes an old one.
    pub most_connections: usize,
    /// `None` serves plain HTTP.
    pub tls: Option<Tls>,
    /// hyper's settings for each connection. The server adds the timer that timeouts need.
    pub http: http1::Builder,
}

/// What the tasks of all connections share.
struct Shared<H> {
    tls: Option<Tls>,
    http: http1::Builder,
    handler: H,
    stopping: CancellationToken,
}

impl HttpServer {
    /// Answers each request with `handler`, and reloads the certificate when its files change. Once `stop` ends, the
    /// socket is closed and the requests in flight are finished. Dropping this future closes every connection at once.
    pub async fn serve<H, F, B>(self, handler: H, stop: impl Future<Output = ()>)
    where
        H: Fn(Request<Incoming>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<Response<B>, Infallible>> + Send + 'static,
        B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + Send + 'static,
    {
        let Self { socket, most_connections, tls, mut http } = self;
        http.timer(TokioTimer::new());
        let shared = Arc::new(Shared { tls, http, handler, stopping: CancellationToken::new() });
        let mut listener = Listener::new(socket, most_connections);
        let mut connections = JoinSet::new();
        let mut reloading = pin!(OptionFuture::from(shared.tls.as_ref().map(Tls::keep_current)));
        let mut stop = pin!(stop);
        loop {
            tokio::select! {
                () = &mut stop => break,
                _ = &mut reloading, if shared.tls.is_some() => break,
                Some(_) = connections.join_next() => {}
                (stream, slot) = listener.accept() => {
                    let shared = shared.clone();
                    connections.spawn(async move { slot.hold(shared.serve_connection(stream, &slot)).await });
                }
            }
        }
        drop(listener);
        shared.stopping.cancel();
        timeout(DRAIN_LIMIT, async { while connections.join_next().await.is_some() {} }).await.ok();
    }
}

impl<H, F, B> Shared<H>
where
    H: Fn(Request<Incoming>) -> F,
    F: Future<Output = Result<Response<B>, Infallible>>,
    B: Body<Data = Bytes, Error: std::error::Error + Send + Sync> + 'static,
{
    async fn serve_connection(&self, stream: TcpStream, slot: &Slot) {
        // With a token of its own, a connection does not contend with the others each time that it is polled.
        let stopping = self.stopping.child_token();
        let Some(tls) = &self.tls else { return self.serve_requests(stream, slot, &stopping).await };
        if let Some(Some(stream)) = stopping.run_until_cancelled(tls.accept(stream)).await {
            self.serve_requests(stream, slot, &stopping).await;
        }
    }

    async fn serve_requests(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        slot: &Slot,
        stopping: &CancellationToken,
    ) {
        let service = service_fn(|request| {
            slot.note_use();
            (self.handler)(request)
        });
        let mut connection = pin!(self.http.serve_connection(TokioIo::new(stream), service));
        if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            connection.await.ok();
        }
    }
}

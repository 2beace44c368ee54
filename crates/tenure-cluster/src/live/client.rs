//! The HTTP client. kube's client speaks only HTTP/1.1 and leaves Nagle's algorithm on, so each concurrent request
//! would pay for two handshakes and a delayed acknowledgement.

use std::time::Duration;

use http::Request;
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

use super::{dialer, tls};

/// How much the server may send ahead, which must cover a round trip of a fast network.
const WINDOW_BYTES: u32 = 8 << 20;
/// A connection that leaves a ping unanswered for this long is dropped, or every later request would wait on it.
const PING_PATIENCE: Duration = Duration::from_secs(10);

/// Marks a request that is better off on a connection of its own.
#[derive(Clone, Copy)]
pub(super) enum OwnConnection {
    /// Watches last long, and would use up the few streams that a server allows on a shared connection.
    Watch,
    /// Unless it is compressed, a long reply costs the API server a third more to send over HTTP/2.
    LongPage,
}

pub(super) fn build(config: Config) -> Result<Client, BoxError> {
    let trust = tls::client_config(&config)?;
    let dialer = dialer::build(&config, &trust)?;
    let tls = || tls::connector(&config, &trust);

    let mut pool = legacy::Client::builder(TokioExecutor::new());
    pool.timer(TokioTimer::new()).pool_timer(TokioTimer::new());
    pool.http2_initial_stream_window_size(WINDOW_BYTES).http2_initial_connection_window_size(WINDOW_BYTES);
    pool.http2_keep_alive_interval(PING_PATIENCE).http2_keep_alive_timeout(PING_PATIENCE);
    let shared = pool.build(tls()?.enable_all_versions().wrap_connector(dialer.clone()));
    let separate = pool.build(tls()?.enable_http1().wrap_connector(dialer));
    let is_uncompressed = config.disable_compression;
    let send = move |request: Request<Body>| match request.extensions().get() {
        Some(OwnConnection::Watch) => separate.request(request),
        Some(OwnConnection::LongPage) if is_uncompressed => separate.request(request),
        _ => shared.request(request),
    };

    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service_fn(send);
    Ok(Client::new(service, config.default_namespace))
}

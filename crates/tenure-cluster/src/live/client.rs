//! The HTTP client. kube's own speaks only HTTP/1.1 and leaves Nagle's algorithm on, so each request that runs beside
//! another pays for two handshakes and a delayed acknowledgement.

use std::time::Duration;

use http::Request;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::{self, connect::HttpConnector};
use hyper_util::rt::{TokioExecutor, TokioTimer};
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

/// How much the server may send ahead, which must cover a round trip of a fast network.
const WINDOW_BYTES: u32 = 8 << 20;
/// A connection that leaves a ping unanswered for this long is dropped, or every later request would wait on it.
const PING_PATIENCE: Duration = Duration::from_secs(10);

/// Marks a request that is better off on a connection of its own.
#[derive(Clone, Copy)]
pub(super) enum Apart {
    /// Watches would use up the streams of a shared one.
    Watch,
    /// Unless it is compressed, a long reply costs the API server a third more to send over HTTP/2.
    LongPage,
}

pub(super) fn build(config: Config) -> Result<Client, BoxError> {
    // The ways through a proxy are kube's.
    if config.proxy_url.is_some() {
        return Ok(Client::try_from(config)?);
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let (trust, name) = (config.rustls_client_config()?, config.tls_server_name.clone());
    let name = name.map(TryInto::try_into).transpose()?;
    let tls = || {
        let tls = HttpsConnectorBuilder::new().with_tls_config(trust.clone()).https_or_http();
        match name.clone() {
            Some(name) => tls.with_server_name_resolver(FixedServerNameResolver::new(name)),
            None => tls,
        }
    };

    let mut pool = legacy::Client::builder(TokioExecutor::new());
    pool.timer(TokioTimer::new()).pool_timer(TokioTimer::new());
    pool.http2_initial_stream_window_size(WINDOW_BYTES).http2_initial_connection_window_size(WINDOW_BYTES);
    pool.http2_keep_alive_interval(PING_PATIENCE).http2_keep_alive_timeout(PING_PATIENCE);
    let shared = pool.build(tls().enable_all_versions().wrap_connector(tcp.clone()));
    let separate = pool.build(tls().enable_http1().wrap_connector(tcp));
    let is_uncompressed = config.disable_compression;
    let send = move |request: Request<Body>| match request.extensions().get() {
        Some(Apart::Watch) => separate.request(request),
        Some(Apart::LongPage) if is_uncompressed => separate.request(request),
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

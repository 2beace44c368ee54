//! Opens the connection that TLS then runs over: straight to the server, or through a proxy.

use std::io;
use std::time::Duration;

use http::Uri;
use hyper_rustls::MaybeHttpsStream;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::TokioIo;
use kube::Config;
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, Service, ServiceExt};

use super::tls;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Encrypted only on the way to an `https://` proxy.
type Stream = MaybeHttpsStream<TokioIo<TcpStream>>;
type Dialer = BoxCloneSyncService<Uri, Stream, BoxError>;

/// As in kubectl, an `https://` proxy is checked against the same authorities and `tls-server-name` as the server.
pub(super) fn build(config: &Config, trust: &ClientConfig) -> Result<Dialer, BoxError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    // hyper divides this timeout among the addresses of a host.
    tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let Some(url) = &config.proxy_url else { return Ok(boxed(tcp.map_response(Stream::Http))) };

    // The matcher takes the user and password out of the URL.
    let proxy = Matcher::builder().all(url.to_string()).build().intercept(&config.cluster_url);
    let proxy = proxy.ok_or("its proxy cannot be used for this server")?;
    if matches!(url.scheme_str(), Some("socks5" | "socks5h")) {
        let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
        if let Some((user, password)) = proxy.raw_auth() {
            socks = socks.with_auth(user.to_owned(), password.to_owned());
        }
        return Ok(boxed(socks.map_response(Stream::Http)));
    }
    let mut tunnel =
        Tunnel::new(proxy.uri().clone(), tls::connector(config, trust)?.enable_http1().wrap_connector(tcp));
    if let Some(header) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(header.clone());
    }
    Ok(boxed(tunnel))
}

/// Boxes a dialer and adds a timeout, which also covers a proxy that accepts the connection and then says nothing.
fn boxed<S>(dialer: S) -> Dialer
where
    S: Service<Uri, Response = Stream, Error: Into<BoxError>, Future: Send> + Clone + Send + Sync + 'static,
{
    Dialer::new(dialer.map_err(Into::<BoxError>::into).map_future(|dialing| async {
        let dialed = tokio::time::timeout(CONNECT_TIMEOUT, dialing).await;
        dialed.unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into()))
    }))
}

//! Works out the server, the proxy and the user from a kubeconfig and the flags. This runs no program.

use std::collections::BTreeSet;
use std::net::IpAddr;

use http::header::USER_AGENT;
use http::{HeaderName, HeaderValue, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster};

use super::environment::Environment;
use super::failure::Failure;
use super::kubeconfig::{self, Chosen, UserEntry, non_empty};
use super::{ConnectError, Connection, pem_data};

const AUTHORITY: &str = "certificate-authority";

pub(super) struct Target {
    pub context: String,
    chosen: String,
    pub context_namespaces: BTreeSet<String>,
    pub config: Config,
    pub user_entry: UserEntry,
    pub environment: Environment,
}

impl Target {
    pub fn load(environment: &Environment, connection: &Connection) -> Result<Self, ConnectError> {
        let chosen = kubeconfig::choose(environment, connection)?;
        let config = configure(&chosen, environment, connection);
        let Chosen { context, how: chosen, context_namespaces, user_entry, .. } = chosen;
        match config {
            Ok(config) => Ok(Self {
                context,
                chosen,
                context_namespaces,
                config,
                user_entry,
                environment: environment.clone(),
            }),
            Err(cause) => Err(ConnectError::Unusable { context, chosen, cause }),
        }
    }

    /// The server's address, without any password in it.
    pub fn server(&self) -> String {
        let url = &self.config.cluster_url;
        let host = url.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        let path = url.path().trim_end_matches('/');
        format!("{}://{}{path}", url.scheme_str().unwrap_or_default(), host.unwrap_or_default())
    }

    pub fn error(&self, failure: &Failure) -> ConnectError {
        let (context, chosen, cause) = (self.context.clone(), self.chosen.clone(), failure.to_string());
        match failure {
            Failure::Misconfigured(_) => ConnectError::Unusable { context, chosen, cause },
            _ => ConnectError::Failed {
                context,
                chosen,
                server: (!matches!(failure, Failure::SignIn(_))).then(|| self.server()),
                reason: failure.reason(),
                cause,
            },
        }
    }
}

/// Replaces kube's loader, which reads the proxy variables from the process, and by other rules than kubectl's.
fn configure(chosen: &Chosen, environment: &Environment, connection: &Connection) -> Result<Config, String> {
    let Chosen { cluster, user, .. } = chosen;
    connection.allowed_plugins.as_ref().map_or(Ok(()), |allowed| super::plugins::check(user, allowed))?;
    let server = non_empty(&cluster.server).ok_or("its cluster is not defined, or has no server")?;
    let server = url(server, "https").ok_or("its server is not a URL")?;
    let cluster_info = cluster_info(cluster)?;
    let is_local = is_loopback(&server);

    let mut config = Config::new(server.clone());
    let namespace = non_empty(&connection.namespace).or(non_empty(&chosen.namespace));
    config.default_namespace = namespace.unwrap_or("default").to_owned();
    let authority = cluster_info.certificate_authority_data.as_deref();
    config.root_cert = authority.map(|pem| pem_data::authorities(AUTHORITY, pem)).transpose()?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.tls_server_name = non_empty(&cluster.tls_server_name).map(str::to_owned);
    config.proxy_url = proxy(non_empty(&cluster.proxy_url), &server, environment)?;
    // Gzip shrinks a list tenfold, which is worth the work at both ends only across a network.
    config.disable_compression =
        cluster.disable_compression.unwrap_or(is_local && config.proxy_url.is_none());
    config.default_retry = false;
    config.headers = vec![user_agent()];
    if may_get_credentials(&server) {
        config.auth_info = user.clone();
    }
    if let Some(exec) = config.auth_info.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
        exec.cluster = Some(cluster_info);
    }
    impersonate(&mut config.auth_info, connection)?;
    Ok(config)
}

pub(super) fn user_agent() -> (HeaderName, HeaderValue) {
    (USER_AGENT, HeaderValue::from_static(concat!("tenure/", env!("CARGO_PKG_VERSION"))))
}

/// Credentials never cross a network in the clear.
pub(super) fn may_get_credentials(server: &Uri) -> bool {
    server.scheme_str() == Some("https") || is_loopback(server)
}

fn url(text: &str, usual_scheme: &str) -> Option<Uri> {
    let text = if text.contains("://") { text.to_owned() } else { format!("{usual_scheme}://{text}") };
    text.parse::<Uri>().ok().filter(|url| url.scheme().is_some() && url.host().is_some())
}

fn is_loopback(server: &Uri) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// What a plugin is told about the cluster, with the certificate authority read.
fn cluster_info(cluster: &Cluster) -> Result<ExecAuthCluster, String> {
    let mut rest = cluster.clone();
    let (data, file) = (rest.certificate_authority_data.take(), rest.certificate_authority.take());
    let mut info = ExecAuthCluster::try_from(&rest).map_err(|error| error.to_string())?;
    info.certificate_authority_data = pem_data::load(AUTHORITY, data.as_deref(), file.as_deref())?;
    Ok(info)
}

/// `proxy-url` always applies. The variables do not apply to loopback, or to what `NO_PROXY` names.
pub(super) fn proxy(
    proxy_url: Option<&str>,
    server: &Uri,
    environment: &Environment,
) -> Result<Option<Uri>, String> {
    let variable = |name: &str| environment.text(name).or_else(|| environment.text(&name.to_lowercase()));
    let from_variables = || {
        let proxy = variable(if server.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" })?;
        let rules = Matcher::builder().all(proxy).no(variable("NO_PROXY").unwrap_or_default()).build();
        (!is_loopback(server) && rules.intercept(server).is_some()).then_some(proxy)
    };
    let Some(proxy) = proxy_url.or_else(from_variables) else { return Ok(None) };
    match url(proxy, "http") {
        Some(url) if matches!(url.scheme_str(), Some("http" | "https" | "socks5" | "socks5h")) => {
            Ok(Some(url))
        }
        _ => Err("its proxy is not an http, https or socks5 URL".into()),
    }
}

fn impersonate(user: &mut AuthInfo, connection: &Connection) -> Result<(), String> {
    user.impersonate = non_empty(&connection.as_user).or(non_empty(&user.impersonate)).map(str::to_owned);
    user.impersonate_uid =
        non_empty(&connection.as_uid).or(non_empty(&user.impersonate_uid)).map(str::to_owned);
    if !connection.as_groups.is_empty() {
        user.impersonate_groups = Some(connection.as_groups.clone());
    }
    let has_groups = user.impersonate_groups.as_ref().is_some_and(|groups| !groups.is_empty());
    if user.impersonate.is_none() && (has_groups || user.impersonate_uid.is_some()) {
        return Err("--as-group and --as-uid need --as".into());
    }
    Ok(())
}

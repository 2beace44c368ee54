//! Direct requests to the API server: far quicker than starting kubectl.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::Value;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body, http};

use crate::wait::PATIENCE;

type Header<'a> = (&'a str, &'a str);

const JSON: Header = ("Content-Type", "application/json");

/// What the server answered.
pub type Reply = Result<Value, Refusal>;

/// An answer other than success.
#[derive(Debug)]
pub struct Refusal {
    pub code: u16,
    pub message: String,
}

impl Refusal {
    /// The fields that the server says may not change, as it spells them.
    pub fn immutable_fields(&self) -> Vec<String> {
        const WORDS: [&str; 7] = [
            "may not be updated",
            "immutable",
            "updates to",
            "may not change",
            "may not be changed",
            "cannot change",
            "can not be modified",
        ];
        let status: Value = serde_json::from_str(&self.message).unwrap_or_default();
        let says_so = |cause: &&Value| {
            WORDS.iter().any(|it| cause["message"].as_str().is_some_and(|text| text.contains(it)))
        };
        let causes = status["details"]["causes"].as_array().into_iter().flatten().filter(says_so);
        causes.filter_map(|cause| cause["field"].as_str()).map(str::to_owned).collect()
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Refusal {}

/// One user's connection to a lab. A path may carry a query, such as `?dryRun=All`.
#[derive(Clone)]
pub struct Api {
    agent: Agent,
    server: String,
    authorization: String,
}

impl Api {
    pub(crate) fn new(server: &str, certificates: &[u8], token: &str) -> Self {
        Self { agent: agent(certificates), server: server.into(), authorization: format!("Bearer {token}") }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, JSON, None)
    }

    /// Asks for another form of the answer, such as aggregated discovery.
    pub fn get_as(&self, path: &str, media_type: &str) -> Reply {
        self.send("GET", path, ("Accept", media_type), None)
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, JSON, None)
    }

    pub fn create(&self, collection: &str, object: &Value) -> Reply {
        self.send("POST", collection, JSON, Some(object))
    }

    /// Server-side apply. The path must name a `fieldManager`.
    pub fn apply(&self, path: &str, object: &Value) -> Reply {
        self.send("PATCH", path, ("Content-Type", "application/apply-patch+yaml"), Some(object))
    }

    pub fn merge_patch(&self, path: &str, patch: &Value) -> Reply {
        self.send("PATCH", path, ("Content-Type", "application/merge-patch+json"), Some(patch))
    }

    pub fn json_patch(&self, path: &str, operations: &Value) -> Reply {
        self.send("PATCH", path, ("Content-Type", "application/json-patch+json"), Some(operations))
    }

    /// For a server that may not be listening yet.
    pub(crate) fn try_get(&self, path: &str) -> Result<()> {
        let (code, _) = self.exchange("GET", path, JSON, None)?;
        (code == 200).then_some(()).context("not ready")
    }

    /// Sends another client's request as this user. The answer's body may take for ever, as a watch's does.
    pub(crate) fn forward(&self, mut request: http::Request<Vec<u8>>) -> Result<http::Response<Body>> {
        let path = request.uri().path_and_query().context("no path")?;
        *request.uri_mut() = format!("{}{path}", self.server).parse()?;
        request.headers_mut().insert("authorization", self.authorization.parse()?);
        let request = self.agent.configure_request(request).max_redirects(0).allow_non_standard_methods(true);
        Ok(self.agent.run(request.build())?)
    }

    fn send(&self, method: &str, path: &str, header: Header, body: Option<&Value>) -> Reply {
        let (code, answer) = self.exchange(method, path, header, body).unwrap_or_else(|error| {
            panic!("{method} {path} {:.200}: {error:#}", body.unwrap_or(&Value::Null).to_string())
        });
        if code >= 300 {
            return Err(Refusal { code, message: String::from_utf8_lossy(&answer).into() });
        }
        Ok(serde_json::from_slice(&answer).unwrap_or_else(|error| panic!("{method} {path}: {error}")))
    }

    fn exchange(
        &self,
        method: &str,
        path: &str,
        header: Header,
        body: Option<&Value>,
    ) -> Result<(u16, Vec<u8>)> {
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.server))
            .header("Authorization", &self.authorization)
            .header(header.0, header.1)
            .body(body.map(Value::to_string).unwrap_or_default())?;
        let mut response = self.agent.run(request)?;
        Ok((response.status().as_u16(), response.body_mut().with_config().read_to_vec()?))
    }
}

/// A client that trusts just these PEM certificates.
pub(crate) fn agent(certificates: &[u8]) -> Agent {
    let roots = parse_pem(certificates).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    });
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, which loopback can do without")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::from(roots))
        .build();
    let config = Agent::config_builder()
        .tls_config(tls)
        .proxy(None)
        .user_agent("lab")
        .http_status_as_error(false)
        .max_idle_connections_per_host(10)
        .timeout_recv_response(Some(PATIENCE))
        .build();
    config.into()
}

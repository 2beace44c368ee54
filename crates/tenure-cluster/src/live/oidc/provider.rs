//! Asks an OpenID Connect identity provider for new tokens.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, LOCATION};
use http::{Request, Response, Uri};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::Config;
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use tokio::runtime::Handle;

use super::{CLIENT_ID, ISSUER, Settings};
use crate::live::environment::Environment;
use crate::live::failure::Failure;
use crate::live::transport::JSON;
use crate::live::{client, pem_data, target};

const AUTHORITY: &str = "idp-certificate-authority";
/// `--request-timeout` does not shorten this, since giving up on a refresh loses the new token.
const DEADLINE: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 1 << 20;
const MAX_REDIRECTS: usize = 10;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// The error codes of RFC 6749. Nothing else of a reply is quoted, as it could repeat a token.
const ERROR_CODES: [&str; 6] = [
    "invalid_grant",
    "invalid_client",
    "invalid_request",
    "invalid_scope",
    "unauthorized_client",
    "unsupported_grant_type",
];

pub(super) struct IdentityProvider<'a> {
    issuer: &'a str,
    client_id: &'a str,
    client_secret: Option<&'a str>,
    authorities: Option<Vec<Vec<u8>>>,
    environment: &'a Environment,
    runtime: &'a Handle,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    pub id_token: Option<String>,
    pub refresh_token: Option<String>,
}

impl<'a> IdentityProvider<'a> {
    pub fn new(
        settings: &'a Settings,
        environment: &'a Environment,
        runtime: &'a Handle,
    ) -> Result<Self, String> {
        let pem =
            pem_data::load(AUTHORITY, settings.get(&format!("{AUTHORITY}-data")), settings.get(AUTHORITY))?;
        Ok(Self {
            issuer: settings.require(ISSUER)?,
            client_id: settings.require(CLIENT_ID)?,
            client_secret: settings.get("client-secret"),
            authorities: pem.map(|pem| pem_data::authorities(AUTHORITY, &pem)).transpose()?,
            environment,
            runtime,
        })
    }

    pub fn fault(&self, what: &str) -> String {
        format!("the identity provider {} {what}", self.issuer)
    }

    /// Providers differ on where they want the client's ID and secret. Like client-go, this tries a header, then the form.
    pub fn refresh(&self, refresh_token: &str) -> Result<Tokens, String> {
        let endpoint = self.token_endpoint()?;
        let escape = |text| utf8_percent_encode(text, ESCAPED).to_string();
        let (id, secret) = (escape(self.client_id), self.client_secret.map(escape));
        let post = || Request::post(&endpoint).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let form = format!("grant_type=refresh_token&refresh_token={}", escape(refresh_token));

        let basic = STANDARD.encode(format!("{id}:{}", secret.as_deref().unwrap_or_default()));
        let mut reply = self.send(post().header(AUTHORIZATION, format!("Basic {basic}")), form.clone())?;
        let first_error = reply.body()["error"].clone();
        if !reply.status().is_success() {
            let secret = secret.map(|secret| format!("&client_secret={secret}")).unwrap_or_default();
            reply = self.send(post(), format!("{form}&client_id={id}{secret}"))?;
        }
        if reply.status().is_success() {
            return Tokens::deserialize(reply.body()).map_err(|_| self.fault("sent no tokens"));
        }
        let code = ERROR_CODES.iter().find(|code| first_error == **code || reply.body()["error"] == **code);
        Err(self.fault(&match code {
            Some(code) => format!("refused the refresh token ({code}); log in again"),
            None => format!("answered {} to the refresh token", reply.status()),
        }))
    }

    fn token_endpoint(&self) -> Result<String, String> {
        let mut url = format!("{}/.well-known/openid-configuration", self.issuer.trim_end_matches('/'));
        for _ in 0..MAX_REDIRECTS {
            let reply = self.send(Request::get(&url), String::new())?;
            let location = reply.headers().get(LOCATION).and_then(|location| location.to_str().ok());
            url = match location.filter(|_| reply.status().is_redirection()) {
                Some(path) if path.starts_with('/') => origin(&url).unwrap_or_default() + path,
                Some(location) => location.to_owned(),
                None if reply.status().is_success() => {
                    let endpoint = reply.body()["token_endpoint"].as_str().map(str::to_owned);
                    return endpoint.ok_or_else(|| self.fault("names no token_endpoint"));
                }
                None => return Err(self.fault(&format!("answered {} to discovery", reply.status()))),
            };
        }
        Err(self.fault("redirects without end"))
    }

    /// The body of the reply is null unless it was JSON.
    fn send(&self, request: http::request::Builder, body: String) -> Result<Response<Value>, String> {
        let invalid = || self.fault("has an invalid URL");
        let request =
            request.header(ACCEPT, JSON).body(Body::from(body.into_bytes())).map_err(|_| invalid())?;
        let server =
            origin(&request.uri().to_string()).and_then(|origin| origin.parse().ok()).ok_or_else(invalid)?;
        if !target::may_get_credentials(&server) {
            return Err(self.fault("does not use HTTPS, so it gets no token"));
        }
        let unreachable = |cause: &dyn std::fmt::Display| self.fault(&format!("cannot be reached: {cause}"));
        let mut config = Config::new(server);
        config.root_cert.clone_from(&self.authorities);
        config.proxy_url = target::proxy(None, &config.cluster_url, self.environment)?;
        config.headers = vec![target::user_agent()];

        let exchange = async {
            let client = client::build(config).map_err(|error| unreachable(&error))?;
            let reply =
                client.send(request).await.map_err(|error| unreachable(&Failure::of_transport(&error)))?;
            let (head, body) = reply.into_parts();
            let body =
                Limited::new(body, MAX_REPLY_BYTES).collect().await.map_err(|error| match error
                    .is::<LengthLimitError>(
                ) {
                    true => self.fault(&format!("sent more than {} MiB", MAX_REPLY_BYTES >> 20)),
                    false => unreachable(&error),
                })?;
            Ok(Response::from_parts(head, serde_json::from_slice(&body.to_bytes()).unwrap_or_default()))
        };
        let ended = self.runtime.block_on(async { tokio::time::timeout(DEADLINE, exchange).await });
        ended.map_err(|_| unreachable(&Failure::Deadline(DEADLINE)))?
    }
}

/// The scheme, host and port of a URL.
fn origin(url: &str) -> Option<String> {
    let url: Uri = url.parse().ok()?;
    Some(format!("{}://{}", url.scheme()?, url.authority()?))
}

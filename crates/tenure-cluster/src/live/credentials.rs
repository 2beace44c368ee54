//! Turns a kubeconfig's user into credentials that can be sent as they are.
//!
//! Left to itself, kube runs an exec plugin three times for each client, keeps the newline that ends a token
//! file, and panics on a token that is not a valid header.

use std::io::{ErrorKind, IsTerminal, stdin};
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::json;

use super::failure::Failure;
use super::kubeconfig::filled;

/// The kubelet replaces a pod's token well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

pub(super) struct Credentials {
    /// Has no plugin and no token file.
    pub user: AuthInfo,
    pub expires: Option<Timestamp>,
}

#[derive(Deserialize)]
struct ExecCredential {
    status: Issued,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
    expiration_timestamp: Option<Timestamp>,
}

pub(super) fn resolve(configured: &AuthInfo, stdin_is_taken: bool) -> Result<Credentials, Failure> {
    let mut user = configured.clone();
    let mut token = user.token.take().map(|token| token.expose_secret().to_owned());
    let mut expires = None;
    if let Some(path) = user.token_file.take() {
        let unreadable =
            |error| Failure::Misconfigured(format!("cannot read the token file {path}: {error}"));
        token = Some(std::fs::read_to_string(&path).map_err(unreadable)?);
        expires = Timestamp::now().checked_add(TOKEN_FILE_LIFE).ok();
    }
    let has_certificate =
        user.client_certificate.is_some() || filled(&user.client_certificate_data).is_some();
    let has_credentials = filled(&token).is_some() || filled(&user.username).is_some() || has_certificate;
    if let Some(plugin) = user.exec.take().filter(|_| !has_credentials) {
        let issued = run(&plugin, stdin_is_taken)?;
        user.client_certificate_data =
            filled(&issued.client_certificate_data).map(|pem| STANDARD.encode(pem));
        user.client_key_data = filled(&issued.client_key_data).map(|pem| STANDARD.encode(pem).into());
        (token, expires) = (issued.token, issued.expiration_timestamp);
    }
    if let Some(token) = filled(&token).map(str::trim) {
        HeaderValue::from_str(token)
            .map_err(|_| Failure::Misconfigured("its token holds characters that cannot be sent".into()))?;
        user.token = Some(token.into());
    }
    Ok(Credentials { user, expires })
}

/// Messages name the program only: its arguments and its output may hold credentials.
fn run(plugin: &ExecConfig, stdin_is_taken: bool) -> Result<Issued, Failure> {
    let program = filled(&plugin.command)
        .ok_or_else(|| Failure::Misconfigured("its credential plugin has no command".into()))?;
    let fault = |what: &str| format!("the credential plugin {program} {what}");

    let may_prompt = !stdin_is_taken && stdin().is_terminal();
    let interactive = may_prompt && plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    if !may_prompt && plugin.interactive_mode == Some(ExecInteractiveMode::Always) {
        return Err(Failure::Misconfigured(fault("needs a terminal on standard input")));
    }
    let mut request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if let Some(cluster) = &plugin.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    let variables = plugin.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
    let output = Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| {
            let hint = filled(&plugin.install_hint).map(|hint| hint.split_whitespace().collect::<Vec<_>>());
            Failure::Misconfigured(match (error.kind(), hint) {
                (ErrorKind::NotFound, Some(hint)) => fault(&format!("is not installed: {}", hint.join(" "))),
                (ErrorKind::NotFound, None) => fault("is not installed"),
                _ => fault(&format!("cannot be started: {error}")),
            })
        })?;
    if !output.status.success() {
        return Err(Failure::SignIn(fault(&format!("failed ({})", output.status))));
    }
    serde_json::from_slice(&output.stdout)
        .ok()
        .map(|ExecCredential { status }| status)
        .filter(|issued| filled(&issued.token).or(filled(&issued.client_certificate_data)).is_some())
        .ok_or_else(|| Failure::SignIn(fault("printed no credential")))
}

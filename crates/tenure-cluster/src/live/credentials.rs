//! Turns a kubeconfig's user into credentials that can be sent as they are.
//!
//! Left to itself, kube runs an exec plugin three times for each client, keeps the newline that ends a token
//! file, and panics on a token that is not a valid header.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use kube::config::AuthInfo;
use secrecy::ExposeSecret;

use super::exec;
use super::failure::Failure;
use super::kubeconfig::filled;

/// The kubelet replaces a pod's token well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

pub(super) struct Credentials {
    /// Has no plugin and no token file.
    pub user: AuthInfo,
    pub expires: Option<Timestamp>,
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
        let issued = exec::run(&plugin, stdin_is_taken)?;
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

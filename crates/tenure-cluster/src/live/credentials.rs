//! Turns a kubeconfig's user into credentials that can be sent as they are.
//!
//! Left to itself, kube runs an exec plugin three times for each client, keeps the newline that ends a token
//! file, loses a rotated OIDC refresh token, and panics on a token that is not a valid header.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::HeaderValue;
use jiff::{SignedDuration, Timestamp};
use kube::config::AuthInfo;
use secrecy::ExposeSecret;
use tokio::runtime::Handle;

use super::environment::Environment;
use super::failure::Failure;
use super::kubeconfig::{UserEntry, non_empty};
use super::target::Target;
use super::{exec, oidc};

/// How often a token file is read again. The kubelet replaces a pod's token well before it expires.
const TOKEN_FILE_LIFE: SignedDuration = SignedDuration::from_mins(1);

pub(super) struct Credentials {
    /// The user with plain credentials only: no plugin, auth provider or token file.
    pub user: AuthInfo,
    pub expires: Option<Timestamp>,
}

/// Produces a user's credentials, and newer ones each time that it is asked again.
pub(super) struct CredentialProvider {
    user: AuthInfo,
    entry: UserEntry,
    environment: Environment,
    stdin_is_taken: bool,
}

impl CredentialProvider {
    pub fn new(target: &Target, stdin_is_taken: bool) -> Self {
        let mut user = target.config.auth_info.clone();
        // As in kubectl, an empty setting counts as unset, and a username needs no password.
        user.token.take_if(|token| token.expose_secret().is_empty());
        user.username.take_if(|name| name.is_empty());
        user.password.get_or_insert_default();
        let has_token = user.token.is_some() || user.token_file.is_some() || user.username.is_some();
        let has_certificate =
            user.client_certificate.is_some() || non_empty(&user.client_certificate_data).is_some();
        user.exec.take_if(|_| has_token || has_certificate);
        user.auth_provider.take_if(|_| has_token);
        Self {
            user,
            entry: target.user_entry.clone(),
            environment: target.environment.clone(),
            stdin_is_taken,
        }
    }

    /// Whether asking again may give other credentials.
    pub fn can_change(&self) -> bool {
        let AuthInfo { exec, auth_provider, token_file, client_certificate, .. } = &self.user;
        exec.is_some() || auth_provider.is_some() || token_file.is_some() || client_certificate.is_some()
    }

    pub fn resolve(&mut self, runtime: &Handle) -> Result<Credentials, Failure> {
        self.read_token_file()?;
        let mut user = self.user.clone();
        let mut token = user.token.take().map(|token| token.expose_secret().to_owned());
        let mut expires =
            user.token_file.take().and_then(|_| Timestamp::now().checked_add(TOKEN_FILE_LIFE).ok());
        let plugin = user.exec.take();
        if let Some(provider) = user.auth_provider.take() {
            if provider.name != "oidc" {
                let name = provider.name;
                return Err(Failure::SignIn(format!(
                    "the auth-provider {name} is not supported; use an exec plugin instead"
                )));
            }
            let issued =
                oidc::id_token(&oidc::Settings(provider.config), &self.entry, &self.environment, runtime);
            let issued = issued.map_err(Failure::SignIn)?;
            (token, expires) = (Some(issued.token), Some(issued.expires));
        } else if let Some(plugin) = plugin {
            let issued = exec::run(&plugin, self.stdin_is_taken)?;
            user.client_certificate_data =
                non_empty(&issued.client_certificate_data).map(|pem| STANDARD.encode(pem));
            user.client_key_data = non_empty(&issued.client_key_data).map(|pem| STANDARD.encode(pem).into());
            (token, expires) = (issued.token, issued.expiration_timestamp);
        }
        if let Some(token) = non_empty(&token).map(str::trim) {
            HeaderValue::from_str(token).map_err(|_| {
                Failure::Misconfigured("its token holds characters that cannot be sent".into())
            })?;
            user.token = Some(token.into());
        }
        Ok(Credentials { user, expires })
    }

    /// As in kubectl, the last known token stays in use while the file is unreadable or empty.
    fn read_token_file(&mut self) -> Result<(), Failure> {
        let Some(path) = &self.user.token_file else { return Ok(()) };
        match std::fs::read_to_string(path) {
            Ok(token) if !token.trim().is_empty() => self.user.token = Some(token.into()),
            Err(error) if self.user.token.is_none() => {
                return Err(Failure::Misconfigured(format!("cannot read the token file {path}: {error}")));
            }
            _ => {}
        }
        Ok(())
    }
}

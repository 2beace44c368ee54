//! Signs in with `auth-provider: oidc`.
//!
//! Many identity providers accept a refresh token only once, so the kubeconfig must always hold the newest. The file is
//! read again before each refresh, a token is spent only if the file can be written, and the new token is saved at
//! once.

mod lock;
mod provider;
mod store;

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use self::provider::IdentityProvider;
use super::environment::Environment;
use super::kubeconfig::UserEntry;

const ISSUER: &str = "idp-issuer-url";
const CLIENT_ID: &str = "client-id";
const ID_TOKEN: &str = "id-token";
const REFRESH_TOKEN: &str = "refresh-token";

/// client-go's allowance for clocks that differ.
const EXPIRY_MARGIN_SECONDS: i64 = 10;

/// Held from before a refresh token is spent until the new one is saved.
static REFRESHING: Mutex<()> = Mutex::new(());

/// Call this before the process exits. It waits for an OIDC refresh on another thread, whose new token would be lost.
pub fn wait_for_token_refresh() {
    drop(REFRESHING.lock());
}

/// The `config` of the auth provider.
pub(super) struct Settings(pub HashMap<String, String>);

pub(super) struct IdToken {
    pub token: String,
    pub expires: Timestamp,
}

impl Settings {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    fn require(&self, key: &str) -> Result<&str, String> {
        self.get(key).ok_or_else(|| format!("its OIDC id-token is missing or expired, and it has no {key}"))
    }

    fn valid_id_token(&self) -> Option<IdToken> {
        IdToken::parse(self.get(ID_TOKEN)?).filter(|token| Timestamp::now() < token.expires)
    }
}

impl IdToken {
    /// Reads only the expiry. Checking the signature is the API server's job.
    fn parse(token: &str) -> Option<Self> {
        let claims = URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
        let seconds = serde_json::from_slice::<serde_json::Value>(&claims).ok()?["exp"].as_f64()? as i64;
        let expires = Timestamp::from_second(seconds.saturating_sub(EXPIRY_MARGIN_SECONDS)).ok()?;
        Some(Self { token: token.to_owned(), expires })
    }
}

/// A valid ID token for the user whose settings were `loaded` at the start.
pub(super) fn id_token(
    loaded: &Settings,
    entry: &UserEntry,
    environment: &Environment,
    runtime: &Handle,
) -> Result<IdToken, String> {
    // kubectl, or a new login, may have replaced the tokens since the start.
    let saved = || {
        let saved = store::read(entry)?;
        let is_same_client = [ISSUER, CLIENT_ID].iter().all(|key| saved.get(key) == loaded.get(key));
        is_same_client
            .then_some(saved)
            .ok_or(format!("its OIDC issuer or client has changed in {}", entry.file.display()))
    };
    if let Some(token) = saved().as_ref().unwrap_or(loaded).valid_id_token() {
        return Ok(token);
    }

    let _in_this_process = REFRESHING.lock();
    let _among_processes = lock::one_refresh_at_a_time(&entry.file)?;
    let settings = saved()?;
    if let Some(token) = settings.valid_id_token() {
        return Ok(token);
    }
    let refresh_token = settings.require(REFRESH_TOKEN)?;
    let provider = IdentityProvider::new(&settings, environment, runtime)?;
    store::check_writable(entry)?;
    let tokens = provider.refresh(refresh_token)?;

    // A new refresh token is saved even if it came without an ID token.
    let new = [(ID_TOKEN, &tokens.id_token), (REFRESH_TOKEN, &tokens.refresh_token)];
    let new = new.iter().filter_map(|(key, token)| Some((*key, super::kubeconfig::non_empty(token)?)));
    store::save(entry, &Vec::from_iter(new))?;
    let token = tokens.id_token.as_deref().and_then(IdToken::parse);
    token.ok_or_else(|| provider.fault("sent no usable id_token; log in again with the scope openid"))
}

//! Keeps a client whose credentials are current. It signs in again when they expire, or when the server refuses them.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use kube::config::AuthInfo;
use kube::{Client, Config};
use tokio::runtime::Handle;

use super::client;
use super::credentials::CredentialProvider;
use super::failure::Failure;

/// Keeps a plugin that fails, or issues useless credentials, from being run for every request.
const MIN_INTERVAL: Duration = Duration::from_secs(1);

/// Numbers the sign-ins, so that many requests which fail on the same token cause only one new sign-in.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Generation(u64);

const FIRST: Generation = Generation(0);

pub(super) struct SignIn {
    config: Config,
    provider: CredentialProvider,
    client: Client,
    without_credentials: Option<Client>,
    /// Why the last sign-in failed, if it did.
    failure: Option<Failure>,
    expires: Option<Timestamp>,
    generation: Generation,
    at: Instant,
    /// [`MIN_INTERVAL`], except in tests.
    pub min_interval: Duration,
}

impl SignIn {
    pub fn new(runtime: &Handle, config: Config, mut provider: CredentialProvider) -> Result<Self, Failure> {
        let (client, expires) = sign_in(runtime, &config, &mut provider)?;
        Ok(Self {
            config,
            provider,
            client,
            without_credentials: None,
            failure: None,
            expires,
            generation: FIRST,
            at: Instant::now(),
            min_interval: MIN_INTERVAL,
        })
    }

    pub fn client(&mut self, runtime: &Handle) -> Result<(Client, Generation), Failure> {
        let has_expired = self.expires.is_some_and(|expires| Timestamp::now() >= expires);
        if (has_expired || self.failure.is_some()) && self.at.elapsed() >= self.min_interval {
            self.renew(runtime);
        }
        self.failure.clone().map_or_else(|| Ok((self.client.clone(), self.generation)), Err)
    }

    pub fn client_without_credentials(&mut self, runtime: &Handle) -> Result<Client, Failure> {
        let client = self
            .without_credentials
            .take()
            .map_or_else(|| client_for(runtime, &self.config, AuthInfo::default()), Ok)?;
        Ok(self.without_credentials.insert(client).clone())
    }

    /// Signs in again after a 401, if that could help. Returns whether there are now newer credentials than the refused
    /// ones.
    pub fn renew_after_refusal(&mut self, runtime: &Handle, refused: Generation) -> bool {
        let is_due = self.generation == FIRST || self.at.elapsed() >= self.min_interval;
        if refused == self.generation && is_due && self.provider.can_change() {
            self.renew(runtime);
        }
        refused != self.generation
    }

    fn renew(&mut self, runtime: &Handle) {
        match sign_in(runtime, &self.config, &mut self.provider) {
            Ok((client, expires)) => (self.client, self.expires, self.failure) = (client, expires, None),
            Err(failure) => self.failure = Some(failure),
        }
        (self.generation, self.at) = (Generation(self.generation.0 + 1), Instant::now());
    }
}

/// Makes a new client, since a client certificate is part of the connection.
fn sign_in(
    runtime: &Handle,
    config: &Config,
    provider: &mut CredentialProvider,
) -> Result<(Client, Option<Timestamp>), Failure> {
    let credentials = provider.resolve(runtime)?;
    Ok((client_for(runtime, config, credentials.user)?, credentials.expires))
}

fn client_for(runtime: &Handle, config: &Config, user: AuthInfo) -> Result<Client, Failure> {
    let mut config = config.clone();
    config.auth_info = user;
    let _entered = runtime.enter();
    client::build(config).map_err(|error| Failure::Misconfigured(error.to_string()))
}

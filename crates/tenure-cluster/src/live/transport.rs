//! Sends requests with current credentials, a few at a time and under a deadline, and retries temporary failures.

use std::time::{Duration, Instant};

use http::header::{ACCEPT, RETRY_AFTER};
use http::{Request, StatusCode};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use super::Connection;
use super::breaker::{Breaker, Topic};
use super::client::OwnConnection;
use super::credentials::CredentialProvider;
use super::failure::{Failure, Refusal};
use super::retry::Retries;
use super::runtime::Background;
use super::sign_in::SignIn;
use super::streams::Turns;
use super::target::Target;
use crate::threads::AT_ONCE;

pub(super) const JSON: &str = "application/json";

const DEFAULT_DEADLINE: Duration = Duration::from_secs(30);
/// Counted after decompression.
pub(super) const MAX_REPLY_BYTES: usize = 256 << 20;

pub(super) struct Transport {
    pub deadline: Duration,
    pub sign_in: Mutex<SignIn>,
    pub breaker: Mutex<Breaker>,
    /// Limits the requests in flight. If a server or proxy speaks only HTTP/1.1, each of them needs a connection.
    slots: Semaphore,
    pub turns: Turns,
    pub runtime: Background,
}

impl Transport {
    pub fn new(target: &Target, connection: &Connection) -> Result<Self, Failure> {
        let runtime = Background::start()
            .map_err(|error| Failure::Misconfigured(format!("cannot start threads: {error}")))?;
        let provider = CredentialProvider::new(target, connection.stdin_is_taken);
        let sign_in = SignIn::new(&runtime.handle, target.config.clone(), provider)?;
        Ok(Self {
            deadline: match connection.request_timeout {
                Some(Duration::ZERO) => Duration::MAX,
                chosen => chosen.unwrap_or(DEFAULT_DEADLINE),
            },
            sign_in: Mutex::new(sign_in),
            breaker: Mutex::default(),
            slots: Semaphore::new(AT_ONCE),
            turns: Turns::default(),
            runtime,
        })
    }

    /// The body of a 200 reply.
    pub fn get(&self, topic: &Topic, path: &str, accept: &str) -> Result<Vec<u8>, Failure> {
        self.send(topic, &|| Request::get(path).header(ACCEPT, accept).body(Body::empty()))
    }

    /// As [`Self::get`], for a page that is known to be long.
    pub fn get_long(&self, topic: &Topic, path: &str, accept: &str) -> Result<Vec<u8>, Failure> {
        self.send(topic, &|| {
            Request::get(path).header(ACCEPT, accept).extension(OwnConnection::LongPage).body(Body::empty())
        })
    }

    /// Returns the body of a successful reply. `request` is called again for each retry.
    pub fn send(
        &self,
        topic: &Topic,
        request: &dyn Fn() -> http::Result<Request<Body>>,
    ) -> Result<Vec<u8>, Failure> {
        // The slot is kept while waiting to retry, which eases the load on a server that asked for that.
        let _slot = self.runtime.handle.block_on(self.slots.acquire());
        self.breaker.lock().admit(topic)?;
        let reply = self.with_retries(Failure::is_transient, |client| {
            self.exchange(client, request().map_err(|_| Failure::Unreadable)?)
        });
        self.breaker.lock().note(topic, reply.as_ref().err());
        reply
    }

    /// A document that belongs to no collection.
    pub fn document<T: DeserializeOwned>(&self, group: &str, path: &str, accept: &str) -> Result<T, Failure> {
        let body = self.get(&Topic { group: group.to_owned(), collection: path.to_owned() }, path, accept)?;
        serde_json::from_slice(&body).map_err(|_| Failure::Unreadable)
    }

    /// Sends a request that carries credentials of its own, once.
    pub fn send_as_is(&self, request: Request<Body>) -> Result<Vec<u8>, Failure> {
        let _slot = self.runtime.handle.block_on(self.slots.acquire());
        let client = self.sign_in.lock().client_without_credentials(&self.runtime.handle)?;
        self.exchange(client, request)
    }

    fn with_retries<T>(
        &self,
        is_worth_retrying: impl Fn(&Failure) -> bool,
        attempt: impl Fn(Client) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (start, mut retries) = (Instant::now(), Retries::default());
        loop {
            let failure = match self.signed_in(&attempt) {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            match retries.wait_after(&failure, self.deadline.saturating_sub(start.elapsed())) {
                Some(wait) if is_worth_retrying(&failure) => std::thread::sleep(wait),
                _ => return Err(failure),
            }
        }
    }

    /// After a 401, tries once more with new credentials. That is safe for a write too, since the server did not act.
    fn signed_in<T>(&self, attempt: impl Fn(Client) -> Result<T, Failure>) -> Result<T, Failure> {
        let current = || self.sign_in.lock().client(&self.runtime.handle);
        let (client, generation) = current()?;
        let reply = attempt(client);
        let is_refused = reply.as_ref().is_err_and(|failure| failure.is(StatusCode::UNAUTHORIZED));
        if is_refused && self.sign_in.lock().renew_after_refusal(&self.runtime.handle, generation) {
            return attempt(current()?.0);
        }
        reply
    }

    /// Sends one request and reads its reply. That runs as a task on the runtime, beside the connection's own, because
    /// otherwise each piece of the body would wake this thread.
    fn exchange(&self, client: Client, request: Request<Body>) -> Result<Vec<u8>, Failure> {
        let mut exchange = self.runtime.handle.spawn(async move {
            read(client.send(request).await.map_err(|error| Failure::of_transport(&error))?).await
        });
        let ended = self.within(self.deadline, &mut exchange).inspect_err(|_| exchange.abort())?;
        ended.map_err(|error| Failure::Broken(error.to_string()))?
    }

    fn within<T>(&self, limit: Duration, future: impl Future<Output = T>) -> Result<T, Failure> {
        self.runtime.handle.block_on(within(limit, future))
    }
}

pub(super) async fn within<T>(limit: Duration, future: impl Future<Output = T>) -> Result<T, Failure> {
    tokio::time::timeout(limit, future).await.map_err(|_| Failure::Deadline(limit))
}

pub(super) async fn read(reply: http::Response<Body>) -> Result<Vec<u8>, Failure> {
    let (head, mut frames) = reply.into_parts();
    let mut body = Vec::new();
    while let Some(frame) = frames.frame().await {
        if let Ok(data) = frame.map_err(|error| Failure::of_transport(&error))?.into_data() {
            if body.len() + data.len() > MAX_REPLY_BYTES {
                return Err(Failure::TooLarge(MAX_REPLY_BYTES));
            }
            body.extend_from_slice(&data);
        }
    }
    if matches!(head.status, StatusCode::OK | StatusCode::CREATED | StatusCode::ACCEPTED) {
        return Ok(body);
    }
    let seconds = head.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
    Err(Failure::Refused(Refusal {
        code: head.status,
        retry_after: seconds.map(Duration::from_secs),
        status: serde_json::from_slice(&body).unwrap_or_default(),
    }))
}

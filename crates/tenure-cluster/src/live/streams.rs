//! Holds watches open. There may be a thousand, so they are tasks, and borrow a thread only for a step that blocks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::{ACCEPT, ACCEPT_ENCODING};
use http::{Request, Response, StatusCode};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use super::Live;
use super::breaker::Breaker;
use super::client::OwnConnection;
use super::failure::Failure;
use super::retry::{IfThrottled, Retries};
use super::sign_in::SignIn;
use super::transport::{MAX_REPLY_BYTES, Transport, read, within};
use crate::threads::AT_ONCE;

/// Bound the threads that tasks borrow. They are apart so that slow lists keep no watch from being opened again.
pub(super) struct Turns {
    sign_in: Semaphore,
    reads: Semaphore,
}

impl Default for Turns {
    fn default() -> Self {
        Self { sign_in: Semaphore::new(1), reads: Semaphore::new(AT_ONCE) }
    }
}

/// `None` if the runtime is shutting down.
async fn on_thread<T: Send + 'static>(
    turns: &Semaphore,
    step: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let _turn = turns.acquire().await;
    tokio::task::spawn_blocking(step).await.ok()
}

impl Live {
    pub(crate) fn runtime(&self) -> &Handle {
        &self.transport.runtime.handle
    }

    /// Lets a task make the reads that block. `None` if the runtime is shutting down.
    pub(crate) async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        reads: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Option<T> {
        let live = self.clone();
        on_thread(&self.transport.turns.reads, move || reads(&live)).await
    }
}

impl Transport {
    /// Streams a watch. `each` gets `None` when the reply starts and then each line, until it returns false.
    ///
    /// A watch does not count against the limit on requests in flight. Opening it is retried after a 401, and after a
    /// 429 if `if_throttled` says so. Other failures are left to the caller.
    pub async fn lines(
        self: &Arc<Self>,
        [path, accept]: [&str; 2],
        if_throttled: IfThrottled,
        silence: Duration,
        mut each: impl FnMut(Option<&[u8]>) -> Result<bool, Failure>,
    ) -> Result<(), Failure> {
        let (start, mut retries) = (Instant::now(), Retries::default());
        let reply = loop {
            let failure = match self.open_signed_in(path, accept).await {
                Ok(reply) => break reply,
                Err(failure) => failure,
            };
            let may_retry = if_throttled == IfThrottled::Retry && failure.is(StatusCode::TOO_MANY_REQUESTS);
            match retries.wait_after(&failure, self.deadline.saturating_sub(start.elapsed())) {
                Some(wait) if may_retry => tokio::time::sleep(wait).await,
                _ => return Err(failure),
            }
        };
        // The server answers again, so lists need not wait for the breaker's cooldown to end.
        *self.breaker.lock() = Breaker::default();
        let (mut frames, mut unfinished) = (reply.into_body(), Vec::new());
        let mut goes_on = each(None)?;
        while goes_on && let Some(frame) = within(silence, frames.frame()).await? {
            let data = frame.map_err(|error| Failure::of_transport(&error))?.into_data().unwrap_or_default();
            for piece in data.split_inclusive(|byte| *byte == b'\n') {
                unfinished.extend_from_slice(piece);
                if unfinished.len() > MAX_REPLY_BYTES {
                    return Err(Failure::TooLarge(MAX_REPLY_BYTES));
                }
                if piece.ends_with(b"\n") {
                    goes_on &= each(Some(&std::mem::take(&mut unfinished)))?;
                }
            }
        }
        Ok(())
    }

    async fn open_signed_in(self: &Arc<Self>, path: &str, accept: &str) -> Result<Response<Body>, Failure> {
        let (client, generation) = self.with_sign_in(SignIn::client).await?;
        match self.open(client, path, accept).await {
            Err(refusal) if refusal.is(StatusCode::UNAUTHORIZED) => {
                let renew = move |sign_in: &mut SignIn, runtime: &Handle| {
                    if sign_in.renew_after_refusal(runtime, generation) {
                        sign_in.client(runtime)
                    } else {
                        Err(refusal)
                    }
                };
                self.open(self.with_sign_in(renew).await?.0, path, accept).await
            }
            opened => opened,
        }
    }

    /// Signing in may run a plugin.
    async fn with_sign_in<T: Send + 'static>(
        self: &Arc<Self>,
        ask: impl FnOnce(&mut SignIn, &Handle) -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        let own = self.clone();
        let answer =
            on_thread(&self.turns.sign_in, move || ask(&mut own.sign_in.lock(), &own.runtime.handle));
        answer.await.unwrap_or_else(|| Err(Failure::Broken("Tenure is stopping".into())))
    }

    async fn open(&self, client: Client, path: &str, accept: &str) -> Result<Response<Body>, Failure> {
        // A compressor would hold events back.
        let request = Request::get(path)
            .header(ACCEPT, accept)
            .header(ACCEPT_ENCODING, "identity")
            .extension(OwnConnection::Watch)
            .body(Body::empty());
        let request = request.map_err(|_| Failure::Unreadable)?;
        let reply = within(self.deadline, client.send(request))
            .await?
            .map_err(|error| Failure::of_transport(&error))?;
        match reply.status() {
            StatusCode::OK => Ok(reply),
            _ => within(self.deadline, read(reply)).await?.and(Err(Failure::Unreadable)),
        }
    }
}

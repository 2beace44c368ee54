//! Keeps a user's callback from harming the module: it may fail, panic, wait for ever or block its thread.

use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tracing::Instrument;

use crate::Failure;
use crate::error::describe;

/// The ways in which a callback can fail.
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    Failed(String),
    Panicked(String),
    TimedOut,
}

impl Fault {
    pub fn cause(&self) -> &'static str {
        match self {
            Self::Failed(_) => "error",
            Self::Panicked(_) => "panic",
            Self::TimedOut => "timeout",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(reason) => write!(f, "failed: {reason}"),
            Self::Panicked(reason) => write!(f, "panicked: {reason}"),
            Self::TimedOut => f.write_str("did not finish in time"),
        }
    }
}

/// Turns an error or a panic into a fault.
pub(crate) async fn caught<T>(callback: impl Future<Output = Result<T, Failure>>) -> Result<T, Fault> {
    match AssertUnwindSafe(callback).catch_unwind().await {
        Ok(result) => result.map_err(|error| Fault::Failed(describe(&*error))),
        Err(panic) => Err(Fault::Panicked(panic_text(&*panic).into())),
    }
}

pub(crate) fn panic_text(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message")
}

/// Runs a callback on a blocking thread, away from the runtime's workers. When `limit` has passed, or when this
/// future is dropped, the callback is cancelled at its next `await`. A callback that blocks keeps its thread, but
/// nothing waits for it.
pub(crate) async fn on_own_thread<T: Send + 'static>(
    limit: Duration,
    callback: impl AsyncFnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Fault> {
    let (mut sender, answer) = oneshot::channel();
    let span = tracing::Span::current();
    tokio::task::spawn_blocking(move || {
        let outcome = Handle::current().block_on(async {
            tokio::select! {
                biased;
                () = sender.closed() => Err(Fault::TimedOut),
                outcome = caught(callback()).instrument(span) => outcome,
            }
        });
        sender.send(outcome).ok();
    });
    tokio::time::timeout(limit, answer).await.ok().and_then(Result::ok).unwrap_or(Err(Fault::TimedOut))
}

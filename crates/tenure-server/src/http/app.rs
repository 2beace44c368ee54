//! Who is asking, and the limits on what requests may cost.

use std::sync::Arc;

use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::header::{AUTHORIZATION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use tenure_cluster::CallerView;
use tokio::sync::Semaphore;

use crate::Service;
use crate::access::{AccessError, Caller, Gate};
use crate::board::LatestReport;

/// An answer other than the one asked for.
pub(super) struct Problem(pub StatusCode, pub String);

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.0, Json(serde_json::json!({"error": self.1}))).into_response();
        let advice = match self.0 {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<AccessError> for Problem {
    fn from(error: AccessError) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, format!("your rights could not be checked: {error}"))
    }
}

/// Threads for one sort of blocking work. So many run, so many more wait, and the rest are refused.
pub(super) struct Lane {
    running: Arc<Semaphore>,
    admitted: Semaphore,
}

impl Lane {
    fn new(running: usize, waiting: usize) -> Self {
        Self { running: Arc::new(Semaphore::new(running)), admitted: Semaphore::new(running + waiting) }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let busy = |_| Problem(StatusCode::TOO_MANY_REQUESTS, "too many requests are waiting".into());
        let _place = self.admitted.try_acquire().map_err(busy)?;
        // The work keeps its turn even if the client goes away.
        let turn = self.running.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(), turn).0).await;
        done.map_err(|_| Problem(StatusCode::INTERNAL_SERVER_ERROR, "the answer could not be made".into()))?
    }
}

pub(super) struct App {
    pub service: Arc<Service>,
    /// `None` where callers have the rights of the user who started the server.
    pub gate: Option<Gate>,
    pub questions: Lane,
    sign_ins: Lane,
    /// Making a restricted caller's board is slow, and must not hold up other questions.
    boards: Lane,
    /// A change wakes every event stream at once. They take turns, or they would fill the lanes and other callers
    /// would be refused.
    pub stream_turns: Semaphore,
}

impl App {
    pub fn new(service: Arc<Service>, gate: Option<Gate>) -> Self {
        Self {
            service,
            gate,
            questions: Lane::new(4, 256),
            sign_ins: Lane::new(16, 256),
            boards: Lane::new(2, 256),
            stream_turns: Semaphore::new(32),
        }
    }

    pub fn whole_board(&self) -> Result<Arc<LatestReport>, Problem> {
        self.service
            .latest()
            .ok_or_else(|| Problem(StatusCode::SERVICE_UNAVAILABLE, "the first sync is still running".into()))
    }
}

/// The sender of a request, once the API server has vouched for them.
#[derive(Clone)]
pub(super) struct Visitor {
    pub app: Arc<App>,
    pub caller: Option<Arc<Caller>>,
    token: Arc<str>,
}

impl FromRequestParts<Arc<App>> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, Problem> {
        let credentials =
            parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = credentials
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map_or("", |(_, token)| token.trim());
        Self { app: app.clone(), caller: None, token: token.into() }.checked().await
    }
}

impl Visitor {
    /// With the rights that the token has now.
    pub async fn checked(self) -> Result<Self, Problem> {
        if self.app.gate.is_none() {
            return Ok(self);
        }
        if self.token.is_empty() {
            return Err(Problem(StatusCode::UNAUTHORIZED, "send a Kubernetes bearer token".into()));
        }
        let app = self.app.clone();
        let check =
            move || match self.app.gate.as_ref().map(|gate| gate.admit(&self.token)).transpose()?.flatten() {
                Some(caller) => Ok(Self { caller: Some(caller), ..self }),
                None => {
                    Err(Problem(StatusCode::UNAUTHORIZED, "the cluster does not accept this token".into()))
                }
            };
        app.sign_ins.run(check).await
    }

    pub fn is_restricted(&self) -> bool {
        self.caller.as_ref().is_some_and(|caller| caller.is_restricted())
    }

    pub async fn board(&self) -> Result<Arc<LatestReport>, Problem> {
        let (whole, service) = (self.app.whole_board()?, self.app.service.clone());
        match self.caller.clone().filter(|caller| caller.is_restricted()) {
            Some(caller) => self.app.boards.run(move || Ok(caller.board(&service, whole))).await,
            None => Ok(whole),
        }
    }

    /// Blocks.
    pub fn view(&self, namespace: Option<&str>) -> Result<CallerView, Problem> {
        let source = self.app.service.source();
        let namespace = namespace.unwrap_or(&source.about().namespace).to_owned();
        let rights = self
            .app
            .gate
            .as_ref()
            .zip(self.caller.as_ref())
            .map(|(gate, caller)| gate.rights(caller, &namespace));
        Ok(CallerView::new(source, Some(&namespace), rights.transpose()?.flatten()))
    }
}

//! The state that all handlers share: who sent a request, and the limits on how much work requests may cause.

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
use crate::access::{AccessError, Authorizer, Caller};
use crate::latest_report::LatestReport;

/// An error response: its status, and the message for `{"error": …}`.
pub(super) struct Problem(pub StatusCode, pub String);

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let mut response = (self.0, Json(serde_json::json!({"error": self.1}))).into_response();
        let header = match self.0 {
            StatusCode::UNAUTHORIZED => Some((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some((RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(header.map(|(name, value)| (name, HeaderValue::from_static(value))));
        response
    }
}

impl From<AccessError> for Problem {
    fn from(error: AccessError) -> Self {
        Self(StatusCode::SERVICE_UNAVAILABLE, format!("your rights could not be checked: {error}"))
    }
}

/// Limits one sort of blocking work. A fixed number of jobs run at once, a fixed number wait, and the rest get 429.
pub(super) struct BlockingPool {
    running: Arc<Semaphore>,
    admitted: Semaphore,
}

impl BlockingPool {
    fn new(running: usize, waiting: usize) -> Self {
        Self { running: Arc::new(Semaphore::new(running)), admitted: Semaphore::new(running + waiting) }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let busy = |_| Problem(StatusCode::TOO_MANY_REQUESTS, "too many requests are waiting".into());
        let _place = self.admitted.try_acquire().map_err(busy)?;
        // The permit moves into the thread, since the work goes on even if the client disconnects.
        let permit = self.running.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || (work(), permit).0).await;
        done.map_err(|_| Problem(StatusCode::INTERNAL_SERVER_ERROR, "the answer could not be made".into()))?
    }
}

pub(super) struct App {
    pub service: Arc<Service>,
    /// `None` if the server asks for no tokens. Every caller then has the rights of the user who started the server.
    pub authorizer: Option<Authorizer>,
    pub questions: BlockingPool,
    token_checks: BlockingPool,
    /// Making a restricted caller's report is slow, so it has its own pool and does not hold up other requests.
    restricted_reports: BlockingPool,
    /// A change wakes every event stream at once. This limits how many streams work at a time, or they would fill the
    /// pools and other requests would be refused.
    pub stream_permits: Semaphore,
}

impl App {
    pub fn new(service: Arc<Service>, authorizer: Option<Authorizer>) -> Self {
        Self {
            service,
            authorizer,
            questions: BlockingPool::new(4, 256),
            token_checks: BlockingPool::new(16, 256),
            restricted_reports: BlockingPool::new(2, 256),
            stream_permits: Semaphore::new(32),
        }
    }

    pub fn full_report(&self) -> Result<Arc<LatestReport>, Problem> {
        self.service
            .latest()
            .ok_or_else(|| Problem(StatusCode::SERVICE_UNAVAILABLE, "the first sync is still running".into()))
    }
}

/// The sender of a request. Extracting this checks the bearer token, if the server asks for tokens.
#[derive(Clone)]
pub(super) struct Requester {
    pub app: Arc<App>,
    pub caller: Option<Arc<Caller>>,
    token: Arc<str>,
}

impl FromRequestParts<Arc<App>> for Requester {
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

impl Requester {
    /// Checks the token, and returns the requester with the rights that the token has now.
    pub async fn checked(self) -> Result<Self, Problem> {
        if self.app.authorizer.is_none() {
            return Ok(self);
        }
        if self.token.is_empty() {
            return Err(Problem(StatusCode::UNAUTHORIZED, "send a Kubernetes bearer token".into()));
        }
        let app = self.app.clone();
        let check = move || match self
            .app
            .authorizer
            .as_ref()
            .map(|authorizer| authorizer.authenticate(&self.token))
            .transpose()?
            .flatten()
        {
            Some(caller) => Ok(Self { caller: Some(caller), ..self }),
            None => Err(Problem(StatusCode::UNAUTHORIZED, "the cluster does not accept this token".into())),
        };
        app.token_checks.run(check).await
    }

    pub fn is_restricted(&self) -> bool {
        self.caller.as_ref().is_some_and(|caller| caller.is_restricted())
    }

    /// A caller with narrow rights is not told of the sources, whose names may be those of other namespaces.
    pub fn source_flags(&self) -> Vec<String> {
        let flags = self.app.service.source_flags.get().cloned().unwrap_or_default();
        if self.is_restricted() && !flags.is_empty() { vec!["SOURCES".to_owned()] } else { flags }
    }

    pub async fn report(&self) -> Result<Arc<LatestReport>, Problem> {
        let (full, service) = (self.app.full_report()?, self.app.service.clone());
        match self.caller.clone().filter(|caller| caller.is_restricted()) {
            Some(caller) => self.app.restricted_reports.run(move || Ok(caller.report(&service, full))).await,
            None => Ok(full),
        }
    }

    /// A reader of the cluster that refuses what the requester may not list. `namespace` becomes its default
    /// namespace. Blocks.
    pub fn view(&self, namespace: Option<&str>) -> Result<CallerView, Problem> {
        let reader = self.app.service.reader();
        let namespace = namespace.unwrap_or(&reader.about().namespace).to_owned();
        let rights = self
            .app
            .authorizer
            .as_ref()
            .zip(self.caller.as_ref())
            .map(|(authorizer, caller)| authorizer.rights(caller, &namespace));
        Ok(CallerView::new(reader, Some(&namespace), rights.transpose()?.flatten()))
    }
}

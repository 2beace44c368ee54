//! The handlers of a module's server: `/mutate`, `/validate`, the probes and `/metrics`.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode, header};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use subtle::ConstantTimeEq;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;

use crate::admission::{Route, decide};
use crate::isolate::on_own_thread;
use crate::metrics::{Counter, Histogram, Metrics};
use crate::module::Program;
use crate::{Options, Request, Response, Role};

const MIB: usize = 1024 * 1024;
/// The review of an update holds two objects of up to 1.5 MiB each, and Go's JSON escapes each `<` in them as six
/// bytes.
const LARGEST_REVIEW: usize = 20 * MIB;
/// How many reviews over 1 MiB may be received at once, so that a burst of them cannot exhaust the memory.
const LARGE_AT_ONCE: usize = 4;
/// While `LARGE_AT_ONCE` large reviews are being received, one that sends nothing for this long is refused, to free
/// its permit.
const LONGEST_STALL: Duration = Duration::from_secs(1);
const LONGEST_TIME_LIMIT: Duration = Duration::from_secs(30);

type Reply = http::Response<Full<Bytes>>;

/// An HTTP error, sent instead of an AdmissionReview.
struct Refusal(StatusCode, String);

pub(crate) struct Routes {
    program: Arc<Program>,
    admits: bool,
    path_token: Option<String>,
    ready: CancellationToken,
    large: Semaphore,
    mutate: RouteMetrics,
    validate: RouteMetrics,
}

struct RouteMetrics {
    allowed: Counter,
    denied: Counter,
    duration: Histogram,
}

impl RouteMetrics {
    fn new(metrics: &Metrics, route: Route) -> Self {
        let route = ("route", route.as_str());
        let reviews = |verdict| {
            metrics.counter("reviews", "Reviews that were answered", &[route, ("verdict", verdict)])
        };
        let duration = metrics.histogram(
            "review_duration_seconds",
            "Time from a review's headers to its answer",
            &[route],
        );
        Self { allowed: reviews("allowed"), denied: reviews("denied"), duration }
    }
}

impl Routes {
    pub fn new(program: Arc<Program>, options: &Options, ready: CancellationToken) -> Self {
        let [mutate, validate] = Route::BOTH.map(|route| RouteMetrics::new(program.context.metrics(), route));
        let (admits, path_token) = (options.role != Role::Watcher, options.path_token.clone());
        Self { program, admits, path_token, ready, large: Semaphore::new(LARGE_AT_ONCE), mutate, validate }
    }

    pub async fn answer(&self, request: http::Request<Incoming>) -> Reply {
        let (head, body) = request.into_parts();
        let path = head.uri.path().trim_start_matches('/');
        let (first, token) = path.split_once('/').unwrap_or((path, ""));
        let route = Route::BOTH.into_iter().find(|route| self.admits && route.as_str() == first);
        match (&head.method, route, path) {
            (&Method::POST, Some(route), _) => {
                let review = self.review(route, token, self.time_limit(head.uri.query()), body).await;
                review.unwrap_or_else(|refusal| self.refuse(route, refusal))
            }
            (_, Some(_), _) => text(StatusCode::METHOD_NOT_ALLOWED, "a review is sent with POST"),
            (&Method::GET, _, "livez") => {
                match on_own_thread(Duration::from_secs(2), async || Ok(())).await {
                    Ok(()) => text(StatusCode::OK, "ok"),
                    // Only a restart frees the threads of callbacks that block for ever.
                    Err(_) => text(StatusCode::SERVICE_UNAVAILABLE, "no thread is left for callbacks"),
                }
            }
            (&Method::GET, _, "healthz") if self.ready.is_cancelled() => text(StatusCode::OK, "ok"),
            (&Method::GET, _, "healthz") => text(StatusCode::SERVICE_UNAVAILABLE, "loading"),
            (&Method::GET, _, "metrics") => {
                let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
                reply(StatusCode::OK, format, self.program.context.metrics().text())
            }
            _ => text(StatusCode::NOT_FOUND, "no such path"),
        }
    }

    /// How long the API server will wait for the response. It states that in the query string, as in `?timeout=10s`.
    fn time_limit(&self, query: Option<&str>) -> Duration {
        let stated = query
            .into_iter()
            .flat_map(|query| query.split('&'))
            .find_map(|pair| pair.strip_prefix("timeout="));
        let stated =
            stated.and_then(|text| Duration::try_from(text.parse::<jiff::SignedDuration>().ok()?).ok());
        stated
            .filter(|time| !time.is_zero())
            .unwrap_or(self.program.settings.webhook_timeout)
            .min(LONGEST_TIME_LIMIT)
    }

    async fn review(
        &self,
        route: Route,
        token: &str,
        time_limit: Duration,
        body: Incoming,
    ) -> Result<Reply, Refusal> {
        let start = Instant::now();
        let expected = self.path_token.as_deref().unwrap_or_default();
        if !bool::from(token.as_bytes().ct_eq(expected.as_bytes())) {
            return Err(Refusal(StatusCode::UNAUTHORIZED, "wrong path token".into()));
        }
        if !self.ready.is_cancelled() {
            return Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, "the module is still loading".into()));
        }
        let request = Arc::new(timeout(time_limit, self.receive(body)).await.map_err(|_| late())??);
        let response =
            decide(&self.program, route, &request, time_limit.saturating_sub(start.elapsed())).await;
        let body = response.to_review(request.uid());
        self.record(route, &request, &response, start.elapsed());
        Ok(reply(StatusCode::OK, "application/json", body))
    }

    async fn receive(&self, mut body: Incoming) -> Result<Request, Refusal> {
        let too_large = || {
            Refusal(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("a review has at most {} MiB", LARGEST_REVIEW / MIB),
            )
        };
        if body.size_hint().lower() > LARGEST_REVIEW as u64 {
            return Err(too_large());
        }
        let (mut bytes, mut permit) = (Vec::new(), None);
        loop {
            // A permit is taken once the bytes have arrived. A client must not be able to hold one just by announcing
            // a large `Content-Length`.
            if permit.is_none() && bytes.len() > MIB {
                permit = self.large.acquire().await.ok();
            }
            let frame = match timeout(LONGEST_STALL, body.frame()).await {
                Ok(Some(frame)) => {
                    frame.map_err(|error| Refusal(StatusCode::BAD_REQUEST, error.to_string()))?
                }
                Ok(None) => break,
                Err(_) if permit.is_some() && self.large.available_permits() == 0 => return Err(late()),
                Err(_) => continue,
            };
            bytes.extend_from_slice(&frame.into_data().unwrap_or_default());
            if bytes.len() > LARGEST_REVIEW {
                return Err(too_large());
            }
        }
        Request::parse(&bytes)
            .map_err(|reason| Refusal(StatusCode::BAD_REQUEST, format!("no AdmissionReview: {reason}")))
    }

    fn record(&self, route: Route, request: &Request, response: &Response, duration: Duration) {
        let metrics = if route == Route::Mutate { &self.mutate } else { &self.validate };
        metrics.duration.observe(duration.as_secs_f64());
        if response.is_allowed() { &metrics.allowed } else { &metrics.denied }.increment();
        if !request.is_secret() {
            tracing::debug!(
                uid = request.uid(),
                object = request.reviewed_json(),
                patch = response.patch(),
                "body"
            );
        }
        tracing::info!(
            route = route.as_str(),
            uid = request.uid(),
            operation = request.operation().as_str(),
            kind = request.kind(),
            namespace = request.namespace(),
            name = request.stated_name(),
            allowed = response.is_allowed(),
            micros = duration.as_micros() as u64,
            "review"
        );
    }

    fn refuse(&self, route: Route, Refusal(status, reason): Refusal) -> Reply {
        tracing::warn!(route = route.as_str(), status = status.as_u16(), reason, "refused");
        let help = "Requests to a webhook that got no verdict";
        self.program.context.metrics().counter("refusals", help, &[("status", status.as_str())]).increment();
        text(status, &reason)
    }
}

fn late() -> Refusal {
    Refusal(StatusCode::REQUEST_TIMEOUT, "the review did not arrive in time".into())
}

fn text(status: StatusCode, text: &str) -> Reply {
    reply(status, "text/plain; charset=utf-8", format!("{text}\n"))
}

fn reply(status: StatusCode, format: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Reply::new(Full::new(body.into()));
    *reply.status_mut() = status;
    reply.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(format));
    reply
}

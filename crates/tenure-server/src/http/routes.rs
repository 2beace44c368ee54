//! The table of routes, from which both the router and the OpenAPI document are built.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{StatusCode, Uri};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Router, middleware};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::app::{App, Problem, Requester};
use super::openapi::{self, Route};
use super::questions::{self, Answer};
use super::{parameters, same_origin, stream};
use crate::{metrics, page};

#[rustfmt::skip]
pub(super) fn routes() -> Vec<Route> {
    vec![
        report("/api/v1/scan", "Drift of everything declared", "Drift", questions::scan),
        report("/api/v1/drift", "Drift of one object", "Drift", questions::drift),
        report("/api/v1/status", "Health of an object, or of all of a type", "Status", questions::status),
        report("/api/v1/why", "What controls an object, and what deployed that", "Why", questions::why),
        report("/api/v1/tree", "What an object owns or manages", "Tree", questions::tree),
        report("/api/v1/impact", "What deleting an object would break and delete", "Impact", questions::impact),
        report("/api/v1/orphans", "What has lost its owner or deployer", "Orphans", questions::orphans),
        report("/api/v1/history", "What changed, newest first", "History", questions::history),
        report("/api/v1/overview", "A short row for each declared object and release", "Overview", questions::overview),
        report("/api/v1/undeclared", "Search the objects that the overview lacks", "Undeclared", questions::undeclared),
        Route::text("/api/v1/changes", "The overview, then its changes", "text/event-stream", get(stream::changes))
            .with_description(
                "One event `overview` with an Overview, then an event `change` with a Change for each change and \
                 every 15 seconds.",
            ),
        Route::text("/metrics", "Prometheus metrics", "application/openmetrics-text", get(scrape)),
        Route::text("/healthz", "The process is alive", "text/plain", get("ok\n")).without_token(),
        Route::text("/readyz", "The first sync has ended", "text/plain", get(ready)).without_token(),
    ]
}

/// The handler's query type `Q` both parses the request and describes the route's parameters.
fn report<Q, F>(path: &'static str, summary: &str, schema: &str, handler: fn(Requester, Q) -> F) -> Route
where
    Q: DeserializeOwned + JsonSchema + Send + 'static,
    F: Future<Output = Answer> + Send + 'static,
{
    let handler =
        async move |requester: Requester, uri: Uri| handler(requester, parameters::parse(&uri)?).await;
    Route::report::<Q>(path, summary, schema, get(handler))
}

/// Serves [`routes`], the document that describes them, and the files of the web page.
pub(super) fn router(app: Arc<App>) -> Router {
    let routes = routes();
    let document = Bytes::from(format!("{:#}\n", openapi::document(&routes)));
    let mut router =
        Router::new().route("/api/v1/openapi.json", get(([(CONTENT_TYPE, openapi::JSON)], document)));
    for route in routes {
        router = router.route(route.path, route.handler);
    }
    for (path, format, content) in page::FILES {
        router = router.route(path, get(([(CONTENT_TYPE, *format)], *content)));
    }
    router
        .fallback(async || Problem(StatusCode::NOT_FOUND, "no such path".into()))
        .layer(middleware::from_fn_with_state(app.clone(), same_origin::enforce))
        .with_state(app)
}

async fn ready(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    app.full_report().map(|_| "ok\n")
}

async fn scrape(requester: Requester) -> Result<impl IntoResponse, Problem> {
    let service = &requester.app.service;
    let latest = match service.latest() {
        Some(_) if requester.caller.as_ref().is_some_and(|caller| !caller.may_scrape) => {
            Some(requester.report().await?)
        }
        full => full,
    };
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, format)], metrics::text(latest.as_deref(), service.freshness())))
}

//! Which path leads where.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Router, middleware};

use super::app::{App, Problem, Visitor};
use super::{questions, screen, stream};
use crate::{metrics, page};

pub(super) fn router(app: Arc<App>) -> Router {
    let description = ([(CONTENT_TYPE, "application/json")], include_str!("../../openapi.json"));
    let mut router = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(scrape))
        .route("/api/v1/openapi.json", get(description))
        .route("/api/v1/changes", get(stream::changes))
        .nest("/api/v1", questions::routes());
    for (path, format, content) in page::FILES {
        router = router.route(path, get(([(CONTENT_TYPE, *format)], *content)));
    }
    router
        .fallback(async || Problem(StatusCode::NOT_FOUND, "no such path".into()))
        .layer(middleware::from_fn_with_state(app.clone(), screen::screen))
        .with_state(app)
}

async fn ready(State(app): State<Arc<App>>) -> Result<&'static str, Problem> {
    app.whole_board().map(|_| "ok\n")
}

async fn scrape(visitor: Visitor) -> Result<impl IntoResponse, Problem> {
    let service = &visitor.app.service;
    let board = match service.latest() {
        Some(_) if visitor.caller.as_ref().is_some_and(|caller| !caller.may_scrape) => {
            Some(visitor.board().await?)
        }
        whole => whole,
    };
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, format)], metrics::text(board.as_deref(), service.freshness())))
}

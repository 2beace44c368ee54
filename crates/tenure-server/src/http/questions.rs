//! The questions of the command line, as routes.

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, Query};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get};
use serde::{Deserialize, Serialize};
use tenure_cluster::{CallerView, ClusterReader};
use tenure_core::ObjectRef;
use tenure_core::naming::{Named, NamespaceName, NamingError};
use tenure_core::selector::Selector;
use tenure_engine::Selection;

use super::app::{App, Problem, Visitor};
use super::stream::Overview;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/scan", get(scan))
        .route("/overview", get(overview))
        .route("/drift", get(drift))
        .route(
            "/status",
            question(|source, asked| Ok(tenure_engine::status(source, &asked.some()?, &asked.selection()?)?)),
        )
        .route("/why", question(|source, asked| Ok(tenure_engine::why(source, &asked.one()?)?)))
        .route("/tree", question(|source, asked| Ok(tenure_engine::tree(source, &asked.one()?)?)))
        .route("/impact", question(|source, asked| Ok(tenure_engine::impact(source, &asked.one()?)?)))
        .route(
            "/orphans",
            question(|source, asked| {
                Ok(tenure_engine::orphans(source, asked.nothing_named()?.all_namespaces))
            }),
        )
}

/// A parameter that is not understood is refused: ignoring it would answer another question.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asked {
    r#ref: Option<String>,
    namespace: Option<NamespaceName>,
    selector: Option<String>,
    #[serde(skip)]
    is_cluster_wide: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

struct Parameters<T>(T);

impl<T: serde::de::DeserializeOwned> FromRequestParts<Arc<App>> for Parameters<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &Arc<App>) -> Result<Self, Problem> {
        Query::try_from_uri(&parts.uri)
            .map(|Query(parameters)| Self(parameters))
            .map_err(|error| misasked(error.body_text()))
    }
}

fn misasked(reason: impl ToString) -> Problem {
    Problem(StatusCode::BAD_REQUEST, reason.to_string())
}

impl From<NamingError> for Problem {
    fn from(error: NamingError) -> Self {
        misasked(error)
    }
}

impl Asked {
    fn some(&self) -> Result<Vec<Named>, Problem> {
        let word = self.r#ref.clone().ok_or_else(|| misasked("name an object, as in ref=deploy/web"))?;
        let named = Named::parse(&[word])?;
        Selection { all_namespaces: false, labels: self.selector.clone().unwrap_or_default() }
            .check(&named)?;
        Ok(named)
    }

    fn one(&self) -> Result<Named, Problem> {
        Ok(Named::only(self.some()?)?)
    }

    /// A type without a name stands for its objects in the server's whole scope, unless a namespace is named.
    fn selection(&self) -> Result<Selection, Problem> {
        let labels = self.selector.clone().unwrap_or_default();
        Selector::parse(&labels).map_err(|error| misasked(format!("selector: {error}")))?;
        Ok(Selection { all_namespaces: self.is_cluster_wide, labels })
    }

    fn nothing_named(&self) -> Result<Selection, Problem> {
        if self.r#ref.is_some() || self.selector.is_some() {
            Err(misasked("this question takes only a namespace"))
        } else {
            self.selection()
        }
    }

    fn namespace(&self) -> Option<&str> {
        self.namespace.as_ref().map(|name| name.0.as_str())
    }
}

/// The body is the command's own document, so its freshness goes in headers.
async fn answer(
    visitor: Visitor,
    make: impl FnOnce(&Visitor) -> Result<Vec<u8>, Problem> + Send + 'static,
) -> Result<Response, Problem> {
    let app = visitor.app.clone();
    app.whole_board()?;
    let freshness = app.service.freshness();
    let body = app.questions.run(move || make(&visitor)).await?;
    let headers = [
        ("tenure-current", freshness.current.to_string()),
        ("tenure-confirmed-at", freshness.confirmed_at.to_string()),
    ];
    Ok(([(CONTENT_TYPE, "application/json")], headers, body).into_response())
}

fn json(document: &impl Serialize) -> Result<Vec<u8>, Problem> {
    serde_json::to_vec(document)
        .map_err(|error| Problem(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

fn question<R: Serialize + 'static>(
    ask: fn(&CallerView, &Asked) -> Result<R, Problem>,
) -> MethodRouter<Arc<App>> {
    get(async move |visitor: Visitor, Parameters(mut asked): Parameters<Asked>| {
        asked.is_cluster_wide = asked.namespace.is_none() && !visitor.app.service.is_namespaced();
        answer(visitor, move |visitor| json(&ask(&visitor.view(asked.namespace())?, &asked)?)).await
    })
}

async fn scan(visitor: Visitor, _: Parameters<Nothing>) -> Result<Response, Problem> {
    let board = visitor.board().await?;
    answer(visitor, move |_| json(&*board.report)).await
}

async fn overview(visitor: Visitor, _: Parameters<Nothing>) -> Result<Response, Problem> {
    let board = visitor.board().await?;
    answer(visitor, move |visitor| json(&Overview::new(&board, &visitor.app.service))).await
}

async fn drift(visitor: Visitor, Parameters(asked): Parameters<Asked>) -> Result<Response, Problem> {
    let board = visitor.board().await?;
    answer(visitor, move |visitor| {
        let view = visitor.view(asked.namespace())?;
        let (named, namespace) = (asked.one()?, view.about().namespace.as_str());
        // An object may be declared, and missing, in a kind that the cluster does not serve.
        let as_declared = |unknown: NamingError| {
            let mut declared = board.report.objects.iter().map(|report| &report.object);
            let is_spelled =
                |id: &&ObjectRef| asked.r#ref == Some(format!("{}.{}/{}", id.kind, id.group, id.name));
            declared.find(is_spelled).map(ObjectRef::group_kind).ok_or(unknown)
        };
        let kind = named.kind(view.discovery()).or_else(as_declared)?;
        json(&board.report.narrowed(&kind, namespace, named.name.as_deref().unwrap_or_default()))
    })
    .await
}

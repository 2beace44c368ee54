//! The handlers of the routes that answer with a report, most of them the same report as a command's.

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use tenure_cluster::{CallerView, ClusterReader};
use tenure_core::ObjectRef;
use tenure_core::drift::DriftReport;
use tenure_core::naming::NamingError;
use tenure_core::report::Coverage;
use tenure_core::rules::Rules;

use super::app::{Problem, Requester};
use super::openapi::{CONFIRMED_AT, CURRENT, JSON};
use super::parameters::{
    HistoryQuery, Namespace, NoQuery, ObjectQuery, OrphansQuery, SearchQuery, StatusQuery,
};
use super::stream::Overview;

const MOST_UNDECLARED: usize = 50;

pub(super) type Answer = Result<Response, Problem>;

pub(super) async fn scan(requester: Requester, _: NoQuery) -> Answer {
    let latest = requester.report().await?;
    answer(requester, move |_| json(&*latest.report)).await
}

pub(super) async fn overview(requester: Requester, _: NoQuery) -> Answer {
    let latest = requester.report().await?;
    answer(requester, move |requester| {
        json(&Overview::new(&latest, requester, requester.app.service.freshness()))
    })
    .await
}

pub(super) async fn drift(requester: Requester, query: ObjectQuery) -> Answer {
    #[derive(serde::Serialize)]
    #[serde(rename_all = "camelCase")]
    struct WithSources {
        #[serde(flatten)]
        report: DriftReport,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        source_flags: Vec<String>,
    }
    let (latest, source_flags) = (requester.report().await?, requester.source_flags());
    ask(requester, query.namespace.clone(), move |view, _| {
        let (named, namespace) = (query.object()?, view.about().namespace.as_str());
        // Discovery does not know a kind that the cluster does not serve, yet an object of that kind may be declared.
        let find_declared = |unknown: NamingError| {
            let mut declared = latest.report.objects.iter().map(|report| &report.object);
            let is_named = |id: &&ObjectRef| {
                query.written_ref() == Some(&format!("{}.{}/{}", id.kind, id.group, id.name))
            };
            declared.find(is_named).map(ObjectRef::group_kind).ok_or(unknown)
        };
        let kind = named.kind(view.discovery()).or_else(find_declared)?;
        let report = latest.report.narrowed(&kind, namespace, named.name.as_deref().unwrap_or_default());
        Ok(WithSources { report, source_flags })
    })
    .await
}

pub(super) async fn status(requester: Requester, query: StatusQuery) -> Answer {
    let all_namespaces = searches_all_namespaces(&requester, &query.namespace);
    ask(requester, query.namespace.clone(), move |view, rules| {
        let mut report =
            tenure_engine::status(view, rules, &query.objects()?, &query.selection(all_namespaces)?)?;
        restate(view, &mut report.coverage);
        Ok(report)
    })
    .await
}

pub(super) async fn why(requester: Requester, query: ObjectQuery) -> Answer {
    ask(requester, query.namespace.clone(), move |view, _| Ok(tenure_engine::why(view, &query.object()?)?))
        .await
}

pub(super) async fn tree(requester: Requester, query: ObjectQuery) -> Answer {
    ask(requester, query.namespace.clone(), move |view, rules| {
        Ok(tenure_engine::tree(view, rules, &query.object()?)?)
    })
    .await
}

pub(super) async fn impact(requester: Requester, query: ObjectQuery) -> Answer {
    ask(requester, query.namespace.clone(), move |view, rules| {
        Ok(tenure_engine::impact(view, rules, &query.object()?)?)
    })
    .await
}

pub(super) async fn orphans(requester: Requester, query: OrphansQuery) -> Answer {
    let all_namespaces = searches_all_namespaces(&requester, &query.namespace);
    ask(requester, query.namespace.clone(), move |view, rules| {
        query.check()?;
        let mut report = tenure_engine::orphans(view, rules, all_namespaces, query.unused);
        restate(view, &mut report.coverage);
        Ok(report)
    })
    .await
}

pub(super) async fn history(requester: Requester, query: HistoryQuery) -> Answer {
    let (all_namespaces, service) =
        (searches_all_namespaces(&requester, &query.namespace), requester.app.service.clone());
    ask(requester, query.namespace.clone(), move |view, _| {
        let (object, recorded) = (query.object()?, service.recorded.get());
        let question = tenure_engine::HistoryQuery {
            all_namespaces: all_namespaces && object.is_none(),
            object,
            since: query.since.as_ref().map(|since| since.0.unsigned_abs()),
            limit: query.limit(),
            audit_logs: &[],
            store: recorded.map(|it| it.file.as_path()),
            may_see: &|object| view.may_see(object),
        };
        let mut report = tenure_engine::history(view, &service.policy.classes, &question).map_err(
            |error| match error {
                tenure_engine::Error::Naming(error) => error.into(),
                error => Problem(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()),
            },
        )?;
        restate(view, &mut report.coverage);
        report.coverage.add(recorded.and_then(|it| it.failure.lock().clone()));
        Ok(report)
    })
    .await
}

#[derive(Serialize)]
struct Undeclared {
    #[serde(flatten)]
    coverage: Coverage,
    /// How many objects match. `objects` has only the first of them.
    total: usize,
    objects: Vec<ObjectRef>,
}

pub(super) async fn undeclared(requester: Requester, query: SearchQuery) -> Answer {
    let latest = requester.report().await?;
    let all_namespaces = searches_all_namespaces(&requester, &query.namespace);
    ask(requester, query.namespace.clone(), move |view, _| {
        let (mut objects, gaps) = tenure_engine::find(view, query.text(), all_namespaces);
        objects.retain(|found| latest.report.objects.binary_search_by(|it| it.object.cmp(found)).is_err());
        let total = objects.len();
        objects.truncate(MOST_UNDECLARED);
        Ok(Undeclared {
            coverage: Coverage::new(gaps.into_iter().map(|gap| view.restate(gap))),
            total,
            objects,
        })
    })
    .await
}

/// Makes the gaps of a search of the whole cluster name the rights that the caller lacks in their own namespaces.
fn restate(view: &CallerView, coverage: &mut Coverage) {
    let gaps = std::mem::take(&mut coverage.gaps);
    coverage.add(gaps.into_iter().map(|gap| view.restate(gap)));
}

/// A search covers everything that the server follows, unless the request names a namespace.
fn searches_all_namespaces(requester: &Requester, namespace: &Option<Namespace>) -> bool {
    namespace.is_none() && !requester.app.service.is_namespaced()
}

/// Answers with the report that `question` makes from the cluster, as far as the requester may read it.
async fn ask<R: Serialize>(
    requester: Requester,
    namespace: Option<Namespace>,
    question: impl FnOnce(&CallerView, &Rules) -> Result<R, Problem> + Send + 'static,
) -> Answer {
    answer(requester, move |requester| {
        json(&question(
            &requester.view(namespace.as_ref().map(Namespace::as_str))?,
            &requester.app.service.policy.rules,
        )?)
    })
    .await
}

/// Makes the body on a blocking thread. The body is exactly the command's JSON, so its freshness goes in headers.
async fn answer(
    requester: Requester,
    make_body: impl FnOnce(&Requester) -> Result<Vec<u8>, Problem> + Send + 'static,
) -> Answer {
    let app = requester.app.clone();
    app.full_report()?;
    let freshness = app.service.freshness();
    let body = app.questions.run(move || make_body(&requester)).await?;
    let headers =
        [(CURRENT, freshness.current.to_string()), (CONFIRMED_AT, freshness.confirmed_at.to_string())];
    Ok(([(CONTENT_TYPE, JSON)], headers, body).into_response())
}

fn json(document: &impl Serialize) -> Result<Vec<u8>, Problem> {
    serde_json::to_vec(document)
        .map_err(|error| Problem(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))
}

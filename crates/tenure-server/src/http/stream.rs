//! The overview, and its changes as server-sent events.

use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::{Event, Sse};
use futures::{Stream, StreamExt, stream};
use serde::Serialize;
use tenure_cluster::Freshness;
use tenure_core::ObjectRef;
use tenure_core::report::{Coverage, Observed};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};

use super::app::{Problem, Requester};
use crate::Service;
use crate::latest_report::LatestReport;
use crate::rows::{Row, difference};

const HEARTBEAT: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Serialize)]
pub(super) struct Overview<'b> {
    #[serde(flatten)]
    coverage: Coverage,
    #[serde(flatten)]
    cluster: &'b Observed,
    freshness: Freshness,
    objects: &'b [Row],
}

impl<'b> Overview<'b> {
    pub fn new(latest: &'b LatestReport, service: &Service) -> Self {
        Self {
            coverage: latest.coverage(),
            cluster: &latest.report.cluster,
            freshness: service.freshness(),
            objects: latest.rows(),
        }
    }
}

#[derive(Serialize)]
struct Change<'b> {
    #[serde(flatten)]
    coverage: Coverage,
    freshness: Freshness,
    changed: Vec<&'b Row>,
    removed: Vec<&'b ObjectRef>,
}

struct Subscription {
    requester: Requester,
    reports: watch::Receiver<Option<Arc<LatestReport>>>,
    sent: Arc<LatestReport>,
    pause: Duration,
}

pub(super) async fn changes(
    requester: Requester,
) -> Result<Sse<impl Stream<Item = Result<Event, axum::Error>>>, Problem> {
    let reports = requester.app.service.reports.subscribe();
    let (app, sent) = (requester.app.clone(), requester.report().await?);
    let (latest, service) = (sent.clone(), app.service.clone());
    let first = app
        .questions
        .run(move || Ok(Event::default().event("overview").json_data(Overview::new(&latest, &service))))
        .await?;
    let later = stream::unfold(Subscription { requester, reports, sent, pause: PAUSE }, Subscription::next);
    Ok(Sse::new(stream::iter([first]).chain(later)))
}

impl Subscription {
    /// Waits for the next event. A change that this caller may not see sends nothing and does not delay the
    /// heartbeat, so timing reveals nothing. The stream ends when the token is no longer accepted.
    async fn next(mut self) -> Option<(Result<Event, axum::Error>, Self)> {
        let heartbeat = Instant::now() + HEARTBEAT;
        loop {
            sleep(self.pause.min(heartbeat.saturating_duration_since(Instant::now()))).await;
            timeout_at(heartbeat, self.reports.changed()).await.ok();
            let app = self.requester.app.clone();
            let _permit = app.stream_permits.acquire().await.ok()?;
            let (start, is_due) = (Instant::now(), Instant::now() >= heartbeat);
            self.requester = self.requester.checked().await.ok()?;
            let latest = self.requester.report().await.ok()?;
            let (old, service) = (std::mem::replace(&mut self.sent, latest.clone()), app.service.clone());
            let compare = move || {
                let (coverage, (changed, removed)) =
                    (latest.coverage(), difference(old.rows(), latest.rows()));
                let is_news =
                    !changed.is_empty() || !removed.is_empty() || coverage.gaps != old.coverage().gaps;
                let change = Change { coverage, freshness: service.freshness(), changed, removed };
                Ok((is_news || is_due).then(|| Event::default().event("change").json_data(change)))
            };
            let event = app.questions.run(compare).await.ok()?;
            // A restricted caller's report is made from scratch each time. Pausing in proportion keeps one stream
            // from occupying the server.
            self.pause = if self.requester.is_restricted() { PAUSE.max(start.elapsed() * 4) } else { PAUSE };
            if let Some(event) = event {
                return Some((event, self));
            }
        }
    }
}

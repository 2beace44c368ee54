//! The overview, and its changes as server-sent events.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use axum::response::sse::{Event, Sse};
use futures::{Stream, StreamExt, stream};
use serde::Serialize;
use tenure_cluster::Freshness;
use tenure_core::ObjectRef;
use tenure_core::checkout;
use tenure_core::drift::{DriftReport, Summary};
use tenure_core::report::{Coverage, Observed};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};

use super::app::{Problem, Requester};
use crate::latest_report::LatestReport;
use crate::rows::{KindNames, Row, Rows, difference};

const HEARTBEAT: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(250);
/// A server can become current again without a new report, so a stream that has said otherwise looks this often.
const RECHECK: Duration = Duration::from_secs(1);

/// What the overview and each change say besides rows.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Heading<'b> {
    #[serde(flatten)]
    coverage: Coverage,
    freshness: Freshness,
    summary: &'b Summary,
    unused: &'b [String],
    unread_rules: &'b [String],
    /// For `--repo`: what was compared, in words.
    remarks: Vec<String>,
    kinds: &'b [KindNames],
}

impl<'b> Heading<'b> {
    fn new(latest: &'b LatestReport, freshness: Freshness) -> Self {
        let DriftReport { summary, unused, unread_rules, managers, .. } = &*latest.report;
        Self {
            coverage: latest.coverage(),
            freshness,
            summary,
            unused,
            unread_rules,
            remarks: checkout::remarks(managers),
            kinds: &latest.kinds,
        }
    }

    /// Whether anything but the time of the last confirmation differs.
    fn differs_from(&self, other: &Self) -> bool {
        let state = |it: &Self| {
            (it.freshness.current, it.freshness.reason, it.summary, it.unused, it.unread_rules, it.kinds)
        };
        (&self.coverage.gaps, &self.remarks) != (&other.coverage.gaps, &other.remarks)
            || state(self) != state(other)
    }
}

#[derive(Serialize)]
pub(super) struct Overview<'b> {
    #[serde(flatten)]
    heading: Heading<'b>,
    #[serde(flatten)]
    cluster: &'b Observed,
    /// The caller's name, if the server asks for tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<&'b str>,
    objects: Rows<'b>,
}

impl<'b> Overview<'b> {
    pub fn new(latest: &'b LatestReport, requester: &'b Requester, freshness: Freshness) -> Self {
        Self {
            heading: Heading::new(latest, freshness),
            cluster: &latest.report.cluster,
            user: requester.caller.as_ref().map(|caller| caller.name()),
            objects: Rows(latest),
        }
    }
}

#[derive(Serialize)]
struct Change<'b> {
    #[serde(flatten)]
    heading: Heading<'b>,
    changed: Vec<Cow<'b, Row>>,
    removed: Vec<&'b ObjectRef>,
}

struct Subscription {
    requester: Requester,
    reports: watch::Receiver<Option<Arc<LatestReport>>>,
    sent: Arc<LatestReport>,
    sent_freshness: Freshness,
    pause: Duration,
}

pub(super) async fn changes(
    requester: Requester,
) -> Result<Sse<impl Stream<Item = Result<Event, axum::Error>>>, Problem> {
    let reports = requester.app.service.reports.subscribe();
    let (app, sent) = (requester.app.clone(), requester.report().await?);
    let (latest, asker, freshness) = (sent.clone(), requester.clone(), app.service.freshness());
    let first = app
        .questions
        .run(move || {
            Ok(Event::default().event("overview").json_data(Overview::new(&latest, &asker, freshness)))
        })
        .await?;
    let subscription = Subscription { requester, reports, sent, sent_freshness: freshness, pause: PAUSE };
    let later = stream::unfold(subscription, Subscription::next);
    Ok(Sse::new(stream::iter([first]).chain(later)))
}

impl Subscription {
    /// Waits for the next event. A change that this caller may not see sends nothing and does not delay the
    /// heartbeat, so timing reveals nothing. The stream ends when the token is no longer accepted.
    async fn next(mut self) -> Option<(Result<Event, axum::Error>, Self)> {
        let heartbeat = Instant::now() + HEARTBEAT;
        loop {
            sleep(self.pause.min(heartbeat.saturating_duration_since(Instant::now()))).await;
            let is_behind = !self.sent_freshness.current && self.sent.report.cluster.snapshot_time.is_none();
            let wake = if is_behind { heartbeat.min(Instant::now() + RECHECK) } else { heartbeat };
            timeout_at(wake, self.reports.changed()).await.ok();
            let app = self.requester.app.clone();
            let _permit = app.stream_permits.acquire().await.ok()?;
            let (start, is_due) = (Instant::now(), Instant::now() >= heartbeat);
            self.requester = self.requester.checked().await.ok()?;
            let latest = self.requester.report().await.ok()?;
            let freshness = app.service.freshness();
            let old = std::mem::replace(&mut self.sent, latest.clone());
            let old_freshness = std::mem::replace(&mut self.sent_freshness, freshness);
            let compare = move || {
                let (heading, (changed, removed)) =
                    (Heading::new(&latest, freshness), difference(&old, &latest));
                let is_news = !changed.is_empty()
                    || !removed.is_empty()
                    || heading.differs_from(&Heading::new(&old, old_freshness));
                let change = Change { heading, changed, removed };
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

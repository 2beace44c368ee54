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

use super::app::{Problem, Visitor};
use crate::Service;
use crate::board::LatestReport;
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
    pub fn new(board: &'b LatestReport, service: &Service) -> Self {
        Self {
            coverage: board.coverage(),
            cluster: &board.report.cluster,
            freshness: service.freshness(),
            objects: board.rows(),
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

struct Listener {
    visitor: Visitor,
    boards: watch::Receiver<Option<Arc<LatestReport>>>,
    sent: Arc<LatestReport>,
    pause: Duration,
}

pub(super) async fn changes(
    visitor: Visitor,
) -> Result<Sse<impl Stream<Item = Result<Event, axum::Error>>>, Problem> {
    let boards = visitor.app.service.board.subscribe();
    let (app, sent) = (visitor.app.clone(), visitor.board().await?);
    let (board, service) = (sent.clone(), app.service.clone());
    let first = app
        .questions
        .run(move || Ok(Event::default().event("overview").json_data(Overview::new(&board, &service))))
        .await?;
    let later = stream::unfold(Listener { visitor, boards, sent, pause: PAUSE }, Listener::next);
    Ok(Sse::new(stream::iter([first]).chain(later)))
}

impl Listener {
    /// A change that this caller cannot see sends nothing, and does not move the heartbeat. The stream ends when the
    /// token does.
    async fn next(mut self) -> Option<(Result<Event, axum::Error>, Self)> {
        let heartbeat = Instant::now() + HEARTBEAT;
        loop {
            sleep(self.pause.min(heartbeat.saturating_duration_since(Instant::now()))).await;
            timeout_at(heartbeat, self.boards.changed()).await.ok();
            let app = self.visitor.app.clone();
            let _turn = app.stream_turns.acquire().await.ok()?;
            let (start, is_due) = (Instant::now(), Instant::now() >= heartbeat);
            self.visitor = self.visitor.checked().await.ok()?;
            let board = self.visitor.board().await.ok()?;
            let (old, service) = (std::mem::replace(&mut self.sent, board.clone()), app.service.clone());
            let compare = move || {
                let (coverage, (changed, removed)) = (board.coverage(), difference(old.rows(), board.rows()));
                let is_news =
                    !changed.is_empty() || !removed.is_empty() || coverage.gaps != old.coverage().gaps;
                let change = Change { coverage, freshness: service.freshness(), changed, removed };
                Ok((is_news || is_due).then(|| Event::default().event("change").json_data(change)))
            };
            let event = app.questions.run(compare).await.ok()?;
            // A restricted caller's board is made from scratch, which must not take up the server.
            self.pause = if self.visitor.is_restricted() { PAUSE.max(start.elapsed() * 4) } else { PAUSE };
            if let Some(event) = event {
                return Some((event, self));
            }
        }
    }
}

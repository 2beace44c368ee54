//! What all reports have in common.

use jiff::Timestamp;
use serde::Serialize;

use crate::{Gap, distinct_gaps};

/// How much of a question could be answered.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Coverage {
    api_version: &'static str,
    pub complete: bool,
    pub gaps: Vec<Gap>,
}

impl Coverage {
    pub fn new(gaps: impl IntoIterator<Item = Gap>) -> Self {
        let gaps = distinct_gaps(gaps);
        Self { api_version: "tenure.dev/v1", complete: gaps.is_empty(), gaps }
    }

    pub fn outcome(&self, has_findings: bool) -> Outcome {
        match (has_findings, self.complete) {
            (true, _) => Outcome::Findings,
            (false, true) => Outcome::Clean,
            (false, false) => Outcome::Incomplete,
        }
    }
}

/// The cluster that a report speaks of.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Observed {
    pub context: String,
    /// When the snapshot was taken, if the answer comes from one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_time: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing is wrong, and everything was observed.
    Clean,
    Findings,
    /// No findings, but something could not be observed.
    Incomplete,
}

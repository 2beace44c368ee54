//! What all reports have in common.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::{Gap, distinct_gaps};

pub(crate) const API_VERSION: &str = "tenure.dev/v1";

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
        Self { api_version: API_VERSION, complete: gaps.is_empty(), gaps }
    }

    pub fn add(&mut self, gaps: impl IntoIterator<Item = Gap>) {
        self.gaps = distinct_gaps(std::mem::take(&mut self.gaps).into_iter().chain(gaps));
        self.complete &= self.gaps.is_empty();
    }

    pub fn outcome(&self, has_findings: bool) -> Outcome {
        Outcome::of(has_findings, self.complete)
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

/// How much one entry of a report matters, worst first. It puts verdicts, health and remarks on one scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Broken,
    Wrong,
    /// What the question asked for, where that is neither good nor bad.
    Notable,
    Unobserved,
    Remark,
    Fine,
}

/// A report that can say how much each entry of its lists matters, so that a caller with little room can keep the worst.
pub trait Ranked {
    fn severities(&self) -> Severities;
}

/// The [`Severity`] of each entry of a report, by the JSON key of the entry's list and its index there.
#[derive(Debug, Default)]
pub struct Severities(BTreeMap<&'static str, Vec<Severity>>);

impl Severities {
    /// Starts with the list that every report has, `gaps`.
    pub(crate) fn new(coverage: &Coverage) -> Self {
        Self::default().with("gaps", &coverage.gaps, |_| Severity::Unobserved)
    }

    pub fn with<T>(mut self, list: &'static str, entries: &[T], severity: impl Fn(&T) -> Severity) -> Self {
        self.0.insert(list, entries.iter().map(severity).collect());
        self
    }

    /// The entries of a list that was not ranked, such as the orphans that `orphans` found, are `Notable`.
    pub fn of(&self, list: &str, index: usize) -> Severity {
        self.0.get(list).and_then(|entries| entries.get(index)).copied().unwrap_or(Severity::Notable)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing is wrong, and everything was observed.
    Clean,
    Findings,
    /// No findings, but something could not be observed.
    Incomplete,
}

impl Outcome {
    pub(crate) fn of(has_findings: bool, complete: bool) -> Self {
        match (has_findings, complete) {
            (true, _) => Self::Findings,
            (false, true) => Self::Clean,
            (false, false) => Self::Incomplete,
        }
    }
}

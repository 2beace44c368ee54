//! The reports of `why`, `tree`, `impact`, `orphans` and `status`, built on the ownership view.
//! Their JSON form is a public interface.

mod bodies;
pub(crate) mod cascade;
mod collector;
mod consequences;
mod descent;
mod impact;
pub(crate) mod manager;
mod orphans;
mod runtime;
mod status;
mod sweep;
mod terminating;
mod tree;
mod why;

use serde::Serialize;

pub use bodies::Bodies;
pub use collector::Cause;
pub use consequences::Consequence;
pub use descent::{ListSummary, Via};
pub use impact::{Held, ImpactReport, Victim, impact};
pub use manager::{Check, Evidence, Manager};
pub use orphans::{Orphan, OrphanReason, OrphansReport, orphans};
pub use runtime::{Class, RuntimeChild};
pub use status::{Below, StatusEntry, StatusReport, status, status_of_owned};
pub use sweep::Sweep;
pub use terminating::Awaited;
pub use tree::{Node, TreeReport, tree};
pub use why::{OwnerLink, WhyReport, why};

use crate::discovery::Discovery;
use crate::ownership::{Read, View};
use crate::report::{Coverage, Observed, Outcome};
use crate::{Gap, ObjectRef};

/// All that a question is answered from.
pub struct Inquiry<'s> {
    pub view: View<'s>,
    pub bodies: &'s dyn Bodies,
    pub discovery: &'s Discovery,
    pub cluster: Observed,
}

/// What every report about one object begins with.
#[derive(Debug, Serialize)]
pub struct Heading {
    #[serde(flatten)]
    pub coverage: Coverage,
    #[serde(flatten)]
    pub cluster: Observed,
    pub subject: Subject,
}

#[derive(Debug, Serialize)]
pub struct Subject {
    #[serde(flatten)]
    pub object: ObjectRef,
    pub read: Presence,
    /// For an absent object, the one that may have been meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<ObjectRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Presence {
    Present,
    Absent,
    Unobserved,
}

impl Subject {
    fn new(object: &ObjectRef, read: &Read) -> Self {
        let read = match read {
            Read::Present(_) => Presence::Present,
            Read::Absent => Presence::Absent,
            _ => Presence::Unobserved,
        };
        Self { object: object.clone(), read, suggestion: None }
    }
}

impl Inquiry<'_> {
    /// `whole` is false if the answer may be partial for a reason that no gap names.
    fn heading(&mut self, subject: &ObjectRef, mut gaps: Vec<Gap>, whole: bool) -> Heading {
        let read = self.view.read(subject);
        gaps.extend(self.view.gap_in(subject, &read));
        let mut coverage = Coverage::new(gaps);
        coverage.complete &= whole && read.object().is_some();
        Heading { coverage, cluster: self.cluster.clone(), subject: Subject::new(subject, &read) }
    }
}

impl Heading {
    pub fn outcome(&self) -> Outcome {
        self.coverage.outcome(self.subject.read == Presence::Absent)
    }
}

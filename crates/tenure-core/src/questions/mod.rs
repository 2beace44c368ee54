//! The reports of `why`, `tree`, `impact`, `orphans` and `status`, built on the ownership view.
//! Their JSON form is a public interface.

mod aftermath;
mod assessment;
mod bodies;
mod breaks;
pub(crate) mod cascade;
mod consequences;
pub(crate) mod deployed_by;
mod descendants;
mod endpoints;
mod garbage_collector;
mod impact;
mod links;
mod missing;
mod orphans;
mod overview;
mod profiles;
mod pruning;
mod runtime_children;
mod selection;
mod status;
mod sweep;
mod terminating;
mod tree;
mod unused;
mod users;
mod why;

use std::collections::HashMap;
use std::sync::Arc;

use serde::Serialize;

pub(crate) use aftermath::{Written, aftermath, may_make_objects};
pub use bodies::Bodies;
pub use breaks::{Break, Breakage, When};
pub use consequences::Consequence;
pub use deployed_by::{Check, Evidence, Manager};
pub use descendants::{ListSummary, Via};
pub use garbage_collector::Cause;
pub use impact::{Held, ImpactReport, Victim, impact};
pub use links::Link;
pub use orphans::{Orphan, OrphanReason, OrphansReport, orphans};
pub use overview::{Overview, SharedCause, overview};
pub use runtime_children::{Class, RuntimeChild};
pub use status::{Below, StatusEntry, StatusReport, status, status_of_owned};
pub use sweep::Sweep;
pub use terminating::Awaited;
pub use tree::{Node, TreeReport, tree};
pub use unused::Unused;
pub use why::{OwnerLink, WhyReport, why};

use crate::discovery::Discovery;
use crate::ownership::{Read, View};
use crate::report::{Coverage, Observed, Outcome};
use crate::rules::Rules;
use crate::{Gap, Lookup, ObjectRef};

/// Everything that is needed to answer a question about one cluster.
pub struct Inquiry<'s> {
    pub view: View<'s>,
    pub bodies: &'s dyn Bodies,
    pub discovery: &'s Discovery,
    pub cluster: Observed,
    rules: &'s Rules,
    /// Whether references matter only for health, so that those of running Pods need not be read.
    only_health: bool,
    profiles: HashMap<ObjectRef, Lookup<Arc<profiles::Profile>>>,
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

impl<'s> Inquiry<'s> {
    pub fn new(view: View<'s>, bodies: &'s dyn Bodies, discovery: &'s Discovery, cluster: Observed) -> Self {
        Self {
            view,
            bodies,
            discovery,
            cluster,
            rules: Rules::NONE,
            only_health: false,
            profiles: HashMap::new(),
        }
    }

    pub fn with_rules(self, rules: &'s Rules) -> Self {
        Self { rules, ..self }
    }

    /// `whole` is false if the answer may be partial for a reason that no gap names, such as the caller's
    /// restricted rights.
    fn heading(&mut self, subject: &ObjectRef, mut gaps: Vec<Gap>, whole: bool) -> Heading {
        let read = self.view.read(subject);
        gaps.extend(self.view.gap_of_read(subject, &read));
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

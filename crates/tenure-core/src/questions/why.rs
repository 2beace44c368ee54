//! What controls an object, and what deployed that?

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::manager::{Attribution, Evidence, Manager, attribute};
use super::{Heading, Inquiry};
use crate::ownership::{End, Object, Outcome, Read, Resolved, View};
use crate::report::{Ranked, Severities, Severity};
use crate::{Gap, ObjectRef};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WhyReport {
    #[serde(flatten)]
    pub heading: Heading,
    /// The subject, then each controller.
    pub chain: Vec<ObjectRef>,
    pub end: End,
    /// The controller reference that was not followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_at: Option<OwnerLink>,
    /// The references in the chain that are not controllers.
    pub other_owners: Vec<OwnerLink>,
    pub manager: Option<Manager>,
    /// Other managers that list the same object, or that it claims.
    pub conflicts: Vec<Manager>,
    /// Unless a list records the object: the managers whose lists might.
    pub unreadable_lists: Vec<ObjectRef>,
}

impl Ranked for WhyReport {
    fn severities(&self) -> Severities {
        Severities::new(&self.heading.coverage)
            // The chain is the answer itself, so it ranks first.
            .with("chain", &self.chain, |_| Severity::Broken)
            .with("conflicts", &self.conflicts, |_| Severity::Wrong)
            .with("unreadableLists", &self.unreadable_lists, |_| Severity::Unobserved)
    }
}

#[derive(Debug, Serialize)]
pub struct OwnerLink {
    #[serde(flatten)]
    pub owner: ObjectRef,
    /// `found`, or the word with which a chain would end here.
    #[serde(serialize_with = "found_or_end")]
    pub outcome: Option<End>,
    pub of: ObjectRef,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

fn found_or_end<S: serde::Serializer>(outcome: &Option<End>, out: S) -> Result<S::Ok, S::Error> {
    match outcome {
        Some(end) => end.serialize(out),
        None => out.serialize_str("found"),
    }
}

impl OwnerLink {
    pub(super) fn new(dependent: &Object, resolved: &Resolved) -> Self {
        Self {
            owner: resolved.target.clone(),
            outcome: Some(resolved.outcome.end()).filter(|end| *end != End::Root),
            of: dependent.id().clone(),
            detail: if let Outcome::Unknown(gap) = &resolved.outcome {
                Some(gap.detail.clone())
            } else {
                None
            },
        }
    }
}

pub fn why(inquiry: &mut Inquiry<'_>, subject: &ObjectRef) -> WhyReport {
    let view = &mut inquiry.view;
    let answer = view.chain(subject);
    let (objects, end, last) = match (answer.found, answer.subject) {
        (Some(chain), _) => (chain.objects, chain.end, chain.last),
        (None, Read::Absent) => (Vec::new(), End::Absent, None),
        (None, Read::Withheld) => (Vec::new(), End::Withheld, None),
        (None, _) => (Vec::new(), End::Unknown, None),
    };
    let mut gaps: Vec<Gap> = last.iter().filter_map(|last| view.gap_behind(last)).collect();
    view.expect_owners(objects.iter().map(|object| &**object));
    let mut other_owners = Vec::new();
    for object in &objects {
        for reference in object.references().iter().filter(|reference| !reference.controller) {
            let resolved = view.resolve(object, reference);
            gaps.extend(view.gap_behind(&resolved));
            other_owners.push(OwnerLink::new(object, &resolved));
        }
    }
    let attribution = nearest(view, &objects);
    gaps.extend(attribution.gaps);
    let is_recorded = is_recorded(attribution.manager.as_ref());
    let whole = answer.complete && (is_recorded || !(attribution.undecided || view.is_restricted()));
    WhyReport {
        heading: inquiry.heading(subject, gaps, whole),
        chain: objects.iter().map(|object| object.id().clone()).collect(),
        end,
        stopped_at: objects.last().zip(last).map(|(top, last)| OwnerLink::new(top, &last)),
        other_owners,
        manager: attribution.manager,
        conflicts: attribution.conflicts,
        unreadable_lists: if is_recorded { Vec::new() } else { attribution.unreadable },
    }
}

fn is_recorded(manager: Option<&Manager>) -> bool {
    manager.is_some_and(|manager| manager.evidence == Evidence::Recorded)
}

/// That of the nearest object which a list records, else that of the nearest with a claim.
fn nearest(view: &mut View<'_>, chain: &[Arc<Object>]) -> Attribution {
    let mut attributions: Vec<Attribution> = Vec::new();
    for object in chain {
        let attribution = attribute(view, object);
        if is_recorded(attribution.manager.as_ref()) {
            return attribution;
        }
        attributions.push(attribution);
    }
    let gaps = attributions.iter().flat_map(|attribution| attribution.gaps.clone()).collect();
    let undecided = attributions.iter().any(|attribution| attribution.undecided);
    let unreadable: BTreeSet<ObjectRef> =
        attributions.iter().flat_map(|attribution| attribution.unreadable.clone()).collect();
    let claimed = attributions.iter().position(|attribution| attribution.manager.is_some());
    Attribution {
        gaps,
        undecided,
        unreadable: Vec::from_iter(unreadable),
        ..attributions.into_iter().nth(claimed.unwrap_or(0)).unwrap_or_default()
    }
}

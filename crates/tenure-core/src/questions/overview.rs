//! `tenure status` with nothing named: what is broken here?

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::sweep::is_common_target;
use super::{Below, Inquiry, StatusReport, status};
use crate::health::State;
use crate::ownership::Object;
use crate::selector::Selector;
use crate::{Gap, Namespaces, ObjectRef};

/// A longer chain of controllers is taken for a cycle.
const MOST_CONTROLLERS: usize = 16;

#[derive(Debug, Serialize)]
pub struct Overview {
    /// How many top-level objects were assessed.
    pub examined: usize,
    /// The worst first, and then the one that affects most.
    pub causes: Vec<SharedCause>,
}

#[derive(Debug, Serialize)]
pub struct SharedCause {
    pub state: State,
    pub reason: String,
    pub message: String,
    pub objects: Vec<ObjectRef>,
}

/// The top-level objects that are not healthy, and what is not healthy below them.
pub fn overview(inquiry: &mut Inquiry<'_>, within: Namespaces<'_>, selector: &Selector) -> StatusReport {
    inquiry.only_health = true;
    let found = inquiry.view.search(None, within);
    let (mut objects, mut gaps) = (found.objects, [found.gaps, found.refused].concat());
    objects.retain(|object| !is_common_target(&object.id().group, &object.id().kind));
    gaps.retain(|gap| !is_common_target(&gap.group, &gap.kind));
    if !selector.is_empty() {
        let mut profiled = inquiry.profiled(objects, &mut gaps);
        profiled.retain(|it| selector.matches(|key| it.profile.offer.labels[key].as_str()));
        objects = profiled.into_iter().map(|it| it.object).collect();
    }
    let mut subjects = Vec::from_iter(top_level(&objects));
    let examined = subjects.len();
    if selector.is_empty() {
        let troubled = troubled(inquiry, &objects, &mut gaps);
        subjects.retain(|object| object.inventory.is_some() || troubled.contains(object.uid()));
    }
    let mut report =
        status(inquiry, &Vec::from_iter(subjects.iter().map(|it| (it.id().clone(), None))), Below::Tree);
    report.coverage.add(gaps);

    report.objects.retain(|entry| entry.health.state != State::Healthy);
    report.objects.sort_by_key(|entry| (entry.child.is_some(), entry.health.state));
    let shown: HashSet<ObjectRef> = report.asked().map(|entry| entry.subject.object.clone()).collect();
    report.objects.retain(|entry| {
        entry.child.as_ref().and_then(|child| child.of.as_ref()).is_none_or(|of| shown.contains(of))
    });

    let mut groups = BTreeMap::<_, Vec<ObjectRef>>::new();
    for entry in report.asked() {
        let cause = (entry.health.state, entry.health.reason.clone(), entry.health.message.clone());
        groups.entry(cause).or_default().push(entry.subject.object.clone());
    }
    let causes = groups.into_iter().map(|((state, reason, message), objects)| SharedCause {
        state,
        reason,
        message,
        objects,
    });
    let mut causes = Vec::from_iter(causes);
    causes.sort_by_key(|cause| (cause.state, std::cmp::Reverse(cause.objects.len())));
    StatusReport { overview: Some(Overview { examined, causes }), ..report }
}

/// The uids of the objects that are not healthy themselves, and of all their owners. Only below these is there anything to find.
fn troubled<'o>(
    inquiry: &mut Inquiry<'_>,
    objects: &'o [Arc<Object>],
    gaps: &mut Vec<Gap>,
) -> HashSet<&'o str> {
    let assessment = inquiry.assess_each(objects);
    gaps.extend(assessment.gaps);
    let by_uid: HashMap<&str, &Object> = objects.iter().map(|object| (object.uid(), &**object)).collect();
    let is_unwell =
        |object: &&Object| assessment.healths.get(object.id()).is_some_and(|it| it.state != State::Healthy);
    let (mut climbing, mut troubled) =
        (Vec::from_iter(objects.iter().map(|it| &**it).filter(is_unwell)), HashSet::new());
    while let Some(object) = climbing.pop() {
        if troubled.insert(object.uid()) {
            climbing.extend(object.references().iter().filter_map(|it| by_uid.get(it.uid.as_str())));
        }
    }
    troubled
}

/// The objects that no other among them controls.
fn top_level(objects: &[Arc<Object>]) -> impl Iterator<Item = &Arc<Object>> {
    let by_uid: HashMap<&str, &Object> = objects.iter().map(|object| (object.uid(), &**object)).collect();
    objects.iter().filter(move |object| {
        let controller = |object: &&Object| {
            by_uid
                .get(object.controller()?.uid.as_str())
                .copied()
                .filter(|it| it.id().namespace == object.id().namespace)
        };
        let chain = std::iter::successors(Some(&***object), controller).take(MOST_CONTROLLERS).count();
        chain == 1 || chain == MOST_CONTROLLERS
    })
}

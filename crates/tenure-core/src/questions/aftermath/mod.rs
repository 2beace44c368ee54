//! What a plan's writes and deletions mean for the objects around them.

mod breaks;
mod losses;
mod stale;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) use self::breaks::may_make_objects;
use super::Inquiry;
use super::profiles::{Profile, Profiled};
use crate::ownership::Object;
use crate::{Gap, ObjectRef, Reason};

/// An object that a plan creates or updates.
pub(crate) struct Written {
    before: Option<Profile>,
    after: Profiled,
    /// The keys of a ConfigMap or Secret that come, go or change.
    changed_keys: BTreeSet<String>,
    replaces_pods: bool,
}

impl Written {
    pub fn new(
        inquiry: &Inquiry<'_>,
        id: &ObjectRef,
        before: Option<&Value>,
        after: &RawValue,
        replaces_pods: bool,
    ) -> Option<Self> {
        let (object, after) =
            (Object::from_json(&id.group_kind(), after.get()).ok()?, serde_json::from_str(after.get()).ok()?);
        let profile = |body| Profile::of(inquiry.discovery, inquiry.rules, false, id, body);
        let mut changed_keys = BTreeSet::new();
        for before in before.iter().filter(|_| id.is("", "ConfigMap") || id.is("", "Secret")) {
            for (map, side) in
                ["data", "binaryData"].into_iter().flat_map(|map| [(map, *before), (map, &after)])
            {
                let keys = side[map].as_object().into_iter().flat_map(|entries| entries.keys());
                changed_keys.extend(keys.filter(|key| before[map][key] != after[map][key]).cloned());
            }
        }
        let written = Profiled { object: Arc::new(object), profile: Arc::new(profile(&after)) };
        Some(Self { before: before.map(profile), after: written, changed_keys, replaces_pods })
    }

    fn id(&self) -> &ObjectRef {
        self.after.id()
    }
}

/// One effect, on `object`, of the change to `cause`.
pub(crate) struct Found {
    pub object: ObjectRef,
    pub cause: ObjectRef,
    pub path: String,
    pub detail: String,
}

#[derive(Default)]
pub(crate) struct Aftermath {
    /// Each deleted object with one that goes along with it.
    pub also_deleted: Vec<(ObjectRef, ObjectRef)>,
    pub losses: Vec<Found>,
    pub breaks: Vec<Found>,
    pub stale: Vec<Found>,
    pub remarks: Vec<String>,
    pub gaps: Vec<Gap>,
    pub unsearched: Vec<Gap>,
}

impl Aftermath {
    /// For reads that few may make, and that most plans can do without.
    fn add_optional(&mut self, gaps: impl IntoIterator<Item = Gap>) {
        for gap in gaps {
            let is_refusal = matches!(gap.reason, Reason::Denied | Reason::NotCollected);
            if is_refusal { &mut self.unsearched } else { &mut self.gaps }.push(gap);
        }
    }
}

/// `expected` are the objects that will be there, though nothing else is known of them. For `makers`, see
/// [`may_make_objects`].
pub(crate) fn aftermath(
    inquiry: &mut Inquiry<'_>,
    written: &[Written],
    deleted: &[ObjectRef],
    expected: &HashSet<&ObjectRef>,
    makers: &[ObjectRef],
) -> Aftermath {
    let mut aftermath = Aftermath::default();
    let gone = losses::find(inquiry, deleted, &mut aftermath);
    breaks::find(inquiry, written, &gone, expected, makers, &mut aftermath);
    stale::find(inquiry, written, &gone, &mut aftermath);
    aftermath.unsearched = crate::distinct_gaps(aftermath.unsearched);
    aftermath
}

/// Whether a workload of Kubernetes' own controls the object, and so stands for it.
fn is_of_workload(object: &Profiled) -> bool {
    object.object.controller().is_some_and(|it| {
        matches!(it.api_version.as_str(), "apps/v1" | "batch/v1" | "v1") || it.kind == "Rollout"
    })
}

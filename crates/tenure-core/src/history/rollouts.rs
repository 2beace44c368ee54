//! A workload's rollouts, from the ReplicaSets or ControllerRevisions that it keeps.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Differ, Entry, Source, time_of};
use crate::path::FieldPath;
use crate::updates::level::items;
use crate::{ApiVersion, ObjectRef, patch};

/// One Pod template that a workload has had.
pub struct Revision {
    pub workload: ObjectRef,
    pub name: String,
    /// Each number that it has had, in order. A rollback gives an old template a new one.
    numbers: Vec<u64>,
    created: Timestamp,
    /// When its controller last wrote to more than its status.
    written: Timestamp,
    /// The workload, with nothing but the template.
    object: Value,
    cause: Option<String>,
}

impl Revision {
    /// `None` unless this is a ReplicaSet or a ControllerRevision of a workload that has a Pod template.
    pub fn of(json: &str) -> Option<Self> {
        let stored: Value = serde_json::from_str(json).ok()?;
        let (metadata, annotations) = (&stored["metadata"], &stored["metadata"]["annotations"]);
        let owner = items(&metadata["ownerReferences"]).find(|it| it["controller"] == true)?;
        let group = ApiVersion::parse(owner["apiVersion"].as_str()?)?.group;
        let workload = ObjectRef::new(
            group,
            owner["kind"].as_str()?,
            metadata["namespace"].as_str()?,
            owner["name"].as_str()?,
        );
        let texts = ["revision-history", "revision"]
            .map(|key| &annotations[format!("deployment.kubernetes.io/{key}")]);
        let numbers = texts
            .into_iter()
            .filter_map(Value::as_str)
            .flat_map(|it| it.split(','))
            .filter_map(|it| it.parse().ok());
        let numbers = Vec::from_iter(numbers.chain(stored["revision"].as_u64()));
        let mut template = stored.get("data").unwrap_or(&stored)["spec"].get("template")?.clone();
        for path in [&["$patch"][..], &["metadata", "labels", "pod-template-hash"]] {
            patch::set(&mut template, &FieldPath::of_fields(path).steps(), None);
        }
        let created = time_of(&metadata["creationTimestamp"])?;
        let writes = items(&metadata["managedFields"]).filter(|it| it["subresource"].is_null());
        (!numbers.is_empty()).then(|| Self {
            workload,
            name: metadata["name"].as_str().unwrap_or_default().to_owned(),
            numbers,
            created,
            written: writes.filter_map(|it| time_of(&it["time"])).max().unwrap_or(created),
            object: json!({"apiVersion": owner["apiVersion"], "spec": {"template": template}}),
            cause: annotations["kubernetes.io/change-cause"].as_str().map(str::to_owned),
        })
    }
}

/// `revisions` are all of one workload. If some are no longer kept, this also returns when the last hole ends.
pub fn of_revisions(revisions: &[Revision], differ: Differ<'_>) -> (Vec<Entry>, Option<Timestamp>) {
    let mut steps =
        Vec::from_iter(revisions.iter().flat_map(|it| it.numbers.iter().map(move |number| (*number, it))));
    steps.sort_by_key(|step| step.0);
    let (mut entries, mut whole_from) = (Vec::<Entry>::new(), None);
    for (index, &(number, revision)) in steps.iter().enumerate() {
        let previous =
            index.checked_sub(1).and_then(|index| steps.get(index)).filter(|it| number - it.0 == 1);
        let last_time = entries.last().map(|it| it.time);
        // A ControllerRevision forgets its old number, which leaves a hole. Nothing else writes to it.
        let is_renumbered = revision.workload.kind != "Deployment"
            && number > index as u64 + 1
            && revision.written > revision.created;
        let is_reused = is_renumbered
            || revision.numbers[0] != number
            || steps[..index].iter().any(|it| it.1.created > revision.created);
        let summary = match revision.numbers.iter().rfind(|earlier| **earlier < number) {
            Some(earlier) => format!("revision {number}, a rollback to revision {earlier}"),
            None if is_reused => format!("revision {number}, a rollback"),
            None if previous.is_none() && number > 1 => {
                format!("revision {number}; the one before is no longer kept")
            }
            None => format!("revision {number}"),
        };
        let cause = revision.cause.iter().filter(|_| revision.numbers.last() == Some(&number));
        let summary = cause.fold(summary, |summary, cause| format!("{summary}: {cause}"));
        let mut entry = Entry::new(&revision.workload, revision.created, Source::Rollout, summary);
        if is_renumbered {
            entry.time = revision.written;
        } else if is_reused {
            // Scaling writes to a ReplicaSet too, so this is only the latest that it can have been.
            let next = steps[index + 1..]
                .iter()
                .map(|it| it.1.created)
                .find(|it| Some(*it) >= last_time && *it > revision.created);
            (entry.since, entry.time) = (
                last_time,
                next.into_iter().fold(revision.written, Timestamp::min).max(last_time.unwrap_or(entry.time)),
            );
        }
        entry.fields = previous
            .map(|it| differ.between(&revision.workload, [&it.1.object, &revision.object], &[]).0)
            .unwrap_or_default();
        if previous.is_none() && number > 1 {
            whole_from = Some(entry.time);
        }
        entries.push(entry);
    }
    (entries, whole_from)
}

//! What the cluster remembers of single writes: the field managers' times, the guard's records, and Warning Events.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use serde_json::value::RawValue;

use super::{ChangedField, Entry, Source, time_of};
use crate::drift::attribute::{field_managers, is_editor};
use crate::drift::{Actor, Classes, EditRecord};
use crate::metadata::Metadata;
use crate::{ApiVersion, ObjectRef, deployers, sides};

/// A field manager's last write to an object.
pub struct Write {
    pub entry: Entry,
    /// Whether it is a person's edit.
    pub is_edit: bool,
    /// The deployments that the object says it belongs to.
    pub deployments: Vec<ObjectRef>,
}

impl Write {
    /// Those of one object, from its metadata. Unless `is_named`, what a controller made has none.
    pub fn all(id: &ObjectRef, json: &RawValue, is_named: bool, classes: &Classes) -> Vec<Self> {
        let metadata = Metadata::of(json.get()).unwrap_or_default();
        if !is_named
            && (sides::listing(&id.group_kind()) == sides::Listing::LeftOut
                || sides::is_generated(id, &metadata, classes))
        {
            return Vec::new();
        }
        let mut managers = field_managers::classify(metadata.managed_fields().unwrap_or_default(), classes);
        field_managers::mark_appliers_without_record(&mut managers);
        let deployments =
            Vec::from_iter(deployers::claims(id, &metadata).into_iter().map(|claim| claim.manager));
        let write = |manager: &field_managers::FieldManager| {
            let time = manager.entry.time.filter(|_| manager.entry.subresource != "status")?;
            let summary = if Some(time) == metadata.created() && !is_editor(manager, &managers) {
                "created"
            } else {
                "written; earlier writes by this manager are not kept"
            };
            let entry =
                Entry { by: vec![manager.writer()], ..Entry::new(id, time, Source::Manager, summary) };
            Some(Self { entry, is_edit: is_editor(manager, &managers), deployments: deployments.clone() })
        };
        // A controller that only keeps counters or finalizers would fill the timeline.
        let is_bookkeeping =
            |it: &field_managers::FieldManager| it.actor() == Actor::Controller && !it.entry.owns_content();
        managers.iter().filter(|it| !is_bookkeeping(it)).filter_map(write).collect()
    }
}

pub fn of_edit_record(record: &EditRecord) -> Entry {
    let what = if record.fields.is_empty() { "deleted" } else { "edited" };
    let reason = record.reason.iter().map(|reason| format!(", under a break-glass: {reason}"));
    let summary = String::from_iter(
        [what.to_owned()].into_iter().chain(reason).chain(record.undone.then(|| "; undone since".to_owned())),
    );
    let field = |path: &String| ChangedField { path: path.clone(), before: None, after: None, masked: false };
    let fields = record.fields.iter().map(|it| field(&it.path)).collect();
    Entry {
        by: vec![record.writer()],
        fields,
        ..Entry::new(&record.object, record.time, Source::Guard, summary)
    }
}

/// One entry for each warning: the newest, where an object has had it several times or the Pods of one workload share it.
pub fn of_warnings(mut warnings: Vec<Warning>) -> Vec<Entry> {
    warnings.sort_by_key(|it| std::cmp::Reverse((it.entry.time, it.entry.object.name.clone())));
    let mut alike = BTreeMap::<_, Vec<Warning>>::new();
    for warning in warnings {
        let mut family = warning.entry.object.clone();
        if family.is("", "Pod") {
            family.name.truncate(family.name.rfind('-').unwrap_or(family.name.len()));
        }
        alike.entry((family, warning.entry.summary.clone())).or_default().push(warning);
    }
    let folded = |all: Vec<Warning>| {
        let (count, pods) = (
            all.iter().fold(0_u64, |sum, it| sum.saturating_add(it.count)),
            BTreeSet::from_iter(all.iter().map(|it| &it.entry.object)).len(),
        );
        let since = all.iter().map(|it| it.entry.since.unwrap_or(it.entry.time)).min();
        let newest = all.into_iter().next()?.entry;
        let repeats = match (count, pods) {
            (..=1, _) => String::new(),
            (_, 1) => format!(" ({count} times)"),
            _ => format!(" ({count} times, in {pods} Pods)"),
        };
        Some(Entry {
            since: since.filter(|since| *since < newest.time),
            summary: newest.summary + &repeats,
            ..newest
        })
    };
    alike.into_values().filter_map(folded).collect()
}

pub struct Warning {
    pub entry: Entry,
    count: u64,
}

pub fn of_warning(event: &str) -> Option<Warning> {
    let event = serde_json::from_str::<Value>(event).ok().filter(|it| it["type"] == "Warning")?;
    let (about, text) =
        (&event["involvedObject"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
    let group =
        about["apiVersion"].as_str().and_then(ApiVersion::parse).map(|api| api.group).unwrap_or_default();
    let object = ObjectRef::new(group, text(&about["kind"]), text(&about["namespace"]), text(&about["name"]));
    let time = crate::health::Warning::time_of(&event)?;
    let count = event["series"]["count"].as_u64().or(event["count"].as_u64()).unwrap_or(1);
    let summary = format!("{}: {}", text(&event["reason"]), text(&event["message"]));
    let entry = Entry {
        since: time_of(&event["firstTimestamp"]),
        ..Entry::new(&object, time, Source::Event, summary)
    };
    Some(Warning { entry, count })
}

#[test]
fn the_pods_of_one_workload_share_one_entry_for_a_warning() {
    let warning = |name: &str, second: u8| {
        let (about, time) =
            (serde_json::json!({"kind": "Pod", "name": name}), format!("2026-01-01T00:00:0{second}Z"));
        of_warning(&serde_json::json!({"type": "Warning", "reason": "BackOff", "message": "again", "involvedObject": about, "lastTimestamp": time}).to_string()).unwrap()
    };
    let entries =
        of_warnings(vec![warning("web-a", 1), warning("web-b", 3), warning("web-a", 2), warning("db-0", 1)]);
    let lines = Vec::from_iter(entries.iter().map(|it| format!("{} {}", it.object.name, it.summary)));
    assert_eq!(lines, ["db-0 BackOff: again", "web-b BackOff: again (3 times, in 2 Pods)"]);
}

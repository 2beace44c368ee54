//! What the cluster remembers with no set-up.

use std::collections::BTreeMap;

use tenure_cluster::{Form, List, at_once, is_refusal, search};
use tenure_core::deployers::helm;
use tenure_core::drift::EditRecord;
use tenure_core::history::{
    self, BlamedField, ChangedField, Cover, Entry, Revision, Source, Timeline, Write,
};
use tenure_core::references::template_path;
use tenure_core::{GroupKind, Lookup, ObjectRef};

use super::{Inquiry, deploys};
use crate::baseline::records::swept_kinds;
use crate::blame::blamed;
use crate::edits::Stored;
use crate::reads::{Search, list_kept, read_one, served};

pub(super) fn read(inquiry: Inquiry<'_>) -> Timeline {
    let ((mut timeline, deploys), ((rollouts, children), records)) = std::thread::scope(|scope| {
        let others = scope.spawn(|| (rollouts(inquiry), edit_records(inquiry)));
        let writes = writes(inquiry);
        let deploys = deploys::read(inquiry, &writes);
        ((writes, deploys), others.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    });
    [deploys, rollouts, records, warnings(inquiry, &children)]
        .into_iter()
        .for_each(|part| timeline.add(part));
    timeline
}

/// Each field manager's last write. For a person's edit, also the values that it still owns.
fn writes(Inquiry { reader, scope, differ, .. }: Inquiry<'_>) -> Timeline {
    let (writes, gaps) = match scope.object.map(|id| (id, read_one(reader, id))) {
        Some((id, Lookup::Present(live))) => (vec![Write::all(id, &live, true, differ.classes)], Vec::new()),
        Some((_, Lookup::Unavailable(gap))) => (Vec::new(), vec![gap]),
        Some((_, Lookup::Absent)) => Default::default(),
        None => {
            let search = Search { reader, within: scope.within, labels: "", form: Form::Metadata };
            let (writes, gaps) = search.run(&swept_kinds(reader, scope.within), |kind, item| {
                let id = ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name);
                Some(Write::all(&id, &item.json, false, differ.classes)).filter(|it| !it.is_empty())
            });
            (writes, gaps.into_iter().chain(reader.discovery().gaps()).collect())
        }
    };
    let mut writes = Vec::from_iter(writes.into_iter().flatten());
    writes.sort_by_key(|write| std::cmp::Reverse(write.entry.time));
    let mut edits = BTreeMap::<ObjectRef, Vec<&mut Entry>>::new();
    for write in writes.iter_mut().take(scope.limit).filter(|it| it.is_edit && scope.is_recent(it.entry.time))
    {
        edits.entry(write.entry.object.clone()).or_default().push(&mut write.entry);
    }
    let blames = at_once(&Vec::from_iter(edits.keys()), |object| {
        blamed(reader, differ.classes, object, &[], None).present().unwrap_or_default().0
    });
    for (entries, fields) in edits.into_values().zip(blames) {
        entries.into_iter().for_each(|entry| entry.fields = still_owned(entry, &fields));
    }
    let mut timeline = Timeline { gaps, ..Timeline::default() };
    for Write { entry, deployments, .. } in writes {
        timeline.deployments.insert(entry.object.clone(), deployments);
        timeline.entries.push(entry);
    }
    timeline
}

fn still_owned(entry: &Entry, fields: &[BlamedField]) -> Vec<ChangedField> {
    let owned = fields.iter().filter(|field| entry.by.iter().all(|by| field.by.contains(by)));
    owned
        .map(|it| ChangedField {
            path: it.path.to_string(),
            before: None,
            after: it.value.clone(),
            masked: it.masked,
        })
        .collect()
}

/// With how the names of the named workload's Pods begin.
fn rollouts(Inquiry { reader, scope, differ, now }: Inquiry<'_>) -> (Timeline, Vec<String>) {
    let kinds = match scope.object {
        Some(id) if id.kind == "Deployment" => &["ReplicaSet"][..],
        Some(id) if id.group == "apps" && template_path(&id.group, &id.kind).is_some() => {
            &["ControllerRevision"]
        }
        Some(id) if !helm::is_release(id) => &[],
        _ => &["ControllerRevision", "ReplicaSet"],
    };
    let (resources, unknown) =
        served(reader, &Vec::from_iter(kinds.iter().map(|kind| GroupKind::new("apps", *kind))));
    let search = Search { reader, within: scope.within, labels: "", form: Form::Whole };
    let (revisions, gaps) = search
        .run(&resources, |_, item| Revision::of(item.json.get()).filter(|it| scope.holds(&it.workload)));
    let names = revisions
        .iter()
        .map(|it| format!("{}-", if it.workload.kind == "Deployment" { &it.name } else { &it.workload.name }))
        .collect();
    let mut by_workload = BTreeMap::<_, Vec<_>>::new();
    revisions.into_iter().for_each(|it| by_workload.entry(it.workload.clone()).or_default().push(it));
    let (histories, holes): (Vec<_>, Vec<_>) =
        by_workload.values().map(|revisions| history::of_revisions(revisions, differ)).unzip();
    let oldest = histories.iter().flatten().map(|it| it.time).min();
    let from = holes.into_iter().flatten().max().or(oldest).filter(|_| gaps.is_empty());
    let covers = Vec::from_iter(from.map(|from| Cover {
        source: Source::Rollout,
        from,
        to: now,
        detail: "Pod templates of workloads that still exist",
    }));
    (
        Timeline {
            entries: histories.concat(),
            covers,
            gaps: [gaps, unknown].concat(),
            ..Timeline::default()
        },
        names,
    )
}

/// Few may read these, so a refusal is no gap.
fn edit_records(Inquiry { reader, scope, .. }: Inquiry<'_>) -> Timeline {
    match Stored::<EditRecord>::list(reader, &EditRecord::kind()) {
        Ok(records) => {
            let entries = records
                .iter()
                .filter(|it| scope.holds(&it.spec.object))
                .map(|it| history::of_edit_record(&it.spec));
            Timeline { entries: entries.collect(), ..Timeline::default() }
        }
        Err(gap) => {
            Timeline { gaps: Vec::from_iter((!is_refusal(&gap)).then_some(gap)), ..Timeline::default() }
        }
    }
}

/// `pods` are how the names of the Pods begin whose warnings count too.
fn warnings(Inquiry { reader, scope, .. }: Inquiry<'_>, pods: &[String]) -> Timeline {
    let is_about_it = |it: &Entry| {
        scope.holds(&it.object)
            || it.object.is("", "Pod")
                && pods
                    .iter()
                    .any(|start| it.object.name.strip_prefix(start).is_some_and(|rest| !rest.contains('-')))
    };
    let (found, mut gaps) =
        search(reader, &served(reader, &[GroupKind::new("", "Event")]).0, scope.within, |events, within| {
            list_kept(reader, &List::of_warnings(events, within), |item| {
                history::of_warning(item.json.get()).filter(|it| is_about_it(&it.entry))
            })
        });
    // Events are never a whole record, so doing without them loses no span.
    gaps.retain(|gap| !is_refusal(gap) && gap.reason != tenure_core::Reason::NotCollected);
    Timeline {
        entries: history::of_warnings(found.into_iter().flatten().collect()),
        gaps,
        ..Timeline::default()
    }
}

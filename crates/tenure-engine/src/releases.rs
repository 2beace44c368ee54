//! Reads Helm's release storage: the labels of all records, and then only the record that counts.

use std::sync::OnceLock;

use tenure_cluster::{Form, List, Source, Want, at_once, gather, list_all};
use tenure_core::helm::{self, History, Record, Revision};
use tenure_core::ownership::Object;
use tenure_core::{Gap, GroupKind, Lookup, ObjectRef, Reason};

const PAGE: usize = 1000;

/// The release as a manager, whose list is the manifest of its deployed revision.
pub(crate) fn as_manager(source: &dyn Source, release: &ObjectRef) -> Lookup<Object> {
    let history = match history(source, release) {
        Lookup::Present(history) if !history.is_uninstalled() => history,
        Lookup::Unavailable(gap) => return Lookup::Unavailable(gap),
        _ => return Lookup::Absent,
    };
    let record = history.deployed.as_ref().map(|revision| record(source, release, revision)).transpose();
    match record.and_then(|record| history.as_manager(record.as_ref()).map_err(|error| error.gap(release))) {
        Ok(manager) => Lookup::Present(manager),
        Err(gap) => Lookup::Unavailable(gap),
    }
}

fn history(source: &dyn Source, release: &ObjectRef) -> Lookup<History> {
    // The name comes from an annotation, and must not become part of the selector's syntax.
    if !release.name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '.') {
        return Lookup::Absent;
    }
    let labels = format!("{},name={}", helm::RECORD_LABELS, release.name);
    let listed = at_once(&helm::storage_kinds(), |kind| revisions(source, kind, &release.namespace, &labels));
    let (revisions, gaps): (Vec<_>, Vec<_>) =
        listed.into_iter().map(|listed| (listed.clone().ok(), listed.err())).unzip();
    match (
        helm::histories(revisions.into_iter().flatten().flatten().collect()).pop(),
        gaps.into_iter().flatten().next(),
    ) {
        (Some(history), _) => Lookup::Present(history),
        (None, Some(gap)) => Lookup::Unavailable(gap),
        (None, None) => Lookup::Absent,
    }
}

/// All or none: part of a list could lack the newest revision.
fn revisions(
    source: &dyn Source,
    kind: &GroupKind,
    namespace: &str,
    labels: &str,
) -> Result<Vec<Revision>, Gap> {
    let mut revisions = Vec::new();
    if let Lookup::Present(resource) = source.discovery().preferred(kind) {
        list_all(
            source,
            &List { resource, namespace, labels, form: Form::Metadata, limit: PAGE },
            &mut |items| {
                revisions.extend(items.iter().filter_map(|item| Revision::from_metadata(kind, &item.json)));
            },
        )?;
    }
    Ok(revisions)
}

fn record(source: &dyn Source, release: &ObjectRef, revision: &Revision) -> Result<Record, Gap> {
    let id = &revision.record;
    let vanished = || {
        Gap::new(
            &release.group_kind(),
            &release.namespace,
            Reason::NotSynced,
            format!("{release} changed while it was being read"),
        )
    };
    let resource = source.discovery().preferred(&id.group_kind()).present().ok_or_else(vanished)?;
    let decoded = OnceLock::new();
    gather(source, &[Want { resource, namespace: &id.namespace, name: &id.name }], &|_, read| {
        _ = decoded.set(match read {
            Lookup::Present(stored) => Record::decode(id, stored).map_err(|error| error.gap(release)),
            Lookup::Absent => Err(vanished()),
            Lookup::Unavailable(gap) => Err(gap),
        });
    });
    decoded.into_inner().unwrap_or_else(|| Err(vanished()))
}

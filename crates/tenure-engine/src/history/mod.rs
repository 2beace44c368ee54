//! `tenure history`: asks each source for its part of the timeline, and has the core join them.

mod audit;
mod cluster;
mod deploys;

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use tenure_cluster::{ClusterReader, Form, no_such_namespace};
use tenure_core::deployers::helm;
use tenure_core::discovery::Discovery;
use tenure_core::drift::Classes;
use tenure_core::history::{Differ, HistoryReport, Scope};
use tenure_core::naming::Named;
use tenure_core::questions::{Presence, Subject};
use tenure_core::report::Observed;
use tenure_core::{Gap, Lookup, Namespaces, ObjectRef, Reason};
use tenure_store::StoreReader;

use crate::{Error, OpenError, naming, observed, read_as, releases};

pub struct HistoryQuery<'q> {
    pub object: Option<Named>,
    pub all_namespaces: bool,
    pub since: Option<Duration>,
    pub limit: usize,
    pub audit_logs: &'q [PathBuf],
    pub store: Option<&'q std::path::Path>,
    /// Of which objects the caller may know. Files do not refuse a read as a cluster does.
    pub may_see: &'q (dyn Fn(&ObjectRef) -> bool + Sync),
}

/// What all sources share.
#[derive(Clone, Copy)]
struct Inquiry<'i> {
    reader: &'i dyn ClusterReader,
    scope: Scope<'i>,
    differ: Differ<'i>,
    now: Timestamp,
}

impl HistoryQuery<'_> {
    fn locate(&self, discovery: &Discovery, namespace: &str) -> Result<Option<ObjectRef>, Error> {
        let named = self.object.as_ref().filter(|named| named.name.is_some());
        Ok(named.map(|named| naming::locate_object_or_release(discovery, namespace, named)).transpose()?)
    }

    fn scope<'s>(&self, object: Option<&'s ObjectRef>, namespace: &'s str, now: Timestamp) -> Scope<'s> {
        let within = if self.all_namespaces { Namespaces::All } else { Namespaces::Only(namespace) };
        let since = self.since.map(|since| now.checked_sub(since).unwrap_or(Timestamp::MIN));
        Scope { object, within, since, limit: self.limit }
    }
}

pub fn history(
    reader: &dyn ClusterReader,
    classes: &Classes,
    query: &HistoryQuery<'_>,
) -> Result<HistoryReport, Error> {
    let (about, now) = (reader.about(), reader.about().taken.unwrap_or_else(Timestamp::now));
    let store = query.store.map(StoreReader::open).transpose()?;
    let object = match (query.locate(reader.discovery(), &about.namespace), &store) {
        (Err(error), Some(store)) => query.locate(&store.discovery(), &about.namespace).map_err(|_| error)?,
        (located, _) => located?,
    };
    let scope = query.scope(object.as_ref(), &about.namespace, now);
    let inquiry =
        Inquiry { reader, scope, differ: Differ { schemas: &|api| reader.schemas(api), classes }, now };
    let mut timeline = audit::read(inquiry, query.audit_logs)?;
    if let Some(store) = store {
        timeline.add(store.history(scope, query.may_see)?);
        let detail = format!("the store is of the context {}, which may be another cluster", store.context());
        timeline
            .gaps
            .extend((store.context() != about.context).then(|| Gap::general(Reason::NotCollected, detail)));
    }
    timeline.add(cluster::read(inquiry));
    if timeline.entries.is_empty() && !timeline.deploys.iter().any(|it| it.touches(scope)) {
        timeline.gaps.extend(
            no_such_namespace(reader, scope.within).or_else(|| no_such_object(reader, scope.object?)),
        );
    }
    Ok(timeline.into_report(observed(reader), scope, query.may_see))
}

/// So that a misspelt name does not pass for an object that has not changed.
fn no_such_object(reader: &dyn ClusterReader, object: &ObjectRef) -> Option<Gap> {
    let is_absent = match helm::is_release(object) {
        true => matches!(releases::find_claimed(reader, object), Lookup::Absent),
        false => matches!(read_as(reader, object, Form::Metadata), Lookup::Absent),
    };
    let mut subject =
        is_absent.then(|| Subject { object: object.clone(), read: Presence::Absent, suggestion: None })?;
    naming::suggest(reader, &mut subject);
    let hint = subject.suggestion.map(|meant| format!("; did you mean {meant}?")).unwrap_or_default();
    let detail = format!("there is no {object} now{hint}");
    Some(Gap::new(&object.group_kind(), &object.namespace, Reason::NotCollected, detail))
}

/// From the store alone, when the cluster cannot be reached. `unreached` says why.
pub fn stored_history(
    store: &std::path::Path,
    namespace: &str,
    query: &HistoryQuery<'_>,
    unreached: &OpenError,
) -> Result<HistoryReport, Error> {
    let store = StoreReader::open(store)?;
    let object = query.locate(&store.discovery(), namespace)?;
    let scope = query.scope(object.as_ref(), namespace, Timestamp::now());
    let mut timeline = store.history(scope, query.may_see)?;
    let unnamed = || Gap::general(Reason::ReadFailed, unreached.to_string());
    timeline.gaps.push(unreached.as_gap().map_or_else(unnamed, |(_, gap)| gap));
    Ok(timeline.into_report(Observed { context: store.context(), snapshot_time: None }, scope, query.may_see))
}

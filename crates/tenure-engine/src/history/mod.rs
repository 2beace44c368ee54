//! `tenure history`: asks each source for its part of the timeline, and has the core join them.

mod audit;
mod cluster;
mod deploys;

use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use tenure_cluster::{ClusterReader, no_such_namespace};
use tenure_core::deployers::helm;
use tenure_core::discovery::Discovery;
use tenure_core::drift::Classes;
use tenure_core::history::{Differ, HistoryReport, Scope};
use tenure_core::naming::Named;
use tenure_core::report::Observed;
use tenure_core::{Gap, GroupKind, Namespaces, ObjectRef, Reason};
use tenure_store::StoreReader;

use crate::{Error, OpenError, observed};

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
        let Some(named @ Named { name: Some(name), .. }) = &self.object else { return Ok(None) };
        if named.is_release(discovery) {
            return Ok(Some(helm::release_ref(namespace, name)));
        }
        let kind = named.kind(discovery)?;
        let namespace =
            discovery.preferred(&kind).present().map_or(namespace, |resource| resource.scope(namespace));
        Ok(Some(ObjectRef::new(kind.group, kind.kind, namespace, name)))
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
    let object = query.locate(reader.discovery(), &about.namespace)?;
    let scope = query.scope(object.as_ref(), &about.namespace, now);
    let inquiry =
        Inquiry { reader, scope, differ: Differ { schemas: &|api| reader.schemas(api), classes }, now };
    let mut timeline = audit::read(inquiry, query.audit_logs)?;
    if let Some(store) = query.store {
        timeline.add(StoreReader::open(store)?.history(scope, query.may_see)?);
    }
    timeline.add(cluster::read(inquiry));
    if timeline.entries.is_empty() && timeline.deploys.is_empty() && object.is_none() {
        timeline.gaps.extend(no_such_namespace(reader, scope.within));
    }
    Ok(timeline.into_report(observed(reader), scope, query.may_see))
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
    let unnamed = || Gap::new(&GroupKind::default(), "", Reason::ReadFailed, unreached.to_string());
    timeline.gaps.push(unreached.as_gap().map_or_else(unnamed, |(_, gap)| gap));
    Ok(timeline.into_report(Observed { context: store.context(), snapshot_time: None }, scope, query.may_see))
}

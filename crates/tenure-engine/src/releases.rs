//! Reads Helm's release records. It lists only their metadata, whose labels show the revisions, and then fetches just
//! the records that it needs.

use std::collections::BTreeSet;

use tenure_cluster::{ClusterReader, Form, at_once, records_at_once};
use tenure_core::deployers::helm::{self, History, Record, Release, ReleaseName, Revision};
use tenure_core::ownership::Object;
use tenure_core::{Gap, Lookup, Namespaces, ObjectRef, Reason};

use crate::reads::{Search, read_one, served};

pub(crate) fn find(reader: &dyn ClusterReader, name: &ReleaseName) -> Lookup<History> {
    let (histories, gaps) = search(reader, name.within(), &name.labels());
    match (name.choose(histories, gaps), name.within()) {
        (Lookup::Absent, Namespaces::Only(_)) => {
            stored_elsewhere(reader, name).map_or(Lookup::Absent, Lookup::Present)
        }
        (found, _) => found,
    }
}

/// The release that is installed in the named namespace, and stored in another, as Flux does it. Few releases are, so
/// a namespace that cannot be searched is no gap.
fn stored_elsewhere(reader: &dyn ClusterReader, name: &ReleaseName) -> Option<History> {
    let is_it = |history: &History| {
        let record = record(reader, &history.release, history.compared());
        record.is_ok_and(|record| record.installed_as(&history.release) == name.id())
    };
    search(reader, Namespaces::All, &name.labels())
        .0
        .into_iter()
        .filter(|it| !it.is_uninstalled())
        .find(is_it)
}

/// Finds the release that was installed from a chart of this name. The chart's name is only inside a release record, so
/// every release is read.
pub(crate) fn installed_from(reader: &dyn ClusterReader, chart: &ReleaseName) -> Lookup<Release> {
    let (mut histories, gaps) = search(reader, chart.within(), helm::RECORD_LABELS);
    histories.retain(|history| !history.is_uninstalled());
    chart.choose_by_chart(records_at_once(&histories, |history| read(reader, history)), gaps)
}

fn search(reader: &dyn ClusterReader, within: Namespaces<'_>, labels: &str) -> (Vec<History>, Vec<Gap>) {
    let search = Search { reader, within, labels, form: Form::Metadata };
    let (storage, unknown) = served(reader, &helm::storage_kinds());
    let (revisions, gaps) = search.run(&storage, |kind, item| Revision::from_metadata(kind, &item.json));
    (helm::histories(revisions), [gaps, unknown].concat())
}

/// The namespaces among these in which every release record can be listed.
pub(crate) fn listable_among(reader: &dyn ClusterReader, namespaces: &BTreeSet<String>) -> BTreeSet<String> {
    let storage = served(reader, &helm::storage_kinds()).0;
    let likely = storage
        .iter()
        .fold(namespaces.clone(), |likely, resource| &likely & &reader.namespaces_to_try(resource));
    let listed = at_once(&Vec::from_iter(likely), |namespace| {
        search(reader, Namespaces::Only(namespace), helm::RECORD_LABELS)
            .1
            .is_empty()
            .then(|| namespace.clone())
    });
    listed.into_iter().flatten().collect()
}

/// Finds the release that an object's annotations name. Annotations can hold any text, so an invalid name counts as
/// absent.
pub(crate) fn find_claimed(reader: &dyn ClusterReader, release: &ObjectRef) -> Lookup<History> {
    format!("{}/{}", release.namespace, release.name)
        .parse()
        .map_or(Lookup::Absent, |name| find(reader, &name))
}

/// What a search for release records asks the server, in words.
pub(crate) fn query(within: Namespaces<'_>, labels: &str) -> String {
    let place = within.only().unwrap_or("all namespaces");
    format!("Secrets and ConfigMaps labelled {labels} in {place}")
}

/// Reads the record of the revision to compare with, and also that of the newest revision if it is another.
pub(crate) fn read(reader: &dyn ClusterReader, history: &History) -> Release {
    let compared = record(reader, &history.release, history.compared());
    let newest = (history.compared().number != history.newest.number)
        .then(|| record(reader, &history.release, &history.newest));
    Release::new(history, compared, newest.and_then(Result::ok))
}

/// The release as a manager in the ownership view. Its members are the objects of its deployed revision.
pub(crate) fn as_manager(reader: &dyn ClusterReader, release: &ObjectRef) -> Lookup<Object> {
    let history = match find_claimed(reader, release) {
        Lookup::Present(history) => history,
        Lookup::Absent => return Lookup::Absent,
        Lookup::Unavailable(gap) => return Lookup::Unavailable(gap),
    };
    let record = history.deployed.as_ref().map(|revision| record(reader, release, revision)).transpose();
    match record
        .and_then(|record| Object::of_release(&history, record.as_ref()).map_err(|error| error.gap(release)))
    {
        Ok(manager) => Lookup::Present(manager),
        Err(gap) => Lookup::Unavailable(gap),
    }
}

pub(crate) fn record(
    reader: &dyn ClusterReader,
    release: &ObjectRef,
    revision: &Revision,
) -> Result<Record, Gap> {
    match read_one(reader, &revision.record) {
        Lookup::Present(stored) => {
            Record::decode(&revision.record.kind, &stored).map_err(|error| error.gap(release))
        }
        Lookup::Unavailable(gap) => Err(gap),
        Lookup::Absent => Err(Gap::new(
            &release.group_kind(),
            &release.namespace,
            Reason::NotSynced,
            format!("{release} changed while it was being read"),
        )),
    }
}

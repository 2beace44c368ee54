//! Reads Helm's release storage: the labels of all records, and then only the record that counts.

use tenure_cluster::{Form, Source, at_once};
use tenure_core::helm::{self, History, Record, Release, ReleaseName, Revision};
use tenure_core::ownership::Object;
use tenure_core::{Gap, Lookup, ObjectRef, Reason};

use crate::listing::{Search, read_one, served};

pub(crate) fn find(source: &dyn Source, name: &ReleaseName) -> Lookup<History> {
    let (histories, gaps) = search(source, &name.id().namespace, &name.labels());
    name.choose(histories, gaps)
}

/// The release of any name whose chart has this one. Only a record tells that, so each is read.
pub(crate) fn installed_from(source: &dyn Source, chart: &ReleaseName) -> Lookup<Release> {
    let (mut histories, gaps) = search(source, &chart.id().namespace, helm::RECORD_LABELS);
    histories.retain(|history| !history.is_uninstalled());
    chart.choose_by_chart(at_once(&histories, |history| read(source, history)), gaps)
}

fn search(source: &dyn Source, namespace: &str, labels: &str) -> (Vec<History>, Vec<Gap>) {
    let search = Search { source, namespace, labels, form: Form::Metadata };
    let (storage, unknown) = served(source, &helm::storage_kinds());
    let (revisions, gaps) = search.run(&storage, |kind, item| Revision::from_metadata(kind, &item.json));
    (helm::histories(revisions), [gaps, unknown].concat())
}

/// For a release that annotations name, which can hold anything.
pub(crate) fn find_claimed(source: &dyn Source, release: &ObjectRef) -> Lookup<History> {
    format!("{}/{}", release.namespace, release.name)
        .parse()
        .map_or(Lookup::Absent, |name| find(source, &name))
}

/// What a search for release records asks the server, in words.
pub(crate) fn query(namespace: &str, labels: &str) -> String {
    let place = if namespace.is_empty() { "all namespaces" } else { namespace };
    format!("Secrets and ConfigMaps labelled {labels} in {place}")
}

/// One record, and a second only if the newest revision is not the one to compare with.
pub(crate) fn read(source: &dyn Source, history: &History) -> Release {
    let compared = record(source, &history.release, history.compared());
    let newest = (history.compared().number != history.newest.number)
        .then(|| record(source, &history.release, &history.newest));
    Release::new(history, compared, newest.and_then(Result::ok))
}

/// The release as a manager, whose list is the manifest of its deployed revision.
pub(crate) fn as_manager(source: &dyn Source, release: &ObjectRef) -> Lookup<Object> {
    let history = match find_claimed(source, release) {
        Lookup::Present(history) => history,
        Lookup::Absent => return Lookup::Absent,
        Lookup::Unavailable(gap) => return Lookup::Unavailable(gap),
    };
    let record = history.deployed.as_ref().map(|revision| record(source, release, revision)).transpose();
    match record.and_then(|record| history.as_manager(record.as_ref()).map_err(|error| error.gap(release))) {
        Ok(manager) => Lookup::Present(manager),
        Err(gap) => Lookup::Unavailable(gap),
    }
}

fn record(source: &dyn Source, release: &ObjectRef, revision: &Revision) -> Result<Record, Gap> {
    match read_one(source, &revision.record) {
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

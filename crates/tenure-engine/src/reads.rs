//! Small reads that several questions share.

use std::sync::OnceLock;

use serde_json::value::RawValue;
use tenure_cluster::{ClusterReader, Form, Item, List, Want, gather, list_all, search};
use tenure_core::discovery::Resource;
use tenure_core::{Gap, GroupKind, Lookup, Namespaces, ObjectRef};

/// A [`search`] that turns each listed object into a value and drops its JSON.
pub(crate) struct Search<'s> {
    pub reader: &'s dyn ClusterReader,
    pub within: Namespaces<'s>,
    pub labels: &'s str,
    pub form: Form,
}

impl Search<'_> {
    /// Returns what `keep` makes of each object of these kinds, and the gaps. A list that fails midway contributes
    /// nothing, since its unread part could hold a release's newest revision.
    pub(crate) fn run<T: Send>(
        &self,
        resources: &[&Resource],
        keep: impl Fn(&GroupKind, Item) -> Option<T> + Sync,
    ) -> (Vec<T>, Vec<Gap>) {
        let (found, gaps) = search(self.reader, resources, self.within, |resource, within| {
            let (kind, list) =
                (resource.group_kind(), List::new(resource, within, self.form).with_labels(self.labels));
            list_kept(self.reader, &list, |item| keep(&kind, item))
        });
        (found.into_iter().flatten().collect(), gaps)
    }
}

/// What `keep` makes of each object of one list.
pub(crate) fn list_kept<T>(
    reader: &dyn ClusterReader,
    list: &List<'_>,
    keep: impl Fn(Item) -> Option<T>,
) -> Result<Vec<T>, Gap> {
    let mut kept = Vec::new();
    list_all(reader, list, &mut |items| kept.extend(items.into_iter().filter_map(&keep)))?;
    Ok(kept)
}

/// What `keep` makes of each whole object of these kinds, in every namespace.
pub(crate) fn list_everywhere<T: Send>(
    reader: &dyn ClusterReader,
    kinds: &[GroupKind],
    keep: impl Fn(&GroupKind, Item) -> Option<T> + Sync,
) -> (Vec<T>, Vec<Gap>) {
    let (resources, unknown) = served(reader, kinds);
    let (found, gaps) =
        Search { reader, within: Namespaces::All, labels: "", form: Form::Whole }.run(&resources, keep);
    (found, [gaps, unknown].concat())
}

/// The whole cluster for `-A`, and else the reader's own namespace.
pub(crate) fn chosen_namespaces(reader: &dyn ClusterReader, all_namespaces: bool) -> Namespaces<'_> {
    if all_namespaces { Namespaces::All } else { Namespaces::Only(&reader.about().namespace) }
}

/// The resources of the kinds that the cluster serves, and a gap for each kind whose API group did not answer
/// discovery.
pub(crate) fn served<'s>(
    reader: &'s dyn ClusterReader,
    kinds: &[GroupKind],
) -> (Vec<&'s Resource>, Vec<Gap>) {
    let (mut resources, mut gaps) = (Vec::new(), Vec::new());
    for kind in kinds {
        match reader.discovery().preferred(kind) {
            Lookup::Present(resource) => resources.push(resource),
            Lookup::Unavailable(gap) => gaps.push(gap),
            Lookup::Absent => {}
        }
    }
    (resources, gaps)
}

/// Reads one whole object in its preferred version. If the get is denied, this tries a list.
pub(crate) fn read_one(reader: &dyn ClusterReader, object: &ObjectRef) -> Lookup<Box<RawValue>> {
    let resource = match reader.discovery().preferred(&object.group_kind()) {
        Lookup::Present(resource) => resource,
        Lookup::Absent => return Lookup::Absent,
        Lookup::Unavailable(gap) => return Lookup::Unavailable(gap),
    };
    let read = OnceLock::new();
    gather(reader, &[Want { resource, namespace: &object.namespace, name: &object.name }], &|_, found| {
        _ = read.set(found.map(ToOwned::to_owned))
    });
    read.into_inner().unwrap_or_else(|| Lookup::Unavailable(Gap::malformed(object)))
}

/// One object in its preferred version, by a get alone.
pub fn read_as(reader: &dyn ClusterReader, object: &ObjectRef, form: Form) -> Lookup<Box<RawValue>> {
    match reader.discovery().preferred(&object.group_kind()) {
        Lookup::Present(resource) => reader.get(resource, &object.namespace, &object.name, form),
        Lookup::Absent => Lookup::Absent,
        Lookup::Unavailable(gap) => Lookup::Unavailable(gap),
    }
}

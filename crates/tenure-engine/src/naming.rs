//! Resolves what the user typed, such as `deploy/web` or `pods -A`, to objects.

use std::collections::HashSet;

use tenure_cluster::{ClusterReader, Form, List, at_once, no_such_namespace};
use tenure_core::deployers::helm;
use tenure_core::discovery::Discovery;
use tenure_core::naming::{self, Named, NamingError};
use tenure_core::questions::{Presence, Subject};
use tenure_core::{Gap, Lookup, Namespaces, ObjectRef};

use crate::reads::{Search, chosen_namespaces};

/// Which objects a type without a name stands for.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub all_namespaces: bool,
    /// A label selector, or empty.
    pub labels: String,
}

impl Selection {
    /// Refuses `-A` or a selector together with a named object, which neither could narrow.
    pub fn check(&self, named: &[Named]) -> Result<(), NamingError> {
        let is_given = self.all_namespaces || !self.labels.is_empty();
        if is_given && named.iter().any(|named| named.name.is_some()) {
            Err(NamingError::SelectedAndNamed)
        } else {
            Ok(())
        }
    }
}

pub(crate) fn locate(reader: &dyn ClusterReader, named: &Named) -> Result<ObjectRef, NamingError> {
    locate_object(reader.discovery(), &reader.about().namespace, named)
}

/// As [`locate`], for the questions that can be asked of a Helm release too.
pub(crate) fn locate_with_releases(
    reader: &dyn ClusterReader,
    named: &Named,
) -> Result<ObjectRef, NamingError> {
    locate_object_or_release(reader.discovery(), &reader.about().namespace, named)
}

/// `home` is the namespace of whatever has one.
pub(crate) fn locate_object_or_release(
    discovery: &Discovery,
    home: &str,
    named: &Named,
) -> Result<ObjectRef, NamingError> {
    match &named.name {
        Some(name) if named.is_release(discovery) => Ok(helm::release_ref(home, name)),
        _ => locate_object(discovery, home, named),
    }
}

fn locate_object(discovery: &Discovery, home: &str, named: &Named) -> Result<ObjectRef, NamingError> {
    let kind = named.kind(discovery)?;
    let namespace = discovery.preferred(&kind).present().map_or(home, |resource| resource.scope(home));
    Ok(ObjectRef::new(kind.group, kind.kind, namespace, named.name.clone().unwrap_or_default()))
}

/// Returns each object once, in the order in which it was named, and the gaps of the types that could not be listed.
pub(crate) fn expand(
    reader: &dyn ClusterReader,
    named: &[Named],
    selection: &Selection,
) -> Result<(Vec<ObjectRef>, Vec<Gap>), NamingError> {
    let (mut objects, mut gaps) = (Vec::new(), Vec::new());
    for named in named {
        let id = locate_with_releases(reader, named)?;
        match reader.discovery().preferred(&id.group_kind()) {
            _ if named.name.is_some() => objects.push(id),
            Lookup::Present(resource) => {
                let within = chosen_namespaces(reader, selection.all_namespaces);
                let search = Search { reader, within, labels: &selection.labels, form: Form::Metadata };
                let (mut listed, unlisted) = search.run(&[resource], |kind, item| {
                    Some(ObjectRef::new(&kind.group, &kind.kind, item.namespace, item.name))
                });
                if listed.is_empty() && resource.namespaced {
                    gaps.extend(no_such_namespace(reader, within));
                }
                listed.sort();
                objects.extend(listed);
                gaps.extend(unlisted);
            }
            Lookup::Unavailable(gap) => gaps.push(gap),
            Lookup::Absent => {}
        }
    }
    let mut seen = HashSet::new();
    objects.retain(|object| seen.insert(object.clone()));
    Ok((objects, gaps))
}

/// If the subject is absent, suggests an object that the user may have meant. This is only a hint, so it reads just the
/// first page of each list.
pub(crate) fn suggest(reader: &dyn ClusterReader, subject: &mut Subject) {
    let id = &subject.object;
    let resource = reader.discovery().preferred(&id.group_kind()).present();
    let Some(resource) = resource.filter(|_| subject.read == Presence::Absent) else { return };
    let mut namespaces = vec![Namespaces::around(id), Namespaces::All];
    namespaces.dedup();
    let pages =
        at_once(&namespaces, |within| reader.page(&List::new(resource, *within, Form::Metadata), None));
    let items = pages.into_iter().flatten().flat_map(|page| page.items);
    let existing: Vec<ObjectRef> =
        items.map(|item| ObjectRef::new(&id.group, &id.kind, item.namespace, item.name)).collect();
    subject.suggestion = naming::suggest(id, &existing);
}

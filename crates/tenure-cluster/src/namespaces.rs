//! Which namespaces exist.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use tenure_core::discovery::Resource;
use tenure_core::{Gap, GroupKind, Lookup, Namespaces, Reason};

use crate::{ClusterReader, Form, List, Want, gather, list_all};

fn resource(reader: &dyn ClusterReader) -> Result<&Resource, Gap> {
    let kind = GroupKind::new("", "Namespace");
    match reader.discovery().preferred(&kind) {
        Lookup::Present(resource) => Ok(resource),
        Lookup::Unavailable(gap) => Err(gap),
        Lookup::Absent => Err(Gap::new(&kind, "", Reason::NotCollected, "namespaces are not served")),
    }
}

/// The names of all namespaces.
pub(crate) fn list_namespaces(reader: &dyn ClusterReader) -> Result<BTreeSet<String>, Gap> {
    let mut names = BTreeSet::new();
    let list = List::new(resource(reader)?, Namespaces::All, Form::Metadata);
    list_all(reader, &list, &mut |items| names.extend(items.into_iter().map(|item| item.name)))?;
    Ok(names)
}

/// The gap for a search of a namespace that does not exist. The server lists such a namespace as empty, so whatever
/// finds nothing must ask this, or a mistyped name would pass for a clean namespace.
pub fn no_such_namespace(reader: &dyn ClusterReader, searched: Namespaces<'_>) -> Option<Gap> {
    let (name, is_absent) = (searched.only()?, AtomicBool::new(false));
    gather(reader, &[Want { resource: resource(reader).ok()?, namespace: "", name }], &|_, found| {
        is_absent.store(matches!(found, Lookup::Absent), Ordering::Relaxed);
    });
    is_absent.into_inner().then(|| {
        Gap::new(&GroupKind::default(), name, Reason::NotCollected, format!("there is no namespace {name}"))
    })
}

//! Where a view gets its objects.

use std::sync::Arc;

use super::{Kinds, Object};
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef, Reason};

/// A cluster, a recording of one, or a cache. What a source does not implement is unavailable, never absent.
///
/// A source that reads with the caller's own credentials reports a refusal as a gap with [`Reason::Denied`].
pub trait Source {
    /// The kinds that the cluster serves.
    fn kinds(&self) -> &Kinds;

    /// The object at this place, in any version. Absent means that the source looked and there is none.
    fn get(&self, object: &ObjectRef) -> Lookup<Arc<Object>> {
        Lookup::Unavailable(not_collected(&object.group_kind(), &object.namespace))
    }

    /// Finds at least every object with a reference to the owner's uid: in the owner's namespace, or anywhere
    /// if the owner is cluster-scoped.
    fn dependents(&self, owner: &Object) -> Found {
        self.objects(None, Namespaces::around(owner.id()).to_api())
    }

    /// Finds the managers that might list the object. The result must have every Argo CD Application, since
    /// an object's labels need not say which namespace its Application is in. Of Flux Kustomizations and
    /// HelmReleases, it needs only those whose inventory lists the object or is unreadable.
    fn managers(&self, object: &ObjectRef) -> Found {
        let _ = object;
        let mut all = Found::default();
        for found in crate::deployers::inventory_kinds()
            .iter()
            .map(|kind| self.objects(Some(kind), Namespaces::All.to_api()))
        {
            all.objects.extend(found.objects);
            all.gaps.extend(found.gaps);
        }
        all
    }

    /// The objects of one kind or of any, in one namespace or, if that is empty, anywhere.
    fn objects(&self, kind: Option<&GroupKind>, namespace: &str) -> Found {
        Found::new(Vec::new(), vec![not_collected(kind.unwrap_or(&GroupKind::default()), namespace)])
    }

    /// Announces that these objects are about to be read, so that a remote source can fetch them together.
    fn expect_gets(&self, objects: &[ObjectRef]) {
        let _ = objects;
    }

    /// Announces that the dependents of these owners are about to be searched for.
    fn expect_dependents(&self, owners: &[Arc<Object>]) {
        let _ = owners;
    }

    /// Whether the source has changed too much, since the view was made, for its answers to hold.
    fn has_changed(&self) -> bool {
        false
    }
}

fn not_collected(kind: &GroupKind, namespace: &str) -> Gap {
    Gap::new(kind, namespace, Reason::NotCollected, "the source does not collect this")
}

/// The result of a search.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// What the search found, in any order.
    pub objects: Vec<Arc<Object>>,
    /// Where it could not look.
    pub gaps: Vec<Gap>,
}

impl Found {
    /// A search that found `objects` and could not look in `gaps`.
    pub fn new(objects: Vec<Arc<Object>>, gaps: Vec<Gap>) -> Self {
        Self { objects, gaps }
    }
}

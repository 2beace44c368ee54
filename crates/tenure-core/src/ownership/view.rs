//! The [`View`], which checks the caller's rights before each read. It *captures* the first result for each
//! object and returns that from then on, so that its answers agree with each other.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Access, Children, Decision, Kinds, Managers, Object, Scope, Source};
use crate::deployers::helm;
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef, Reason};

/// One caller's view of one source.
pub struct View<'s> {
    pub(super) source: &'s dyn Source,
    pub(super) access: &'s dyn Access,
    decisions: HashMap<(GroupKind, Option<String>), Decision>,
    pub(super) captured: HashMap<ObjectRef, Read>,
    supplied: HashMap<ObjectRef, Arc<Object>>,
    pub(super) children: HashMap<ObjectRef, Children>,
    pub(super) managers: HashMap<ObjectRef, Managers>,
}

/// What a caller may know of the object with one identity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Read {
    /// The object is there.
    Present(Arc<Object>),
    /// The source looked, and there is none.
    Absent,
    /// The caller may not read there, so nothing is said of whether it exists.
    Withheld,
    /// The read failed, or the check of the caller's rights did.
    Unavailable(Gap),
    /// Events take no part in ownership.
    Excluded,
}

impl Read {
    /// The access decision behind this read.
    pub fn decision(&self) -> Decision {
        match self {
            Self::Withheld => Decision::Denied,
            Self::Unavailable(gap) if gap.reason == Reason::AccessUndecided => Decision::Undecided,
            _ => Decision::Allowed,
        }
    }

    /// The object, if it is present.
    pub fn object(&self) -> Option<&Arc<Object>> {
        match self {
            Self::Present(object) => Some(object),
            _ => None,
        }
    }
}

/// The answer to a question about one object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer<T> {
    /// The read of the object that was asked about.
    pub subject: Read,
    /// `None` unless the subject is present.
    pub found: Option<T>,
    /// Whether the subject is present, and nothing that the caller may read was left unseen. An answer about
    /// references also needs each of them judged, so a withheld owner makes it incomplete.
    pub complete: bool,
}

/// The source changed too much for a view's answers to hold. Ask again, with a new view.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the source changed while it was being read")]
#[non_exhaustive]
pub struct SourceChanged;

impl<'s> View<'s> {
    /// A view that has seen nothing yet.
    pub fn new(source: &'s dyn Source, access: &'s dyn Access) -> Self {
        Self {
            source,
            access,
            decisions: HashMap::new(),
            captured: HashMap::new(),
            supplied: HashMap::new(),
            children: HashMap::new(),
            managers: HashMap::new(),
        }
    }

    /// Hands in an object that was fetched elsewhere. Call this before asking anything about the object. It
    /// is used only if the caller may read it and the source does not have it.
    pub fn supply(&mut self, object: Object) {
        self.supplied.insert(object.id().clone(), Arc::new(object));
    }

    /// Reads the object with this identity. A second read gives the same result as the first.
    pub fn read(&mut self, object: &ObjectRef) -> Read {
        self.capture(object, |view| view.settled_by_kind(object).unwrap_or_else(|| view.source.get(object)))
    }

    /// Ends the view, and tells whether its answers hold.
    pub fn finish(self) -> Result<(), SourceChanged> {
        if self.source.has_changed() { Err(SourceChanged) } else { Ok(()) }
    }

    pub(crate) fn kinds(&self) -> &'s Kinds {
        self.source.kinds()
    }

    /// Tells the source that these objects are about to be read, so that it can fetch them together. Objects
    /// whose read would not reach the source are left out.
    pub(crate) fn prefetch(&mut self, objects: impl IntoIterator<Item = ObjectRef>) {
        let mut objects: Vec<ObjectRef> = objects.into_iter().collect();
        objects.sort();
        objects.dedup();
        objects.retain(|object| {
            !self.captured.contains_key(object)
                && self.refused_read(object).is_none()
                && self.settled_by_kind(object).is_none()
        });
        if !objects.is_empty() {
            self.source.expect_gets(&objects);
        }
    }

    /// The gap, if any, that a read leaves in an answer.
    pub(crate) fn gap_of_read(&self, object: &ObjectRef, read: &Read) -> Option<Gap> {
        match read {
            Read::Present(_) | Read::Absent => None,
            Read::Unavailable(gap) => Some(gap.clone()),
            Read::Withheld if helm::is_release(object) => {
                Some(self.kinds().denial(&helm::storage_kinds()[0], Namespaces::around(object)))
            }
            Read::Withheld => Some(self.kinds().denial(&object.group_kind(), Namespaces::around(object))),
            Read::Excluded => Some(Gap::new(
                &object.group_kind(),
                &object.namespace,
                Reason::NotCollected,
                "Events are left out",
            )),
        }
    }

    pub(super) fn answer<T>(
        &mut self,
        subject: &ObjectRef,
        find: impl FnOnce(&mut Self, &Arc<Object>) -> (T, bool),
    ) -> Answer<T> {
        let subject = self.read(subject);
        let (found, complete) = subject.object().map(|object| find(self, object)).unzip();
        Answer { subject, found, complete: complete.unwrap_or(false) }
    }

    /// Reads an object that a search found. The caller's rights and any earlier capture still apply.
    pub(super) fn capture_found(&mut self, object: &Arc<Object>) -> Read {
        self.capture(object.id(), |_| Lookup::Present(Arc::clone(object)))
    }

    /// The caller's right to read a kind, asked of the policy only once. A cluster-scoped kind needs the cluster-wide
    /// right, which is [`Namespaces::All`].
    pub(super) fn decide(&mut self, kind: &GroupKind, within: Namespaces<'_>) -> Decision {
        let key = (kind.clone(), within.only().map(str::to_owned));
        *self.decisions.entry(key).or_insert_with(|| match (self.access.namespaces(), within) {
            (Some(callers), Namespaces::Only(namespace))
                if !callers.iter().any(|caller| caller == namespace) =>
            {
                Decision::Denied
            }
            _ => self.access.decide(kind, within.to_api()),
        })
    }

    pub(crate) fn is_restricted(&self) -> bool {
        self.access.is_restricted() || self.access.namespaces().is_some()
    }

    /// The result of a read, if discovery alone gives it: the kind is not served, or the identity has the
    /// wrong scope. The scope check matters for privacy. A source may ignore the namespace of a
    /// cluster-scoped object, and rights in that namespace must not reveal the object.
    fn settled_by_kind(&self, object: &ObjectRef) -> Option<Lookup<Arc<Object>>> {
        match self.kinds().scope(&object.group_kind()) {
            Lookup::Present(scope) => {
                ((scope == Scope::Cluster) != object.in_namespace().is_none()).then_some(Lookup::Absent)
            }
            Lookup::Absent => (!helm::is_release(object)).then_some(Lookup::Absent),
            Lookup::Unavailable(gap) => Some(Lookup::Unavailable(gap)),
        }
    }

    fn capture(&mut self, object: &ObjectRef, look: impl FnOnce(&Self) -> Lookup<Arc<Object>>) -> Read {
        if let Some(read) = self.captured.get(object) {
            return read.clone();
        }
        let read =
            self.refused_read(object).unwrap_or_else(|| match (look(self), self.supplied.remove(object)) {
                (Lookup::Unavailable(gap), _) if gap.reason == Reason::Denied => Read::Withheld,
                (Lookup::Unavailable(gap), _) if gap.reason == Reason::AccessUndecided => {
                    Read::Unavailable(gap)
                }
                (Lookup::Present(object), _) | (_, Some(object)) => Read::Present(object),
                (Lookup::Absent, None) => Read::Absent,
                (Lookup::Unavailable(gap), None) => Read::Unavailable(gap),
            });
        self.captured.insert(object.clone(), read.clone());
        read
    }

    /// The result of a read that must not reach the source: the caller's rights are denied or undecided, or
    /// the object is an Event.
    fn refused_read(&mut self, object: &ObjectRef) -> Option<Read> {
        let kind = object.group_kind();
        // A release record could be a Secret or a ConfigMap, so the caller needs the right to read both.
        let needed_kinds =
            if helm::is_release(object) { helm::storage_kinds().to_vec() } else { vec![kind.clone()] };
        let decisions: Vec<Decision> =
            needed_kinds.iter().map(|kind| self.decide(kind, Namespaces::around(object))).collect();
        if decisions.contains(&Decision::Denied) {
            Some(Read::Withheld)
        } else if decisions.contains(&Decision::Undecided) {
            let detail = format!("the right to read {} could not be checked", kind.kind);
            Some(Read::Unavailable(Gap::new(&kind, &object.namespace, Reason::AccessUndecided, detail)))
        } else {
            kind.is_event().then_some(Read::Excluded)
        }
    }
}

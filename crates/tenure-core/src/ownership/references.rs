//! Follows owner references upwards: from an object to its owners, and along the chain of its controllers.

use std::sync::Arc;

use serde::Serialize;

use super::{Answer, Object, Read, Reference, Scope, View};
use crate::{ApiVersion, Gap, GroupKind, Lookup, Namespaces, ObjectRef, Reason};

/// The subject and sixteen controllers.
const LONGEST_CHAIN: usize = 17;

/// A reference, and what it leads to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Resolved {
    /// The reference, as the dependent has it.
    pub reference: Reference,
    /// Where the owner would be.
    pub target: ObjectRef,
    /// What was found at the target.
    pub outcome: Outcome,
}

/// What a reference leads to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Outcome {
    /// An object is there, with the reference's uid.
    Found(Arc<Object>),
    /// No object has that name, even if an object elsewhere has that uid.
    Absent,
    /// An object is there, with another uid.
    Replaced,
    /// The reference is malformed, or a cluster-scoped object names a namespaced kind.
    Invalid,
    /// The caller may not read there.
    Withheld,
    /// The read failed, access is undecided, or discovery does not list that group, version and kind.
    Unknown(Gap),
    /// The reference names an Event.
    Excluded,
}

impl Outcome {
    /// Whether it is known what the reference leads to.
    fn is_settled(&self) -> bool {
        matches!(self, Self::Found(_) | Self::Absent | Self::Replaced | Self::Invalid)
    }

    /// Whether the garbage collector would consider the owner gone.
    pub(crate) fn is_owner_gone(&self) -> bool {
        matches!(self, Self::Absent | Self::Replaced)
    }

    /// Whether the garbage collector cannot resolve the reference, and so never deletes the dependent.
    pub(crate) fn blocks_collection(&self) -> bool {
        matches!(self, Self::Invalid)
            || matches!(self, Self::Unknown(gap) if gap.reason == Reason::KindUnknown)
    }

    /// How a chain ends at a reference with this outcome, if it goes no further.
    pub(crate) fn end(&self) -> End {
        match self {
            Self::Found(_) => End::Root,
            Self::Absent => End::Absent,
            Self::Replaced => End::Replaced,
            Self::Invalid => End::Invalid,
            Self::Withheld => End::Withheld,
            Self::Unknown(_) | Self::Excluded => End::Unknown,
        }
    }
}

/// An object's one owner.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Owner {
    /// It has no reference.
    None,
    /// Its controller reference, or else its only reference, whatever the outcome.
    One(Box<Resolved>),
    /// It has two or more references, and none is a controller.
    Several,
}

/// An object and its controllers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chain {
    /// The subject, then each controller that was found.
    pub objects: Vec<Arc<Object>>,
    /// Why there are no more.
    pub end: End,
    /// The last object's controller reference, if it has one.
    pub last: Option<Resolved>,
}

/// Why a chain ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum End {
    /// The last object has no controller, or is a Node's mirror Pod.
    Root,
    /// It has several owners, and no controller.
    Several,
    /// See [`Outcome::Absent`].
    Absent,
    /// See [`Outcome::Replaced`].
    Replaced,
    /// See [`Outcome::Invalid`].
    Invalid,
    /// See [`Outcome::Withheld`].
    Withheld,
    /// See [`Outcome::Unknown`] and [`Outcome::Excluded`].
    Unknown,
    /// Its controller is already in the chain.
    Cycle,
    /// Sixteen references have been followed.
    Truncated,
}

impl View<'_> {
    /// Every reference of the subject, in the object's order.
    pub fn references(&mut self, subject: &ObjectRef) -> Answer<Vec<Resolved>> {
        self.answer(subject, |view, object| {
            let resolved = view.resolve_all(object);
            let complete = resolved.iter().all(|resolved| resolved.outcome.is_settled());
            (resolved, complete)
        })
    }

    /// The subject's owner. A controller that is withheld or replaced never yields to another owner.
    pub fn owner(&mut self, subject: &ObjectRef) -> Answer<Owner> {
        self.answer(subject, |view, object| match object.main_reference() {
            Some(reference) => {
                let resolved = view.resolve(object, reference);
                let complete = resolved.outcome.is_settled();
                (Owner::One(Box::new(resolved)), complete)
            }
            None if object.references().is_empty() => (Owner::None, true),
            None => (Owner::Several, true),
        })
    }

    /// The subject, its controller, that one's controller, and so on.
    pub fn chain(&mut self, subject: &ObjectRef) -> Answer<Chain> {
        self.answer(subject, |view, object| {
            let chain = view.follow_controllers(object);
            let complete = !matches!(chain.end, End::Withheld | End::Unknown | End::Truncated);
            (chain, complete)
        })
    }

    fn follow_controllers(&mut self, subject: &Arc<Object>) -> Chain {
        let (mut objects, mut top) = (vec![Arc::clone(subject)], Arc::clone(subject));
        loop {
            let Some(controller) = top.controller() else {
                let end = if top.references().len() > 1 { End::Several } else { End::Root };
                return Chain { objects, end, last: None };
            };
            let resolved = self.resolve(&top, controller);
            let end = match &resolved.outcome {
                Outcome::Found(owner) if owner.id().is("", "Node") => End::Root,
                Outcome::Found(owner) if objects.iter().any(|seen| seen.id() == owner.id()) => End::Cycle,
                Outcome::Found(_) if objects.len() >= LONGEST_CHAIN => End::Truncated,
                Outcome::Found(owner) => {
                    top = Arc::clone(owner);
                    objects.push(Arc::clone(owner));
                    continue;
                }
                outcome => outcome.end(),
            };
            return Chain { objects, end, last: Some(resolved) };
        }
    }

    pub(crate) fn resolve_all(&mut self, dependent: &Object) -> Vec<Resolved> {
        self.prefetch_owners([dependent]);
        dependent.references().iter().map(|reference| self.resolve(dependent, reference)).collect()
    }

    /// Tells the source that the owners of these objects are about to be read, so that it can fetch them
    /// together.
    pub(crate) fn prefetch_owners<'o>(&mut self, dependents: impl IntoIterator<Item = &'o Object>) {
        let references = dependents
            .into_iter()
            .flat_map(|dependent| dependent.references().iter().map(move |it| (dependent, it)));
        let located = references.map(|(dependent, reference)| self.locate(dependent, reference));
        let targets: Vec<ObjectRef> =
            located.filter(|(_, settled)| settled.is_none()).map(|(target, _)| target).collect();
        self.prefetch(targets);
    }

    pub(crate) fn resolve(&mut self, dependent: &Object, reference: &Reference) -> Resolved {
        let (target, settled) = self.locate(dependent, reference);
        let outcome = settled.unwrap_or_else(|| match self.read(&target) {
            Read::Present(owner) if owner.uid() == reference.uid => Outcome::Found(owner),
            Read::Present(_) => Outcome::Replaced,
            Read::Absent => Outcome::Absent,
            Read::Withheld => Outcome::Withheld,
            Read::Unavailable(gap) => Outcome::Unknown(gap),
            Read::Excluded => Outcome::Excluded,
        });
        Resolved { reference: reference.clone(), target, outcome }
    }

    /// The gap, if any, that a reference leaves in an answer.
    pub(crate) fn gap_of_reference(&self, resolved: &Resolved) -> Option<Gap> {
        match &resolved.outcome {
            Outcome::Unknown(gap) => Some(gap.clone()),
            Outcome::Withheld => self.gap_of_read(&resolved.target, &Read::Withheld),
            Outcome::Excluded => self.gap_of_read(&resolved.target, &Read::Excluded),
            _ => None,
        }
    }

    /// Where a reference points, with its outcome if that needs no read.
    fn locate(&self, dependent: &Object, reference: &Reference) -> (ObjectRef, Option<Outcome>) {
        let here = dependent.id().in_namespace();
        let at = |kind: &GroupKind, namespace: Option<&str>| {
            ObjectRef::new(&kind.group, &kind.kind, namespace.unwrap_or_default(), &reference.name)
        };
        let api = ApiVersion::parse(&reference.api_version);
        let written = GroupKind::new(api.as_ref().map_or("", |api| &api.group), &reference.kind);
        let is_named = [&reference.kind, &reference.uid].iter().all(|part| !part.is_empty())
            && crate::is_path_segment(&reference.name);
        let Some(api) = api.filter(|_| is_named) else { return (at(&written, here), Some(Outcome::Invalid)) };
        match self.kinds().named_by(&api, &reference.kind) {
            Lookup::Present((kind, Scope::Cluster)) => (at(&kind, None), None),
            Lookup::Present((kind, Scope::Namespaced)) => {
                (at(&kind, here), here.is_none().then_some(Outcome::Invalid))
            }
            Lookup::Unavailable(gap) => (at(&written, here), Some(Outcome::Unknown(gap))),
            Lookup::Absent => {
                // For a kind such as `PodList`, the garbage collector asks for a resource that does not
                // exist, and takes the 404 to mean that the owner is gone.
                let item_scope = reference.kind.strip_suffix("List").and_then(|item| {
                    let (kind, scope) = self.kinds().named_by(&api, item).present()?;
                    (kind.kind == item).then_some(scope)
                });
                let detail = format!("the cluster does not serve {} in {api}", reference.kind);
                let outcome = match item_scope {
                    Some(Scope::Namespaced) if here.is_none() => Outcome::Invalid,
                    Some(_) => Outcome::Absent,
                    None => Outcome::Unknown(Gap::new(
                        &written,
                        Namespaces::from(here).to_api(),
                        Reason::KindUnknown,
                        detail,
                    )),
                };
                (at(&written, here), Some(outcome))
            }
        }
    }
}

//! Finds the dependents of an object, and filters any search by the caller's rights.

use std::sync::Arc;

use super::{Answer, Decision, Found, Object, Outcome, Read, Resolved, Scope, View};
use crate::{Gap, GroupKind, Lookup, Namespaces, ObjectRef, Reason, distinct_gaps};

/// The readable objects that have a reference which leads to the subject.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Children {
    /// Sorted by identity.
    pub objects: Vec<Arc<Object>>,
    /// What the search could not read, although the caller is not denied it.
    pub gaps: Vec<Gap>,
    /// The lists that the source was refused with the caller's own credentials.
    pub refused: Vec<Gap>,
    /// Whether the caller's rights are restricted at all. It does not tell whether anything was hidden.
    pub narrowed: bool,
}

impl View<'_> {
    /// The subject's dependents, whether it controls them or not.
    pub fn children(&mut self, subject: &ObjectRef) -> Answer<Children> {
        self.answer(subject, |view, owner| {
            let children = view.children_of(owner);
            let complete = children.gaps.is_empty();
            (children, complete)
        })
    }

    /// Tells the source whose dependents are about to be searched for, so that it can fetch them together.
    pub(crate) fn prefetch_children(&self, owners: &[Arc<Object>]) {
        self.source.expect_dependents(owners);
    }

    pub(crate) fn children_of(&mut self, owner: &Object) -> Children {
        if let Some(children) = self.children.get(owner.id()) {
            return children.clone();
        }
        let mut found = self.source.dependents(owner);
        // The version that the view captured first counts, even if the object has dropped the reference
        // since.
        found.objects.retain(|candidate| {
            let captured = self.captured.get(candidate.id()).and_then(Read::object).unwrap_or(candidate);
            captured.references().iter().any(|reference| reference.uid == owner.uid())
        });
        let mut children = self.filter_for_caller(found, Namespaces::around(owner.id()));
        for candidate in std::mem::take(&mut children.objects) {
            let by_uid = candidate.references().iter().filter(|reference| reference.uid == owner.uid());
            let resolved: Vec<Resolved> =
                by_uid.map(|reference| self.resolve(&candidate, reference)).collect();
            if resolved
                .iter()
                .any(|it| matches!(&it.outcome, Outcome::Found(found) if found.id() == owner.id()))
            {
                children.objects.push(candidate);
            } else {
                children.gaps.extend(
                    resolved.into_iter().filter_map(|resolved| gap_if_may_refer_to(resolved, owner.id())),
                );
            }
        }
        children.gaps = distinct_gaps(children.gaps);
        self.children.insert(owner.id().clone(), children.clone());
        children
    }

    /// The objects that the caller may read, of one kind or of any.
    pub(crate) fn search(&mut self, kind: Option<&GroupKind>, searched: Namespaces<'_>) -> Children {
        let found = self.source.objects(kind, searched.to_api());
        self.filter_for_caller(found, searched)
    }

    /// Keeps the objects and gaps of a search that the caller may know of. Each object is the version that
    /// the view captured first.
    fn filter_for_caller(&mut self, found: Found, searched: Namespaces<'_>) -> Children {
        let mut visible = Children { narrowed: self.is_restricted(), ..Children::default() };
        for candidate in found.objects.iter().filter(|candidate| searched.holds(candidate.id())) {
            match self.capture_found(candidate) {
                Read::Present(object) => visible.objects.push(object),
                read if read.decision() != Decision::Allowed => visible.narrowed = true,
                Read::Unavailable(gap) => visible.gaps.push(gap),
                _ => {}
            }
        }
        visible.objects.sort_by(|a, b| a.id().cmp(b.id()));
        visible.objects.dedup_by(|a, b| a.id() == b.id());

        let gaps = found.gaps.into_iter().filter(|gap| self.concerns_caller(gap, searched));
        (visible.refused, visible.gaps) =
            distinct_gaps(gaps.chain(visible.gaps)).into_iter().partition(|gap| gap.reason == Reason::Denied);
        visible.narrowed |= !visible.refused.is_empty();
        visible
    }

    /// Whether a gap in a search of `searched` covers something that the caller is not denied.
    pub(super) fn concerns_caller(&mut self, gap: &Gap, searched: Namespaces<'_>) -> bool {
        if gap.kind.is_empty() {
            return true;
        }
        let kind = GroupKind::new(&gap.group, &gap.kind);
        let places = match (self.kinds().scope(&kind), self.access.namespaces()) {
            _ if gap.namespaces() != Namespaces::All => vec![gap.namespaces()],
            (Lookup::Present(Scope::Namespaced), _) if searched != Namespaces::All => vec![searched],
            (Lookup::Present(Scope::Namespaced), Some(callers)) => {
                callers.iter().map(|namespace| Namespaces::from_api(namespace)).collect()
            }
            _ => vec![Namespaces::All],
        };
        places.into_iter().any(|place| self.decide(&kind, place) != Decision::Denied)
    }
}

/// The gap of a reference that could not be resolved, if it may refer to `owner`.
fn gap_if_may_refer_to(resolved: Resolved, owner: &ObjectRef) -> Option<Gap> {
    let Resolved { target, outcome: Outcome::Unknown(gap), .. } = resolved else { return None };
    (target.group == owner.group
        && target.name == owner.name
        && target.kind.eq_ignore_ascii_case(&owner.kind))
    .then_some(gap)
}

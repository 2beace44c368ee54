//! Excuses a controller that re-encodes a declared value or only adds to it. The same by a person is drift.

use super::blame::Attributor;
use super::classes::{Class, sounds_like_a_controller};
use super::field_managers::FieldManager;
use crate::ObjectRef;
use crate::discovery::is_built_in;
use crate::drift::Actor;
use crate::drift::compare::{Difference, Extent, Mismatch};
use crate::path::{self, Step};

/// What the writers of a difference make of it, where the declared value is still there in substance.
pub(super) enum Rewrite {
    Excused,
    /// An addition by a field manager that could be a person or a controller.
    Unclassed,
    /// The manifest has changed here since it was applied, so a controller is not the whole cause.
    Unapplied,
}

/// The atomic lists in which something has changed beyond its encoding.
pub(super) struct EditedLists<'a>(Vec<Vec<Step<'a>>>);

impl<'a> EditedLists<'a> {
    pub(super) fn among(differences: &[Difference<'a>]) -> Self {
        let edits = differences.iter().filter(|it| it.tracked.is_some() && it.extent > Extent::Reencoded);
        let mut lists = Vec::from_iter(edits.map(|edit| edit.owned_path().to_vec()));
        lists.dedup();
        Self(lists)
    }

    fn holds(&self, difference: &Difference<'_>) -> bool {
        self.0.iter().any(|list| list == difference.owned_path())
    }
}

impl Attributor<'_> {
    /// `None` if the ordinary rules judge the difference. `managers` own its value.
    pub(super) fn rewrite(
        &self,
        difference: &Difference<'_>,
        managers: &[&FieldManager],
        edited: &EditedLists<'_>,
    ) -> Option<Rewrite> {
        let path = difference.path.as_slice();
        // An addition counts here only where it fills a value that is declared as empty.
        let is_undeclared = matches!(difference.mismatch, Mismatch::Added { .. })
            && path::find(self.whole.declared, path).is_none();
        if difference.extent == Extent::Changed || is_undeclared {
            return None;
        }
        let was_sent = self.was_sent(path);
        let all = |test: &dyn Fn(&FieldManager) -> bool| {
            !managers.is_empty() && managers.iter().all(|manager| test(manager))
        };
        let is_removal = matches!(difference.mismatch, Mismatch::Removed { .. });
        let is_excused = match difference.extent {
            // Nothing records who removed a field. It is put down to a controller if one has updated the object.
            Extent::Reencoded if is_removal && managers.is_empty() => {
                self.managers.iter().any(|manager| manager.may_reencode() && !manager.entry.is_apply())
            }
            // A mutating webhook writes under the applier's name. The applier then owns a field that is absent, or
            // another spelling than it sent.
            Extent::Reencoded if all(&|manager| manager.is_applier) => {
                was_sent == Some(true) || (is_removal && difference.tracked.is_none())
            }
            // Whoever edits one item takes over the whole list, with what an operator had re-encoded in it.
            Extent::Reencoded => all(&FieldManager::may_reencode) || edited.holds(difference),
            _ if managers.iter().all(|manager| manager.is_applier) => {
                self.whole.class_may_extend(path)
                    || (was_sent == Some(true) && self.whole.admission_may_extend(path))
            }
            _ => all(&|manager| manager.may_extend(self.whole.object)),
        };
        is_excused.then(|| match difference.extent {
            _ if was_sent == Some(false) => Rewrite::Unapplied,
            Extent::Extended if managers.iter().any(|manager| manager.is_unclassed()) => Rewrite::Unclassed,
            _ => Rewrite::Excused,
        })
    }

    /// Whether the latest apply sent at this path just what is declared there. `None` if no record tells.
    pub(super) fn was_sent(&self, path: &[Step<'_>]) -> Option<bool> {
        let is_declared = |applied| path::find(applied, path) == path::find(self.whole.declared, path);
        self.applied().map(is_declared).or(self.is_on_record.then_some(true))
    }
}

impl FieldManager {
    /// Whether this may be the operator of a custom resource. Many go by the name of their binary, such as `manager`.
    /// The controllers of Flux and Argo CD are the operators of their own kinds.
    fn may_reencode(&self) -> bool {
        let is_operator = match self.class {
            Class::Deployer => sounds_like_a_controller(&self.entry.manager),
            _ => self.actor() == Actor::Controller || self.is_unclassed(),
        };
        is_operator && !self.is_applier && self.entry.subresource.is_empty()
    }

    /// Whether what this field manager adds inside a declared value is no drift. In most built-in kinds an addition
    /// changes what runs or what is allowed, as an argument or a rule does. So an unknown name gets the benefit of the
    /// doubt only in the kinds that operators are known to add to.
    pub(crate) fn may_extend(&self, object: &ObjectRef) -> bool {
        let is_often_extended = !is_built_in(&object.group)
            || object.is("", "Service")
            || matches!(
                &*object.group,
                "admissionregistration.k8s.io" | "apiextensions.k8s.io" | "apiregistration.k8s.io"
            );
        self.actor() == Actor::Controller || (self.is_unclassed() && is_often_extended)
    }
}

//! Writes a set's parent. Every write has the `resourceVersion` that this run last saw as a precondition. So if two
//! applies overlap, the one with the older plan stops.

use tenure_cluster::Write;
use tenure_core::Lookup;
use tenure_core::apply::{Action, Step, StepState};
use tenure_core::deployers::apply_set::{ApplySetScope, Parent};

use super::{OnStepEnded, Plan};
use crate::apply_sets;
use crate::judging::explain;

const OVERTAKEN: &str = "another apply has changed the set since this plan was made";

impl Plan<'_> {
    /// Adds the declared kinds and namespaces to the parent before any member is written, so that the next apply can
    /// find all that an interrupted one wrote. Returns whether the run may go on.
    pub(super) fn open_revision(&mut self, has_writes: bool, ended: OnStepEnded<'_>) -> bool {
        let mut parent = self.parent.clone();
        parent.scope.include(self.declared());
        if !self.options.subset.is_partial() {
            parent.declared = Parent::digest(self.declared());
        }
        if has_writes || parent != self.parent {
            parent.revision = parent.revision.wrapping_add(1);
        }
        self.write_parent(parent, ended)
    }

    /// Removes from the parent the kinds and namespaces in which the set has no members left.
    pub(super) fn shrink_parent(&mut self, scope: ApplySetScope, ended: OnStepEnded<'_>) {
        self.write_parent(Parent { scope, ..self.parent.clone() }, ended);
    }

    /// Returns whether the parent is still as this run last saw it. If not, adds a failed step to the report.
    pub(super) fn parent_is_unchanged(&mut self, ended: OnStepEnded<'_>) -> bool {
        let problem = match apply_sets::read_parent(self.cluster, &self.set) {
            Ok(Lookup::Present(parent)) if parent.version == self.parent.version => return true,
            Ok(Lookup::Absent) if self.parent.version.is_none() => return true,
            Ok(Lookup::Unavailable(gap)) => {
                format!("the set's parent could not be read again: {}", gap.detail)
            }
            _ => OVERTAKEN.to_owned(),
        };
        self.fail_on_parent(problem, false, ended)
    }

    fn write_parent(&mut self, parent: Parent, ended: OnStepEnded<'_>) -> bool {
        let (id, object) = (&self.set.parent, self.set.write_parent(&parent));
        let secrets = self.cluster.discovery().preferred(&id.group_kind()).present();
        let Some(secrets) = secrets.filter(|_| parent != self.parent) else { return true };
        let write = Write::Apply { object: &object, manager: &self.set.manager, force: true, dry_run: false };
        match self.cluster.write(secrets, id, write).map(|stored| self.set.read_parent(&stored)) {
            Ok(Ok(stored)) => self.parent = stored,
            Ok(Err(error)) => return self.fail_on_parent(error.to_string(), true, ended),
            Err(rejection) if rejection.code == Some(409) => {
                return self.fail_on_parent(OVERTAKEN.to_owned(), false, ended);
            }
            Err(rejection) => {
                let problem = format!(
                    "the set's parent could not be written: {}",
                    explain(self.cluster, &rejection, id, None)
                );
                return self.fail_on_parent(problem, rejection.is_final(), ended);
            }
        }
        true
    }

    fn fail_on_parent(&mut self, problem: String, is_refused: bool, ended: OnStepEnded<'_>) -> bool {
        let step = Step { is_refused, ..Step::new(self.set.parent.clone(), Action::Update) }
            .ending(StepState::Failed, problem);
        ended(&step);
        self.report.objects.push(step);
        false
    }
}

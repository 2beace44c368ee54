//! From one read of a declared object to its verdict.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::attribute::{Attributed, Classes};
use super::object_comparison::ObjectComparison;
use super::{Deployments, Label, ObjectDiff, ObjectVersion, Verdict};
use crate::declaration::{Basis, DeclaredObject, Declarer};
use crate::deployers::apply_set::{ApplySet, Membership};
use crate::schema::Schemas;
use crate::{ApiVersion, Gap, Lookup, Reason, deployers};

/// What judging needs besides the live object.
#[derive(Clone, Copy)]
pub struct JudgeInputs<'e> {
    /// Gives the schemas of an API version. It is called only if there is something to compare.
    pub schemas: &'e dyn Fn(&ApiVersion) -> Result<Arc<Schemas>, Gap>,
    pub classes: &'e Classes,
    /// What the server made of the manifest in a dry run, if it was asked.
    pub dry_run: Option<&'e Result<Box<RawValue>, Gap>>,
    /// If set, an object without this set's label is reported as unobserved instead of being compared.
    pub only_of_set: Option<&'e ApplySet>,
    /// Set for a plan.
    pub deployments: Option<&'e dyn Deployments>,
}

impl DeclaredObject<'_> {
    /// Compares the declaration with one read of the live object. `None` for an object whose absence is no
    /// drift, such as a hook.
    pub fn judge(&self, read: Lookup<&RawValue>, inputs: JudgeInputs<'_>) -> Option<ObjectDiff> {
        let live = match (read, &self.declaration.basis) {
            (Lookup::Present(live), _) => {
                match inputs.only_of_set.filter(|set| !Membership::of(live, set).is_labelled) {
                    Some(set) => return Some(self.unobserved(set.foreign(&self.object))),
                    None => live,
                }
            }
            (Lookup::Unavailable(gap), _) => return Some(self.unobserved(gap)),
            (Lookup::Absent, Basis::Hook { should_remain: true }) => {
                let note = Some("a hook that ran, and was deleted since");
                return Some(ObjectDiff { note, ..self.diff(Verdict::InSync) });
            }
            // The annotation was the only declaration, and it was deleted with the object.
            (Lookup::Absent, Basis::LastApplied) => return None,
            (Lookup::Absent, _) if self.declaration.is_hook() => return None,
            (Lookup::Absent, _) if self.declaration.is_not_to_be_applied() => {
                let note = Some("absent, and marked not to be applied");
                return Some(ObjectDiff { note, label: Label::Ignored, ..self.diff(Verdict::Missing) });
            }
            (Lookup::Absent, _) => {
                let note = (self.resource == Lookup::Absent).then_some("the cluster serves no such kind");
                let note = note.or_else(|| match &self.declaration.by {
                    Declarer::Object(deployer) if self.declaration.manifest().is_none() => {
                        deployers::of(deployer)?.facts().absence_note
                    }
                    _ => None,
                });
                return Some(ObjectDiff { note, ..self.diff(Verdict::Missing) });
            }
        };
        let (Attributed { mut drift, unclassed, withheld, held, release, update }, version) =
            match self.compare_with(live, inputs) {
                Ok(attributed) => attributed,
                Err(gap) => return Some(self.unobserved(gap)),
            };
        let unread = self.declaration.gap.as_deref().cloned();
        let verdict = match (drift.is_empty(), withheld || unread.is_some()) {
            (false, _) => Verdict::Drifted,
            (true, true) => Verdict::Unobserved,
            (true, false) => Verdict::InSync,
        };
        let withheld =
            withheld.then(|| self.gap(Reason::NotCollected, "the snapshot holds no Secret values"));
        let gap = withheld.or(unread).or_else(|| inputs.dry_run?.as_ref().err().cloned()).map(Box::new);
        let version = (!drift.is_empty()).then(|| Box::new(version));
        let release = release.filter(|_| !drift.is_empty()).map(Box::new);
        drift.extend(unclassed);
        Some(ObjectDiff { gap, fields: drift, held, release, version, update, ..self.diff(verdict) })
    }

    /// Whether the metadata that was already read shows the object to be in sync, so that it need not be read
    /// in full.
    pub fn is_settled(&self) -> bool {
        self.declaration.basis == Basis::Untouched
    }

    /// The in-sync result for an object that [is settled](Self::is_settled), and `None` for any other.
    pub fn settled(&self) -> Option<ObjectDiff> {
        self.is_settled().then(|| self.diff(Verdict::InSync))
    }

    fn compare_with(
        &self,
        live: &RawValue,
        inputs: JudgeInputs<'_>,
    ) -> Result<(Attributed, ObjectVersion), Gap> {
        let (api, kind) = (self.declaration.api(), &self.object.kind);
        let resource = self.resource.as_ref().present();
        if let Some(resource) = resource.filter(|resource| resource.api != *api) {
            let detail = format!("the object exists, but the server serves {}, not {api}", resource.api);
            return Err(self.gap(Reason::KindUnknown, detail));
        }
        let schemas = (inputs.schemas)(api).map_err(|gap| self.gap(gap.reason, gap.detail))?;
        let no_schema =
            || self.gap(Reason::KindUnknown, format!("the server publishes no schema for {kind}"));
        let comparison = ObjectComparison {
            object: &self.object,
            declaration: &self.declaration,
            root: schemas.kind(kind).ok_or_else(no_schema)?,
            classes: inputs.classes,
            deployments: inputs.deployments,
            dry_run: inputs.dry_run.and_then(|result| result.as_deref().ok()),
        };
        comparison.with(live).map_err(|_| Gap::malformed(&self.object))
    }

    fn diff(&self, verdict: Verdict) -> ObjectDiff {
        let at = self
            .declaration
            .manifest()
            .map(|it| it.at.clone())
            .filter(|at| !at.file.is_empty() && !at.file.starts_with('<'));
        ObjectDiff { at, ..ObjectDiff::new(self.object.clone(), verdict, self.declaration.by.clone()) }
    }

    fn unobserved(&self, gap: Gap) -> ObjectDiff {
        ObjectDiff::unobserved(self.object.clone(), self.declaration.by.clone(), gap)
    }

    fn gap(&self, reason: Reason, detail: impl Into<String>) -> Gap {
        Gap::new(&self.object.group_kind(), &self.object.namespace, reason, detail)
    }
}

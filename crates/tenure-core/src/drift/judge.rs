//! From one read to one verdict.

use std::sync::Arc;

use serde_json::value::RawValue;

use super::blame::Blamed;
use super::compare::Comparison;
use super::managers::Classes;
use super::plan::{Basis, Subject};
use super::prepare::fit_to_apply;
use super::report::{ObjectReport, Verdict};
use crate::apply::{Set, Standing};
use crate::schema::Schemas;
use crate::{ApiVersion, Gap, Lookup, Reason};

/// What judging needs besides the live object.
#[derive(Clone, Copy)]
pub struct Evidence<'e> {
    /// It is called only if there is something to compare.
    pub schemas: &'e dyn Fn(&ApiVersion) -> Result<Arc<Schemas>, Gap>,
    pub classes: &'e Classes,
    /// What the server made of [`Subject::to_apply`] in a dry run, if it was asked.
    pub dry_run: Option<&'e Result<Box<RawValue>, Gap>>,
    /// Leave out the objects that this set has not marked.
    pub owner: Option<&'e Set>,
}

impl Subject<'_> {
    /// `None` for an object that is rightly absent.
    pub fn judge(&self, read: Lookup<&RawValue>, evidence: Evidence<'_>) -> Option<ObjectReport> {
        let live = match (read, &self.declaration.basis) {
            (Lookup::Present(live), _) => {
                match evidence.owner.filter(|set| !Standing::of(live, set).is_labelled) {
                    Some(set) => return Some(self.unobserved(set.foreign(&self.object))),
                    None => live,
                }
            }
            (Lookup::Unavailable(gap), _) => return Some(self.unobserved(gap)),
            (Lookup::Absent, Basis::Hook { should_remain: true }) => {
                let note = Some("a hook that ran, and was deleted since");
                return Some(ObjectReport { note, ..self.report(Verdict::InSync) });
            }
            // The declaration went with the object.
            (Lookup::Absent, Basis::LastApplied) => return None,
            (Lookup::Absent, _) if self.declaration.manifest.hook => return None,
            (Lookup::Absent, _) => {
                let note = (self.resource == Lookup::Absent).then_some("the cluster serves no such kind");
                return Some(ObjectReport { note, ..self.report(Verdict::Missing) });
            }
        };
        let Blamed { drift, unclassed, withheld, incarnation } = match self.compare_with(live, evidence) {
            Ok(blamed) => blamed,
            Err(gap) => return Some(self.unobserved(gap)),
        };
        let verdict = match (drift.is_empty(), withheld) {
            (false, _) => Verdict::Drifted,
            (true, true) => Verdict::Unobserved,
            (true, false) => Verdict::InSync,
        };
        let withheld =
            withheld.then(|| self.gap(Reason::NotCollected, "the snapshot holds no Secret values"));
        let gap = withheld.or_else(|| evidence.dry_run?.as_ref().err().cloned()).map(Box::new);
        Some(ObjectReport { gap, fields: drift, unclassed, incarnation, ..self.report(verdict) })
    }

    /// Whether metadata that was already read has given the verdict.
    pub fn is_settled(&self) -> bool {
        self.declaration.basis == Basis::Untouched
    }

    /// That verdict.
    pub fn settled(&self) -> Option<ObjectReport> {
        self.is_settled().then(|| self.report(Verdict::InSync))
    }

    /// The declaration, for a dry run.
    pub fn to_apply(&self) -> String {
        fit_to_apply(serde_json::from_str(self.declaration.manifest.json.get()).unwrap_or_default())
    }

    fn compare_with(&self, live: &RawValue, evidence: Evidence<'_>) -> Result<Blamed, Gap> {
        let manifest = &self.declaration.manifest;
        let resource = self.resource.as_ref().present();
        if let Some(resource) = resource.filter(|resource| resource.api != manifest.api) {
            let detail =
                format!("the object exists, but the server serves {}, not {}", resource.api, manifest.api);
            return Err(self.gap(Reason::KindUnknown, detail));
        }
        let schemas = (evidence.schemas)(&manifest.api).map_err(|gap| self.gap(gap.reason, gap.detail))?;
        let no_schema =
            || self.gap(Reason::KindUnknown, format!("the server publishes no schema for {}", manifest.kind));
        let comparison = Comparison {
            object: &self.object,
            declaration: &self.declaration,
            root: schemas.kind(&manifest.kind).ok_or_else(no_schema)?,
            classes: evidence.classes,
            dry_run: evidence.dry_run.and_then(|result| result.as_deref().ok()),
        };
        comparison.with(live).map_err(|_| Gap::malformed(&self.object))
    }

    fn report(&self, verdict: Verdict) -> ObjectReport {
        ObjectReport::new(self.object.clone(), verdict, self.declaration.by.clone())
    }

    fn unobserved(&self, gap: Gap) -> ObjectReport {
        ObjectReport::unobserved(self.object.clone(), self.declaration.by.clone(), gap)
    }

    fn gap(&self, reason: Reason, detail: impl Into<String>) -> Gap {
        Gap::new(&self.object.group_kind(), &self.object.namespace, reason, detail)
    }
}

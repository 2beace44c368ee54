//! From one read to one verdict.

use std::sync::Arc;

use serde_json::Value;
use serde_json::value::RawValue;

use super::blame::{Blamed, Witnesses};
use super::live::LiveObject;
use super::plan::Subject;
use super::prepare::prepare;
use super::report::{Change, Field, ObjectReport, Origin, Verdict};
use super::walk::{self, Sides};
use super::writers;
use crate::schema::{Schemas, Type};
use crate::secrets::LAST_APPLIED;
use crate::{ApiVersion, Gap, Lookup, ObjectRef, Reason};

impl Subject<'_> {
    /// `None` for a hook that is rightly absent. Schemas are asked for only if there is something to compare.
    pub fn judge(
        &self,
        read: Lookup<&RawValue>,
        schemas: impl FnOnce(&ApiVersion) -> Result<Arc<Schemas>, Gap>,
    ) -> Option<ObjectReport> {
        let (verdict, gap, blamed) = match read {
            Lookup::Absent if self.declaration.manifest.hook => return None,
            Lookup::Absent => (Verdict::Missing, None, Blamed::default()),
            Lookup::Unavailable(gap) => (Verdict::Unobserved, Some(gap), Blamed::default()),
            Lookup::Present(live) => match self.compare_with(live, schemas) {
                Err(gap) => (Verdict::Unobserved, Some(gap), Blamed::default()),
                Ok(blamed) => {
                    let gap = blamed
                        .withheld
                        .then(|| self.gap(Reason::NotCollected, "the snapshot holds no Secret values"));
                    let verdict = match (blamed.drift.is_empty(), &gap) {
                        (false, _) => Verdict::Drifted,
                        (true, Some(_)) => Verdict::Unobserved,
                        (true, None) => Verdict::InSync,
                    };
                    (verdict, gap, blamed)
                }
            },
        };
        Some(ObjectReport {
            object: self.object.clone(),
            verdict,
            gap: gap.map(Box::new),
            note: (self.resource == Lookup::Absent).then_some("the cluster serves no such kind"),
            declared_by: self.declaration.by.clone(),
            fields: blamed.drift,
            unclassed: blamed.unclassed,
        })
    }

    fn compare_with(
        &self,
        live: &RawValue,
        schemas: impl FnOnce(&ApiVersion) -> Result<Arc<Schemas>, Gap>,
    ) -> Result<Blamed, Gap> {
        let manifest = &self.declaration.manifest;
        if let Lookup::Present(resource) = self.resource
            && resource.api != manifest.api
        {
            let detail =
                format!("the object exists, but the server serves {}, not {}", resource.api, manifest.api);
            return Err(self.gap(Reason::KindUnknown, detail));
        }
        let schemas = schemas(&manifest.api).map_err(|gap| self.gap(gap.reason, gap.detail))?;
        let no_schema =
            || self.gap(Reason::KindUnknown, format!("the server publishes no schema for {}", manifest.kind));
        let root = schemas.kind(&manifest.kind).ok_or_else(no_schema)?;
        compare(&self.object, root, &manifest.json, live).map_err(|_| Gap::malformed(&self.object))
    }

    fn gap(&self, reason: Reason, detail: impl Into<String>) -> Gap {
        Gap::new(&self.object.group_kind(), &self.object.namespace, reason, detail)
    }
}

fn compare(
    object: &ObjectRef,
    root: Type<'_>,
    declared: &RawValue,
    live: &RawValue,
) -> serde_json::Result<Blamed> {
    let kind = object.group_kind();
    let mut declared: Value = serde_json::from_str(declared.get())?;
    let LiveObject { value: mut live, managed_fields } = LiveObject::parse(live)?;
    let mut blamed = Blamed::default();
    if let deleted @ Value::String(_) = &live["metadata"]["deletionTimestamp"] {
        let field = Field::new("metadata.deletionTimestamp".to_owned(), Change::Added, Origin::Cluster);
        blamed.drift.push(field.between(None, Some(deleted)).noting("the object is being deleted"));
    }
    let annotations = live.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    let last_applied = annotations.and_then(|annotations| annotations.get_mut(LAST_APPLIED)).map(Value::take);
    prepare(&kind, &mut declared, &mut live);

    let whole = Sides { object, declared: &declared, live: &live };
    let differences = walk::differences(whole, root);
    if !differences.is_empty() {
        let last_applied = last_applied.as_ref().and_then(Value::as_str);
        Witnesses::new(whole, writers::parse(managed_fields)?, last_applied, &differences)
            .blame(differences, &mut blamed);
    }
    Ok(blamed)
}

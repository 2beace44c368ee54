//! An object that is being checked, and the flags that checks raise on it.

use serde_json::Value;
use tenure_core::field_query::spell;
use tenure_core::manifest::Manifest;
use tenure_core::references::{self, Reference, ReferenceRule};
use tenure_core::{Gap, ObjectRef};
use tenure_yaml::{OwnedPath, Step, follow};

use super::Severity;
use super::field::Field;

pub(super) struct Object<'m> {
    pub manifest: &'m Manifest,
    pub id: ObjectRef,
    pub value: Value,
}

/// A finding whose line and column are not known yet. It outlives the parsed object.
pub(super) struct Flag<'m> {
    pub rule: &'static str,
    pub severity: Severity,
    pub manifest: &'m Manifest,
    pub object: ObjectRef,
    pub path: String,
    pub steps: OwnedPath,
    /// The flagged value. The flag is placed at its path only if the file holds this same value there.
    pub value: Value,
    pub message: String,
    pub hint: String,
}

impl<'m> Object<'m> {
    pub fn read(manifest: &'m Manifest, id: ObjectRef) -> Result<Self, Gap> {
        let value = serde_json::from_str(manifest.json.get()).map_err(|_| Gap::malformed(&id))?;
        Ok(Self { manifest, id, value })
    }

    pub fn get(&self, keys: &'static str) -> Field<'_> {
        Field { value: &self.value, path: Vec::new() }.get(keys)
    }

    /// Each reference, with the field that holds the name.
    pub fn references(&self, own: &[ReferenceRule]) -> Vec<(Field<'_>, Reference)> {
        let place = |it: &Reference| Field { value: &self.value, path: Vec::new() }.at(it.steps.steps());
        references::of(own, &self.id, &self.value)
            .into_iter()
            .filter_map(|it| Some((place(&it)?, it)))
            .collect()
    }

    pub fn kind(&self) -> (&str, &str) {
        (&self.id.group, &self.id.kind)
    }

    pub fn error(&self, rule: &'static str, path: &[Step<'_>], message: String, hint: String) -> Flag<'m> {
        Flag {
            rule,
            severity: Severity::Error,
            manifest: self.manifest,
            object: self.id.clone(),
            path: spell(&self.value, path),
            steps: OwnedPath::new(path),
            value: follow(&self.value, path).clone(),
            message,
            hint,
        }
    }
}

impl Flag<'_> {
    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}

//! What differs between two versions of an object: the one comparison, with the earlier in the place of the declaration.

use std::sync::Arc;

use serde_json::Value;

use super::ChangedField;
use crate::drift::attribute::field_managers::FieldManager;
use crate::drift::attribute::is_secret;
use crate::drift::compare::normalize::normalize;
use crate::drift::compare::{self, Mismatch, Sides};
use crate::drift::update::{RESTART, restart_mark};
use crate::drift::{Change, Classes, Field, Origin, Writer};
use crate::path::{FieldPath, Step};
use crate::schema::Schemas;
use crate::secrets::fold_string_data;
use crate::{ApiVersion, Gap, ObjectRef};

#[derive(Clone, Copy)]
pub struct Differ<'d> {
    pub schemas: &'d (dyn Fn(&ApiVersion) -> Result<Arc<Schemas>, Gap> + Sync),
    pub classes: &'d Classes,
}

impl Differ<'_> {
    /// Asks about the object's type. One with no schema is taken as plain JSON.
    pub(super) fn with_root<T>(
        &self,
        id: &ObjectRef,
        object: &Value,
        ask: impl FnOnce(crate::schema::Type<'_>) -> T,
    ) -> T {
        let api = object["apiVersion"].as_str().and_then(ApiVersion::parse);
        let schemas = api.and_then(|api| (self.schemas)(&api).ok()).unwrap_or_default();
        ask(schemas.kind(&id.kind).unwrap_or(schemas.any()))
    }

    /// With those of `managers` that own the new values.
    pub(super) fn between(
        &self,
        id: &ObjectRef,
        [old, new]: [&Value; 2],
        managers: &[FieldManager],
    ) -> (Vec<ChangedField>, Vec<Writer>) {
        let (mut before, mut after) = (old.clone(), new.clone());
        if id.is("", "Secret") {
            fold_string_data(&mut after);
        }
        normalize(&id.group_kind(), &mut before, &mut after);
        let sides = Sides { object: id, declared: &before, live: &after };
        let (mut fields, mut by) = (Vec::new(), Vec::new());
        let mut add = |path: &[Step<'_>], owned: &[Step<'_>], [before, after]: [Option<&Value>; 2]| {
            let field = Field {
                masked: is_secret(sides, path),
                ..Field::new(FieldPath::new(path), Change::Changed, Origin::Unknown)
            };
            let Field { path, declared, live, masked, .. } = field.between(before, after);
            fields.push(ChangedField { path: path.to_string(), before: declared, after: live, masked });
            for writer in
                managers.iter().filter(|it| after.is_some() && it.entry.owns(owned)).map(FieldManager::writer)
            {
                by.extend((!by.contains(&writer)).then_some(writer));
            }
        };
        self.with_root(id, new, |root| {
            for difference in compare::stored_differences(sides, root) {
                let values = match &difference.mismatch {
                    Mismatch::Changed { declared, live } | Mismatch::Allocated { declared, live } => {
                        [Some(*declared), Some(*live)]
                    }
                    Mismatch::Reordered { declared, live } => [Some(declared), Some(live)],
                    Mismatch::Removed { declared } | Mismatch::Pruned { declared } => [Some(*declared), None],
                    Mismatch::Added { live, .. } | Mismatch::Extra { live } => [None, Some(*live)],
                    Mismatch::AtDefault { .. } | Mismatch::Withheld => continue,
                };
                add(&difference.path, difference.owned_path(), values);
            }
        });
        let [was, is] = [old, new].map(restart_mark);
        if was != is {
            add(&RESTART, &RESTART, [was.as_ref(), is.as_ref()]);
        }
        (fields, by)
    }
}

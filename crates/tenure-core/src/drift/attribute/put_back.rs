//! Values that a person edited and then put back. They are what was deployed, and so no drift, but the person owns them
//! from then on. That matters once the source changes one: the person is not to blame for the difference, and an upgrade
//! by Helm 4 fails on the conflict.

use serde::Serialize;
use serde_json::{Value, json};

use super::blame::Attributor;
use super::classes::{Class, Classes};
use super::field_managers::FieldManager;
use crate::ObjectRef;
use crate::deployers::helm::{OnUpgrade, Upgrade};
use crate::drift::compare::{self, Difference, Mismatch, Sides};
use crate::drift::{Actor, Change, Field, Label, ObjectDiff, Origin, Verdict, Writer};
use crate::path::{self, FieldPath, Step};
use crate::schema::Type;

/// A value that counts as no drift, but on which a Helm upgrade can fail. Its JSON form is a public interface.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Held {
    pub path: FieldPath,
    pub by: Vec<Writer>,
    /// Whether it is accepted drift, on which every upgrade fails. Otherwise only one that changes the value does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub accepted: bool,
}

impl Held {
    /// What a report shows, once the fields have their labels. Drift has a forecast of its own unless it is accepted.
    pub(crate) fn shown(diff: &ObjectDiff) -> Vec<Self> {
        let fields_at = |held: &Self| {
            let path = held.path.clone();
            diff.fields.iter().filter(move |field| field.path.overlaps(&path))
        };
        let fails = |field: &&Field| {
            field.label == Label::Accepted
                && match field.on_upgrade {
                    Some(forecast) => forecast == OnUpgrade::Conflict,
                    None => diff.held.iter().any(|held| field.path.overlaps(&held.path)),
                }
        };
        let accepted = diff.fields.iter().filter(fails);
        let accepted = accepted.map(|it| Self { path: it.path.clone(), by: it.by.clone(), accepted: true });
        diff.held.iter().filter(|held| fields_at(held).next().is_none()).cloned().chain(accepted).collect()
    }

    /// One sentence on all that an object holds.
    pub(crate) fn note(held: &[Self]) -> Option<&'static str> {
        match held.iter().map(|held| held.accepted).max()? {
            true => Some("the next Helm upgrade fails on its accepted drift"),
            false => Some("somebody still owns a declared value, so a Helm upgrade that changes it fails"),
        }
    }
}

/// A quick test on an object's JSON text, which spares most objects in sync the parsing of their managed fields.
pub(crate) fn may_name_a_person(json: &str, classes: &Classes) -> bool {
    let mut names = json.split("\"manager\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
    names.any(|name| matches!(classes.of(name), Class::Person | Class::Unknown))
}

impl Attributor<'_> {
    /// Whether Helm deploys the object, and nothing else has since applied the declaration.
    pub(crate) fn is_helms(&self) -> bool {
        self.helm().is_some() && self.managers.iter().all(|it| !it.is_applier || it.is_helm())
    }

    /// The declared values that a person owns, if Helm's next apply can conflict with that.
    pub(crate) fn held(&self, upgrade: &Upgrade<'_>, root: Type<'_>) -> Vec<Held> {
        let is_applied =
            self.is_on_record || (self.is_helms() && self.helm().is_some_and(|it| it.entry.is_apply()));
        let mut held = Vec::new();
        if is_applied && !self.upgrade_forces() {
            // Compared with nothing, every live value is a difference.
            let nothing = json!({"metadata": {}});
            let values = compare::differences(Sides { declared: &nothing, ..self.whole }, root, true);
            self.find_held(&values, &mut held);
            held.retain(|held| upgrade.can_conflict(&held.path.steps()));
        }
        held
    }

    fn find_held(&self, values: &[Difference<'_>], held: &mut Vec<Held>) {
        for value in values {
            if let Mismatch::Added { within, .. } = &value.mismatch {
                self.find_held(within, held);
            }
            let mut people = self.managers_of(value.owned_path());
            people.retain(|manager| manager.class == Class::Person || manager.is_unclassed());
            if !people.is_empty()
                && can_change(&value.path)
                && path::find(self.whole.declared, &value.path).is_some_and(|it| *it != json!({}))
            {
                let by = people.into_iter().map(FieldManager::writer).collect();
                held.push(Held { path: FieldPath::new(&value.path), by, accepted: false });
            }
        }
    }

    /// Lays a difference on the source if the live value is the one that was last applied, whoever owns it by now.
    pub(super) fn excuse_put_back(&self, field: &mut Field, difference: &Difference<'_>) {
        let (Mismatch::Changed { live, .. } | Mismatch::Added { live, .. }) = difference.mismatch else {
            return;
        };
        let sent: Option<&Value> = self.applied().and_then(|applied| path::find(applied, &difference.path));
        let is_shared = field.origin == Origin::Source && field.change == Change::Changed;
        if field.is_by_a_person() && (is_shared || (field.origin == Origin::Cluster && sent == Some(live))) {
            field.lay_on_source();
        }
    }
}

impl Field {
    fn is_by_a_person(&self) -> bool {
        self.by.iter().any(|writer| writer.actor == Actor::Person)
    }

    fn may_be_put_back(&self) -> bool {
        self.origin == Origin::Cluster && self.change != Change::Removed && self.is_by_a_person()
    }

    pub(super) fn lay_on_source(&mut self) {
        self.origin = Origin::Source;
        self.by.retain(|writer| writer.actor != Actor::Person);
    }
}

impl ObjectDiff {
    /// The Helm release whose record can tell whether the people named here made the drift, or only put a value back
    /// that the manifest has changed since. Pass the comparison with that record to [`Self::excuse_by_record`].
    pub fn release_to_ask(&self) -> Option<&ObjectRef> {
        self.release.as_deref().filter(|_| self.fields.iter().any(Field::may_be_put_back))
    }

    /// Lays on the source each person's value that does not differ from Helm's record.
    pub fn excuse_by_record(&mut self, recorded: &Self) {
        if recorded.gap.is_some() || !matches!(recorded.verdict, Verdict::InSync | Verdict::Drifted) {
            return;
        }
        self.note_new_sources(recorded);
        let is_as_recorded = |path: &FieldPath| !recorded.fields.iter().any(|it| it.path.overlaps(path));
        let put_back = self.fields.iter_mut().filter(|it| it.may_be_put_back() && is_as_recorded(&it.path));
        put_back.for_each(Field::lay_on_source);
        forecast_source_changes(&mut self.fields, &self.held);
    }
}

/// Marks the source's changes to held values, on which the upgrade that brings them fails.
pub(crate) fn forecast_source_changes(fields: &mut [Field], held: &[Held]) {
    for field in fields.iter_mut().filter(|it| it.origin == Origin::Source && it.change == Change::Changed) {
        if held.iter().any(|held| held.path.overlaps(&field.path)) {
            field.on_upgrade = Some(OnUpgrade::Conflict);
        }
    }
}

/// Whether the value can change in place. With another key, an item is another item.
fn can_change(path: &[Step<'_>]) -> bool {
    match path {
        [.., Step::Item(keys), Step::Field(name)] => keys.iter().all(|key| key.name != *name),
        [.., last] => matches!(last, Step::Field(_)),
        [] => false,
    }
}

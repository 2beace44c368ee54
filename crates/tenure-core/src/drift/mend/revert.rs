//! Puts the declared values back into a live object.

use serde_json::Value;
use serde_json::value::RawValue;

use super::undo::Replaced;
use super::{Compared, Edit, MendedField, Mender, Progress, Subject, difference_at, parse};
use crate::apply::Rejection;
use crate::drift::attribute::is_secret;
use crate::drift::compare::{Difference, Mismatch};
use crate::drift::{Actor, Change, Field, Origin, amount};
use crate::path::{self, Step};
use crate::secrets::is_withheld;
use crate::updates::rollout::Rollout;
use crate::updates::{self, immutable};
use crate::{Lookup, ObjectRef, patch, references};

/// Reverting one value can make a default of the edited value stand out, and removing that one another.
const MOST_ROUNDS: usize = 3;

/// One write to a live object.
#[derive(Clone)]
pub struct Reversion {
    pub fields: Vec<MendedField>,
    pub rollout: Option<String>,
    /// A JSON Patch that holds only for the uid and resource version that were read. `None` if nothing changes.
    pub patch: Option<String>,
    pub replaced: Replaced,
    edits: Vec<Edit>,
}

impl Reversion {
    pub(super) fn new(
        id: &ObjectRef,
        sides: [&Value; 2],
        fields: Vec<MendedField>,
        edits: Vec<Edit>,
        replaced: Replaced,
    ) -> Self {
        let [before, after] = sides;
        let template = references::template_path(&id.group, &id.kind).unwrap_or_default();
        let is_rolled = tenure_yaml::follow(before, &template) != tenure_yaml::follow(after, &template);
        let rollout = Rollout::of(id, before, after, false)
            .filter(|_| is_rolled && !template.is_empty())
            .map(|it| match it {
                Rollout::Replaces(how) => how,
                Rollout::Waits(why) => why.to_owned(),
            });
        Self {
            fields,
            rollout,
            patch: (before != after).then(|| patch::between(before, after)),
            replaced,
            edits,
        }
    }

    /// Whether both would replace the same values of the same object, with the same.
    pub fn is_like(&self, other: &Self) -> bool {
        self.edits == other.edits && self.replaced == other.replaced
    }
}

impl Subject<'_> {
    pub fn revert(&self, live: &RawValue) -> Reversion {
        let compared = self.compared(parse(live));
        let differences = compared.differences(false);
        let (mut fields, mut chosen) = (Vec::new(), Vec::new());
        for field in self.diff.drift() {
            match revertible(field, &compared, &differences) {
                Ok(difference) => {
                    fields.push(MendedField {
                        warning: warning(field, difference),
                        ..MendedField::planned(Some(field))
                    });
                    chosen.push(difference.path.clone());
                }
                Err(reason) => fields.push(MendedField::skipped(Some(field), reason)),
            }
        }
        let (mut after, mut edits) = (compared.live.whole.clone(), Vec::new());
        restore(&compared, &differences, &chosen, &mut after, &mut edits);
        for _ in (0..MOST_ROUNDS).filter(|_| !chosen.is_empty()) {
            let next = self.compared(after.clone());
            let left = next.differences(false);
            let is_new = |it: &&Difference<'_>| {
                matches!(it.mismatch, Mismatch::Added { .. } | Mismatch::Extra { .. })
                    && !differences.iter().any(|old| old.path == it.path)
            };
            let stranded = Vec::from_iter(left.iter().filter(is_new).map(|it| it.path.clone()));
            if stranded.is_empty() {
                break;
            }
            restore(&next, &left, &stranded, &mut after, &mut edits);
        }
        let (edits, inverses): (Vec<_>, Vec<_>) = edits.into_iter().unzip();
        let inverses = inverses.into_iter().rev().map(|edit| (self.holds_secret(&compared, &edit), edit));
        let replaced = Replaced::new(&self.declared.object, &compared.live.whole, inverses);
        Reversion::new(&self.declared.object, [&compared.live.whole, &after], fields, edits, replaced)
    }

    /// The fields that were to be reverted, and still differ in this state of the object.
    pub fn unreverted<'f>(&self, fields: &'f mut [MendedField], live: &RawValue) -> Vec<&'f mut MendedField> {
        let compared = self.compared(parse(live));
        let differences = compared.differences(false);
        let planned = fields.iter_mut().filter(|it| it.outcome == Progress::Planned && it.finding.is_some());
        planned.filter(|it| difference_at(&differences, &it.path).is_some()).collect()
    }

    /// Why the server refused a write, in words that show no Secret value.
    pub fn explain(&self, rejection: &Rejection) -> String {
        let (declaration, live) = (&self.declared.declaration, self.diff.live.as_deref());
        let sent = declaration.manifest().map(|it| &*it.json);
        let mut text =
            rejection.explain(&self.declared.object.kind, sent, live.map_or(Lookup::Absent, Lookup::Present));
        declaration.substituted.iter().for_each(|it| it.scrub(&mut text));
        text
    }

    fn holds_secret(&self, compared: &Compared<'_>, edit: &Edit) -> bool {
        let masked = is_secret(compared.sides(), &edit.path.steps());
        let field = Field { masked, ..Field::new(edit.path.clone(), Change::Changed, Origin::Cluster) };
        let mut field = field.between(None, edit.value.as_ref());
        self.declared.declaration.substituted.iter().for_each(|it| it.mask(&mut field));
        let is_near_masked = self.diff.fields.iter().any(|it| it.masked && it.path.overlaps(&edit.path));
        edit.value.is_some()
            && (field.masked || is_near_masked || field.live.as_ref().is_some_and(is_withheld))
    }
}

/// The difference behind a finding, or why it is left as it is.
fn revertible<'d>(
    field: &Field,
    compared: &Compared<'_>,
    differences: &'d [Difference<'d>],
) -> Result<&'d Difference<'d>, &'static str> {
    let stored = &compared.live.whole;
    if stored["metadata"]["deletionTimestamp"].is_string() {
        return Err("the object is being deleted");
    }
    match (field.origin, field.change) {
        (Origin::Source, _) => {
            return Err("the source has changed, and is not applied yet; deploy it instead");
        }
        _ if field.has_new_source => {
            return Err(
                "the source has changed here too; deploy it, or revert with no sources to get the deployed value back",
            );
        }
        (_, Change::Edited) => {
            return Err("its declared value is on no record; give the sources, as with --repo");
        }
        (Origin::Unknown, _) if field.by.iter().any(|writer| writer.actor == Actor::Deployer) => {
            return Err("it comes from the deployer's own write, perhaps through a webhook");
        }
        _ => {}
    }
    let difference = difference_at(differences, &field.path).ok_or("its path holds a value of a Secret")?;
    let (declared, live) = (&compared.declared.normalized, &compared.live.normalized);
    let is_chosen_port = field.change == Change::Added
        && matches!(difference.path.last(), Some(Step::Field("healthCheckNodePort" | "nodePort")))
        && compared.comparison.object.is("", "Service")
        && declared["spec"]["type"] == live["spec"]["type"];
    if is_chosen_port || matches!(difference.mismatch, Mismatch::Allocated { .. }) {
        return Err("the manifest leaves the value to the server, and what that chose is on no record");
    }
    let edit = updates::Edit { path: &difference.path, declared, live, amount };
    immutable::refusal(&edit, compared.comparison.root, &stored["status"]).map_or(Ok(difference), Err)
}

fn warning(field: &Field, difference: &Difference<'_>) -> Option<String> {
    match field.by.iter().find(|writer| writer.actor == Actor::Controller) {
        Some(controller) => Some(format!("{} may write it again", controller.manager)),
        None if field.origin == Origin::Unknown => {
            Some("nothing records whether this was ever deployed".to_owned())
        }
        None if matches!(difference.mismatch, Mismatch::Extra { .. }) => {
            Some("its list has one owner, so a controller may have added this before".to_owned())
        }
        None => None,
    }
}

/// Edits `object` at the `chosen` paths, and notes each edit with the one that takes it back.
fn restore(
    compared: &Compared<'_>,
    differences: &[Difference<'_>],
    chosen: &[Vec<Step<'_>>],
    object: &mut Value,
    edits: &mut Vec<(Edit, Edit)>,
) {
    let mender = Mender { model: &compared.declared.normalized, target: &compared.live, differences, chosen };
    let mut due = Vec::from_iter(differences.iter().filter(|it| chosen.contains(&it.path)));
    // An item that comes back is placed by its neighbours, so they must be in order first.
    due.sort_by_key(|it| !matches!(it.mismatch, Mismatch::Reordered { .. }));
    for difference in due {
        let edit = match &difference.mismatch {
            Mismatch::Reordered { declared, .. } => Edit::of_order(&difference.path, declared, object),
            Mismatch::Changed { declared, .. } => {
                mender.edit(difference, Some(Value::clone(declared)), false, object)
            }
            Mismatch::Removed { declared } => {
                mender.edit(difference, Some(Value::clone(declared)), true, object)
            }
            _ => mender.edit(difference, None, false, object),
        };
        for edit in completed(edit, compared, differences) {
            if !edits.iter().any(|(done, _)| *done == edit) {
                let inverse = edit.apply(object);
                edits.push((edit, inverse));
            }
        }
    }
}

/// The edit, with those that the server needs beside it in order to take it.
fn completed(edit: Edit, compared: &Compared<'_>, differences: &[Difference<'_>]) -> Vec<Edit> {
    let (steps, declared) = (edit.path.steps(), &compared.declared.normalized);
    let Some((Step::Field(name), holder)) = steps.split_last().filter(|_| compared.comparison.root.is_go())
    else {
        return vec![edit];
    };
    let beside = |name| [holder, &[Step::Field(name)]].concat();
    let others = match *name {
        // The server fills the name in from this deprecated alias.
        "serviceAccountName" => {
            let alias = beside("serviceAccount");
            vec![Edit::new(&alias, path::find(declared, &alias).cloned())]
        }
        // A struct of defaults belongs to the other type, as `rollingUpdate` does to a strategy's.
        "type" => {
            let fields = path::find(&compared.live.normalized, holder)
                .and_then(Value::as_object)
                .into_iter()
                .flatten();
            let structs = fields.filter(|(_, value)| value.is_object()).map(|(name, _)| beside(name));
            let is_default = |it: &Vec<Step<'_>>| {
                !holder.is_empty()
                    && path::find(declared, it).is_none()
                    && !differences.iter().any(|other| other.path.starts_with(it))
            };
            structs.filter(is_default).map(|it| Edit::new(&it, None)).collect()
        }
        // An update that leaves this out keeps the old one.
        "ipFamilyPolicy" if edit.value.is_none() => {
            let is_bare = declared["spec"]["clusterIP"] == "None" && declared["spec"]["selector"].is_null();
            return vec![Edit::new(
                &steps,
                Some(if is_bare { "RequireDualStack" } else { "SingleStack" }.into()),
            )];
        }

        _ => Vec::new(),
    };
    [vec![edit], others].concat()
}

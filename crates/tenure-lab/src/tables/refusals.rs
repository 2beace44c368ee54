//! Learns which fields of built-in kinds cannot change, and which must be there, by dry runs of edits to the fixtures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

use crate::fixtures::{Action, Edit, Fixture, Specimen, Way};
use crate::kinds::items;
use crate::schema::{Schema, Schemas};
use crate::{Api, Kind, Lab, Options, in_parallel};

/// The names of the struct fields on the way to a value. List items and map keys are left out.
type Fields = Vec<String>;

/// One edit of a stored object, which the server accepted, or refused for being a change.
struct Trial {
    fields: Fields,
    /// Whether the object had no value there before.
    is_new: bool,
    /// If it was refused: the part of `fields` that the server named as the cause.
    refused_at: Option<Fields>,
}

pub(super) fn generate(programs: &Path) -> Result<String> {
    let lab = Lab::start(programs.into(), Options { bare: true, ..Options::default() })?;
    let (schemas, fixtures) =
        (Schemas::fetch(lab.api(), &Kind::served_built_in(lab.api())), Fixture::all(&lab));
    let surveys = in_parallel(&fixtures, |fixture| {
        let schema = schemas.of(&fixture.kind);
        let siblings =
            fixtures.iter().filter(|it| schemas.of(&it.kind).name == schema.name).map(Fixture::declare);
        (
            schema.name,
            updates(lab.api(), fixture, schema, &Vec::from_iter(siblings)),
            omissions(lab.api(), fixture, schema),
        )
    });
    let (mut trials, mut is_required) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    for (kind, updates, omissions) in surveys {
        trials.entry(kind).or_default().extend(updates);
        for (field, is_refused) in omissions {
            *is_required.entry(field).or_insert(true) &= is_refused;
        }
    }
    let immutable =
        trials.iter().map(|(kind, trials)| (*kind, immutable(trials))).filter(|it| !it.1.is_empty());
    let mut required = BTreeMap::<_, Vec<_>>::new();
    for ((holder, field), _) in is_required.into_iter().filter(|it| it.1) {
        required.entry(holder).or_default().push(field);
    }
    let line = |(key, value): (&str, Value)| format!("    {}: {value}", json!(key));
    let immutable = Vec::from_iter(immutable.map(|(kind, fields)| line((kind, json!(fields))))).join(",\n");
    let required = Vec::from_iter(required.into_iter().map(|(holder, fields)| line((holder, json!(fields)))))
        .join(",\n");
    Ok(format!("{{\n  \"immutable\": {{\n{immutable}\n  }},\n  \"required\": {{\n{required}\n  }}\n}}\n"))
}

fn updates(api: &Api, fixture: &Fixture, schema: Schema<'_>, siblings: &[Value]) -> Vec<Trial> {
    let Specimen { path, mut live, .. } = fixture.install(api, Way::Create);
    live["metadata"].take();
    let trial = |edit: &Edit, value: &Value| {
        let fields = fields_to(schema, &edit.pointer);
        let refused_at = match api.json_patch(&format!("{path}?dryRun=All"), &edit.as_json_patch(value)) {
            Ok(stored) if stored.pointer(&edit.pointer) == live.pointer(&edit.pointer) => return None,
            Ok(_) => None,
            Err(refusal) => Some(named_part(&refusal.immutable_fields(), &fields)?),
        };
        Some(Trial { fields, is_new: live.pointer(&edit.pointer).is_none(), refused_at })
    };
    let mut edits = Edit::all(schema, &live);
    // Once a template is known to be mutable or not, its hundreds of other fields add nothing.
    edits.retain(|edit| edit.action == Action::Change || !edit.pointer.contains("emplate/"));
    // `Edit::all` adds only scalars. Whole structs and lists come from the other fixtures of the kind.
    for (pointer, sibling) in
        ["", "/spec"].iter().flat_map(|pointer| siblings.iter().map(move |it| (pointer, it)))
    {
        let parts = sibling.pointer(pointer).and_then(Value::as_object).into_iter().flatten();
        let parts = parts
            .filter(|(name, _)| *name != "status")
            .map(|(name, part)| (format!("{pointer}/{name}"), part));
        let new = parts.filter(|(pointer, _)| live.pointer(pointer).is_none());
        edits.extend(new.map(|(pointer, part)| Edit {
            action: Action::Add,
            pointer,
            values: vec![part.clone()],
        }));
    }
    edits.iter().filter_map(|edit| edit.values.iter().find_map(|value| trial(edit, value))).collect()
}

fn fields_to(root: Schema<'_>, pointer: &str) -> Fields {
    let (mut fields, mut schema) = (Vec::new(), root);
    for token in pointer.split('/').skip(1) {
        let field = schema.field(token).inspect(|_| fields.push(token.to_owned()));
        let Some(next) = field.or(schema.item()).or(schema.entry()) else { break };
        schema = next;
    }
    fields
}

/// `None` if the server named no field.
fn named_part(named: &[String], fields: &Fields) -> Option<Fields> {
    let length = |named: &String| {
        let last = named.rsplit('.').next().and_then(|last| last.split('[').next());
        // The server has names of its own for some parts, such as `persistentvolumesource` for `csi`.
        let top = if fields[0] == "spec" { 1 } else { 0 };
        fields.iter().position(|field| Some(field.as_str()) == last).unwrap_or(top) + 1
    };
    Some(fields.get(..named.iter().map(length).min()?)?.to_vec())
}

/// Each part that the server named is immutable, less what lies under it and was seen to change.
fn immutable(trials: &[Trial]) -> BTreeMap<String, &'static str> {
    let mut table = BTreeMap::new();
    let named = BTreeSet::from_iter(trials.iter().filter_map(|trial| trial.refused_at.as_ref()));
    for part in
        named.iter().filter(|part| !named.iter().any(|outer| outer != *part && part.starts_with(outer)))
    {
        describe(part, trials, "never", &mut table);
    }
    table
}

fn describe(part: &[String], trials: &[Trial], inherited: &str, table: &mut BTreeMap<String, &'static str>) {
    let within = Vec::from_iter(trials.iter().filter(|trial| trial.fields.starts_with(part)));
    let (refused, accepted): (Vec<&Trial>, Vec<&Trial>) =
        within.iter().partition(|it| it.refused_at.is_some());
    let children = BTreeSet::from_iter(within.iter().filter_map(|trial| trial.fields.get(..=part.len())));
    let sets_it = |trial: &&Trial| trial.is_new && trial.fields == part;
    let when = match () {
        () if refused.is_empty() => "never",
        () if accepted.is_empty() => "always",
        () if accepted.iter().all(sets_it) && !refused.iter().any(sets_it) => "once-set",
        () if !children.is_empty() => "always",
        // It depends on the object's state, or on the value.
        () => return,
    };
    if when != inherited {
        table.insert(part.join("."), when);
    }
    if when == "always" && !accepted.is_empty() {
        children.into_iter().for_each(|child| describe(child, trials, when, table));
    }
}

/// For each field that its schema calls required, with the name of its struct: whether the server insists on it.
fn omissions<'s>(api: &Api, fixture: &Fixture, schema: Schema<'s>) -> Vec<((&'s str, &'s str), bool)> {
    let declared = fixture.declare();
    let (mut places, mut found) = (vec![(String::new(), schema, &declared)], Vec::new());
    while let Some((pointer, schema, value)) = places.pop() {
        for (name, field) in schema.fields().filter(|(name, _)| *name != "status") {
            let Some(inner) = value.get(name) else { continue };
            places.push((format!("{pointer}/{name}"), field, inner));
            if items(schema.keyword("required")).any(|required| required == name) {
                let edit =
                    Edit { action: Action::Remove, pointer: format!("{pointer}/{name}"), values: Vec::new() };
                found.push((
                    (schema.name, name),
                    !fixture.can_create(api, &edit.made_on(&declared, &Value::Null)),
                ));
            }
        }
        let with_type =
            items(value).enumerate().filter_map(|(index, item)| Some((index, schema.item()?, item)));
        places.extend(with_type.map(|(index, schema, item)| (format!("{pointer}/{index}"), schema, item)));
    }
    found
}

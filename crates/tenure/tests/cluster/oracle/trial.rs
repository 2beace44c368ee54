//! One edit on one copy of a fixture: what the server made of it, and whether Tenure agrees.

use std::collections::HashMap;

use serde_json::{Value, json};
use tenure_lab::fixtures::{Action, Edit, Fixture, Specimen, Way, name_of};
use tenure_lab::schema::Schema;
use tenure_lab::{Api, Refusal, Reply};

use super::differences::{differences, substance};
use super::left_out::is_left_out;
use crate::cli::Object;

const PERSON: &str = "kubectl-edit";

/// What is edited.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Declared,
    Live,
}

pub struct Trial {
    title: String,
    pub declared: Value,
    /// Where the stored object changed, or would change. Any other path is false drift.
    changed: Vec<String>,
    /// Those of them that the edit aimed at, as against its side effects. One must be reported.
    aimed_at: Vec<String>,
    manager: Option<&'static str>,
}

/// A trial for each edit of the fixture that the server accepts. The ways of applying take turns.
pub fn stage(api: &Api, fixture: &Fixture, schema: Schema, side: Side) -> Vec<Trial> {
    // The server records no writer on an object that began with no managed fields.
    let is_tracked = |specimen: &Specimen| specimen.live["metadata"].get("managedFields").is_some();
    let mut specimens = Way::ALL.into_iter().cycle().map(|way| fixture.install(api, way)).filter(is_tracked);
    let mut specimen = specimens.next().unwrap();
    // Only server-side apply can be tried out, and only on an object whose fields it owns.
    let twin = fixture.install(api, Way::ServerSide);
    let mut trials = Vec::new();
    for edit in edits(schema, &twin, side) {
        let attempt = |value| match side {
            Side::Declared => edit_manifest(api, schema, &specimen, &twin, &edit, value),
            Side::Live => edit_live(api, schema, &specimen, &edit, value),
        };
        // A refused edit leaves the copy as it was, for the next one.
        if let Some((value, mut trial)) = edit.values.iter().find_map(|value| Some((value, attempt(value)?)))
        {
            trial.title =
                format!("{} [{:?}] {:?} {} {value}", fixture.title, specimen.way, edit.action, edit.pointer);
            trials.push(trial);
            specimen = specimens.next().unwrap();
        }
    }
    assert!(!trials.is_empty(), "{}: the server refused every edit", fixture.title);
    trials
}

fn edits(schema: Schema, specimen: &Specimen, side: Side) -> Vec<Edit> {
    let (object, actions) = match side {
        Side::Declared => (specimen.declared.clone(), [Action::Change, Action::Zero, Action::Add]),
        Side::Live => (substance(&specimen.live), [Action::Change, Action::Remove, Action::Add]),
    };
    // Every workload embeds the same pod spec. Trying its other fields once saves half the time.
    let is_repeat = |edit: &Edit| {
        object["kind"] != "PodTemplate"
            && edit.pointer.contains("/template/spec/")
            && specimen.declared.pointer(&edit.pointer).is_none()
    };
    let mut edits = Edit::all(schema, &object);
    edits.retain(|edit| {
        actions.contains(&edit.action) && !is_repeat(edit) && !is_left_out(side, edit, specimen)
    });
    // Every kind has this edit, even one whose every field is immutable.
    if object["metadata"].get("labels").is_none() {
        let values = vec![json!({"added": "x"})];
        edits.push(Edit { action: Action::Add, pointer: "/metadata/labels".into(), values });
    }
    edits
}

fn edit_manifest(
    api: &Api,
    schema: Schema,
    specimen: &Specimen,
    twin: &Specimen,
    edit: &Edit,
    value: &Value,
) -> Option<Trial> {
    let manifest = edit.made_on(&twin.declared, value);
    let is_discarded = |stored: &Value| !value.is_object() && stored.pointer(&edit.pointer) != Some(value);
    let changed = match dry_run(api, twin, &manifest) {
        // The server discards some fields, such as those behind a feature gate. They are declared
        // and not live, which Tenure rightly says, though no apply would change that.
        Ok(stored) if edit.action == Action::Add && is_discarded(&stored) => return None,
        Ok(stored) => differences(schema, &twin.live, &stored),
        // The server says that the value differs, but not what it would have stored.
        Err(refusal) if is_about_immutability(&refusal) => differences(schema, &twin.declared, &manifest),
        Err(_) => return None,
    };
    let declared = edit.made_on(&specimen.declared, value);
    Some(Trial { title: String::new(), declared, aimed_at: changed.clone(), changed, manager: None })
}

fn dry_run(api: &Api, specimen: &Specimen, manifest: &Value) -> Reply {
    api.apply(&format!("{}?fieldManager=kubectl&force=true&dryRun=All", specimen.path), manifest)
}

fn is_about_immutability(refusal: &Refusal) -> bool {
    let status: Value = serde_json::from_str(&refusal.message).unwrap();
    status["details"]["causes"]
        .as_array()
        .is_some_and(|causes| causes.len() == refusal.immutable_fields().len())
}

fn edit_live(api: &Api, schema: Schema, specimen: &Specimen, edit: &Edit, value: &Value) -> Option<Trial> {
    let path = format!("{}?fieldManager={PERSON}", specimen.path);
    let stored = api.json_patch(&path, &edit.as_json_patch(value)).ok()?;
    let changed = differences(schema, &specimen.live, &stored);
    let mut aimed_at = differences(schema, &specimen.live, &edit.made_on(&specimen.live, value));
    // The deprecated `serviceAccount` is reported as the `serviceAccountName` that it sets.
    aimed_at.retain(|path| changed.contains(path) && !path.ends_with(".serviceAccount"));
    // Nothing records who removed a field, or who set it to a zero that is not stored.
    let is_written = edit.action != Action::Remove && stored.pointer(&edit.pointer).is_some();
    let manager = (is_written && !aimed_at.is_empty()).then_some(PERSON);
    if aimed_at.is_empty() {
        aimed_at.clone_from(&changed);
    }
    Some(Trial { title: String::new(), declared: specimen.declared.clone(), changed, aimed_at, manager })
}

pub fn faults(trials: &[Trial], reported: &[Object]) -> Vec<String> {
    let by_name: HashMap<_, _> = reported.iter().map(|object| (&*object.name, object)).collect();
    let fault =
        |trial: &Trial| Some(format!("{}: {}", trial.title, trial.fault(by_name[name_of(&trial.declared)])?));
    trials.iter().filter_map(fault).collect()
}

impl Trial {
    fn fault(&self, object: &Object) -> Option<String> {
        let mut fields = object.fields.iter();
        if let Some(field) = fields.find(|field| !self.changed.iter().any(|path| field.is_under(path))) {
            return Some(format!("false drift at {}, where {:?} changed", field.path, self.changed));
        }
        let verdict = if self.changed.is_empty() { "in-sync" } else { "drifted" };
        if object.verdict != verdict {
            return Some(format!("{}, where {:?} changed", object.verdict, self.changed));
        }
        let aimed =
            object.fields.iter().filter(|field| self.aimed_at.iter().any(|path| field.is_under(path)));
        let found: Vec<_> = aimed.collect();
        if found.is_empty() && !self.aimed_at.is_empty() {
            return Some(format!("missed {:?}", self.aimed_at));
        }
        let uncredited = self.manager.filter(|manager| !found.iter().any(|field| field.is_by(manager)));
        uncredited.map(|manager| format!("should be by {manager}: {found:?}"))
    }
}

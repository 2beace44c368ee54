//! For each leaf of each fixture: plans an edit of the manifest, applies it for real, and compares.

use std::collections::HashMap;

use serde_json::Value;
use tenure_lab::fixtures::{self, Action, Edit, Fixture, LAST_APPLIED, Specimen, Way, name_of};
use tenure_lab::schema::{Schema, Schemas};
use tenure_lab::{Api, Kind, Lab, Options, in_parallel};

use super::differences::differences;
use crate::cli::{Tenure, assert_no_faults};
use crate::findings::items;

struct Trial<'s> {
    title: String,
    schema: Schema<'s>,
    specimen: Specimen,
    edited: Value,
    /// Whether the server would take the edited manifest as a new object. Most of validation is no part of a plan.
    is_valid: bool,
    /// The pointer of the field, if the edit adds one.
    added: Option<String>,
}

#[test]
fn a_plan_foretells_each_refusal_change_and_rollout() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let (api, admin) = (lab.api(), lab.admin());
    let (schemas, fixtures) = (Schemas::fetch(api, &Kind::served_built_in(api)), Fixture::all(&lab));
    let trials = in_parallel(&fixtures, |fixture| stage(api, fixture, schemas.of(&fixture.kind)));
    let trials = Vec::from_iter(trials.into_iter().flatten());

    admin.write("edited.json", fixtures::stream(trials.iter().map(|it| &it.edited)));
    let report = admin.reader().tenure("plan -f edited.json -o json").json();
    let planned: HashMap<_, _> =
        items(&report["objects"]).map(|it| (it["name"].as_str().unwrap(), it)).collect();

    let client_side = trials.iter().filter(|it| it.specimen.way == Way::ClientSide);
    admin.write("client-side.json", fixtures::stream(client_side.map(|it| &it.edited)));
    // kubectl goes on after a refusal, and the annotation shows which manifests went through.
    _ = admin.try_bash("GOGC=200 kubectl apply -f client-side.json");
    let stored = in_parallel(&trials, |Trial { specimen, edited, .. }| match specimen.way {
        Way::ServerSide => api.apply(&format!("{}?fieldManager=kubectl", specimen.path), edited).ok(),
        _ => {
            let sent = |object: &Value| object["metadata"]["annotations"][LAST_APPLIED].clone();
            api.get(&specimen.path).ok().filter(|stored| sent(stored) != sent(&specimen.live))
        }
    });

    let outcomes = || {
        trials
            .iter()
            .zip(&stored)
            .map(|(trial, stored)| (trial, stored.as_ref(), planned[name_of(&trial.edited)]))
    };
    let invalid = Vec::from_iter(outcomes().filter(|(trial, stored, _)| !trial.is_valid && stored.is_none()));
    println!(
        "{} edits, {} refused as changes, {} invalid in any object, of which the plan rejects {}",
        trials.len(),
        stored.iter().filter(|it| it.is_none()).count() - invalid.len(),
        invalid.len(),
        invalid.iter().filter(|it| has(it.2, "rejected")).count()
    );
    let faults = outcomes().filter_map(|(trial, stored, planned)| {
        Some(format!("{}: {}", trial.title, trial.fault(stored, planned)?))
    });
    assert_no_faults(&Vec::from_iter(faults));
}

/// The two ways of applying take turns.
fn stage<'s>(api: &Api, fixture: &Fixture, schema: Schema<'s>) -> Vec<Trial<'s>> {
    // A list key that is declared empty, and stored as its default, fails every second server-side apply.
    let twin = fixture.install(api, Way::ServerSide);
    let can_repeat = api.apply(&format!("{}?fieldManager=kubectl", twin.path), &twin.declared).is_ok();
    let mut ways = [Way::ServerSide, Way::ClientSide]
        .into_iter()
        .filter(|way| can_repeat || *way == Way::ClientSide)
        .cycle();
    let template = fixture.declare();
    let mut edits = Edit::all(schema, &template);
    // Adding a field to a Pod's spec is like changing one, and takes most of the time.
    edits.retain(|edit| {
        edit.action != Action::Zero && (edit.action != Action::Add || edit.pointer.matches('/').count() < 3)
    });
    // Admission, the range of node ports, and a struct that means the same when it is empty.
    edits.retain(|edit| {
        let is_port = edit.action == Action::Change && edit.pointer.ends_with("/nodePort");
        !is_port && !["/globalDefault", "/spec/ordinals/start"].contains(&&*edit.pointer)
    });
    let trial = |edit: &Edit| {
        let valid = edit.values.iter().find(|value| fixture.can_create(api, &edit.made_on(&template, value)));
        let (value, specimen) = (valid.or(edit.values.first())?, fixture.install(api, ways.next()?));
        let title =
            format!("{} [{:?}] {:?} {} {value}", fixture.title, specimen.way, edit.action, edit.pointer);
        Some(Trial {
            title,
            schema,
            edited: edit.made_on(&specimen.declared, value),
            specimen,
            is_valid: valid.is_some(),
            added: (edit.action == Action::Add).then(|| edit.pointer.clone()),
        })
    };
    edits.iter().filter_map(trial).collect()
}

fn has(planned: &Value, effect: &str) -> bool {
    items(&planned["effects"]).any(|it| it["effect"] == effect)
}

impl Trial<'_> {
    /// `stored` is `None` if the server refused the edit.
    fn fault(&self, stored: Option<&Value>, planned: &Value) -> Option<String> {
        let is_rejected = has(planned, "rejected");
        let Some(stored) = stored else {
            return (self.is_valid && !is_rejected)
                .then(|| format!("refused, but planned as {}", planned["action"]));
        };
        let changed = differences(self.schema, &self.specimen.live, stored);
        let rolls = ["DaemonSet", "Deployment", "StatefulSet"].iter().any(|kind| stored["kind"] == *kind);
        let has_new_revision = rolls && changed.iter().any(|path| path.starts_with("spec.template"));
        match () {
            // The server discards a field that is behind a feature gate, which no reader can know.
            () if self.added.as_ref().is_some_and(|pointer| stored.pointer(pointer).is_none()) => None,
            () if is_rejected || has(planned, "conflict") => {
                Some(format!("accepted, but {}", planned["effects"]))
            }
            () if has_new_revision != has(planned, "restarts") => {
                Some(format!("{changed:?} changed, but {}", planned["effects"]))
            }
            () if changed.is_empty() != (planned["action"] == "unchanged") => {
                Some(format!("{changed:?} changed, but {}", planned["fields"]))
            }
            () => None,
        }
    }
}

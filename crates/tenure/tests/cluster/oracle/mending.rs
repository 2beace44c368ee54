//! Random leaves of each fixture are edited on the server. `keep` must then leave no drift, and `revert` the object as it
//! was, ready for its next apply.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use tenure_lab::fixtures::{self, Edit, Fixture, Specimen, Way, name_of};
use tenure_lab::schema::{Schema, Schemas};
use tenure_lab::{Api, Kind, Lab, Options, in_parallel};

use super::differences::differences;
use super::left_out::is_left_out;
use super::trial::Side;
use crate::cli::{Run, Tenure, assert_no_faults};
use crate::dice::{Dice, seeds};
use crate::findings::{items, words};

const EDITS_EACH: usize = 3;

/// Each field of a report, as its object's name and its path, with one of its keys.
fn fields(run: &Run, key: &str) -> HashMap<(String, String), String> {
    let report = run.json();
    let entry = |object, field| ((words(object, &["name"]), words(field, &["path"])), words(field, &[key]));
    items(&report["objects"])
        .flat_map(|object| items(&object["fields"]).map(move |it| entry(object, it)))
        .collect()
}

fn edited(api: &Api, fixture: &Fixture, schema: Schema<'_>, seed: usize) -> Specimen {
    let mut dice = Dice::new(seed, &fixture.title);
    let specimen = fixture.install(api, Way::ALL[dice.below(Way::ALL.len())]);
    let (edits, path) =
        (Edit::all(schema, &specimen.declared), format!("{}?fieldManager=kubectl-edit", specimen.path));
    // Tenure reports neither a default that a template spells out, nor a list item with no key.
    let is_unseen =
        |edit: &Edit| edit.pointer.ends_with("/enableServiceLinks") || edit.pointer == "/secrets/0/name";
    let edits = Vec::from_iter(
        edits.into_iter().filter(|it| !is_left_out(Side::Live, it, &specimen) && !is_unseen(it)),
    );
    let mut try_one = || {
        let edit = edits.get(dice.below(edits.len().max(1)));
        edit.is_some_and(|edit| {
            edit.values.iter().any(|value| api.json_patch(&path, &edit.as_json_patch(value)).is_ok())
        })
    };
    _ = (0..4 * EDITS_EACH).filter(|_| try_one()).take(EDITS_EACH).count();
    specimen
}

#[test]
fn random_edits_are_kept_and_reverted() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let (api, admin) = (lab.api(), lab.admin());
    let (schemas, fixtures) = (Schemas::fetch(api, &Kind::served_built_in(api)), Fixture::all(&lab));
    let trials =
        Vec::from_iter(seeds(0..3).into_iter().flat_map(|seed| fixtures.iter().map(move |it| (it, seed))));
    let specimens =
        in_parallel(&trials, |(fixture, seed)| edited(api, fixture, schemas.of(&fixture.kind), *seed));
    for (index, specimen) in specimens.iter().enumerate() {
        admin.write(&format!("declared/{index}.json"), fixtures::stream([&specimen.declared]));
        admin.write(&format!("kept/{index}.yaml"), tenure_yaml::to_yaml(&specimen.declared));
    }
    let drift = |folder| fields(&admin.tenure(&format!("diff -f {folder} -o json")), "origin");
    let (before, mut faults, mut untouched) = (drift("declared"), Vec::new(), HashSet::new());
    for (verb, folder) in [("keep --write", "kept"), ("revert --yes", "declared")] {
        let run = admin.tenure(&format!("{verb} -f {folder} -o json"));
        let (outcomes, reasons, after) = (fields(&run, "outcome"), fields(&run, "reason"), drift(folder));
        for field in after
            .keys()
            .filter(|it| !before.contains_key(*it) || outcomes.get(*it).is_none_or(|it| it != "skipped"))
        {
            faults.push(format!("{verb}: {field:?} is {:?}: {:?}", outcomes.get(field), reasons.get(field)));
        }
        let failed = outcomes.iter().filter(|it| it.1 == "failed");
        faults.extend(failed.map(|(field, _)| format!("{verb}: {field:?} fails: {:?}", reasons.get(field))));
        println!("{verb}: {} of {} findings are left", after.len(), before.len());
        assert!(after.len() * 5 < before.len());
        untouched = after.into_keys().map(|it| it.0).collect();
    }
    let reverted = trials.iter().zip(&specimens).filter(|it| !untouched.contains(name_of(&it.1.declared)));
    let reverted =
        Vec::from_iter(reverted.filter(|it| before.keys().any(|field| field.0 == name_of(&it.1.declared))));
    faults.extend(
        in_parallel(&reverted, |((fixture, seed), specimen)| {
            let stored: Value = api.get(&specimen.path).unwrap();
            let mut left = differences(schemas.of(&fixture.kind), &specimen.live, &stored);
            // An edit of a Service's type gives up its node ports.
            left.retain(|path| !path.ends_with(".nodePort"));
            // An autoscaler's empty `selector` is stored so that the server gives its metrics to whoever writes last.
            let is_reverts = stored["kind"] != "HorizontalPodAutoscaler"
                && items(&stored["metadata"]["managedFields"]).any(|it| it["manager"] == "tenure.revert");
            (!left.is_empty() || is_reverts)
                .then(|| format!("{} with seed {seed}: {left:?} differ, {is_reverts}", fixture.title))
        })
        .into_iter()
        .flatten(),
    );
    assert_no_faults(&faults);
}

//! The server is the oracle: for every built-in kind, Tenure reports what changes the stored object,
//! and nothing else.
//!
//! Each test has a lab of its own, since the fixtures include Nodes, webhooks and API services.
//! `TENURE_FIXTURE=TEXT` keeps only the fixtures whose titles, such as `apps/v1 Deployment rich-$N`,
//! contain that text.

mod differences;
mod left_out;
mod mending;
mod planning;
mod trial;

use std::collections::BTreeSet;

use serde_json::Value;
use tenure_lab::fixtures::{self, Fixture, Way};
use tenure_lab::schema::Schemas;
use tenure_lab::{Kind, Lab, Options, in_parallel};

use self::trial::{Side, Trial};
use crate::cli::{Tenure, assert_no_faults};

#[test]
fn every_kind_that_can_be_stored_has_a_fixture() {
    let title = |kind: &Kind| format!("{} {}", kind.api_version, kind.name);
    let mut kinds = Kind::served_built_in(Lab::shared().api());
    kinds.retain(|kind| kind.allows("create") && kind.allows("get"));
    let covered: BTreeSet<_> = fixtures::templates().iter().map(fixtures::kind_of).collect();
    assert_eq!(covered, kinds.iter().map(title).collect());
}

#[test]
fn nothing_is_reported_after_kubectl_applies_a_fixture_in_any_way() {
    let lab = Lab::private(Options::default());
    let fixtures = Fixture::all(&lab);
    let admin = lab.admin();
    let mut faults = Vec::new();
    for way in Way::ALL {
        let declared: Vec<Value> = fixtures.iter().map(Fixture::declare).collect();
        admin.write("fixtures.json", fixtures::stream(&declared));
        admin.kubectl(&format!("{} -f fixtures.json", way.kubectl()));
        let objects = admin.reader().tenure("diff -f fixtures.json -o json").objects();
        assert_eq!(objects.len(), declared.len());
        let wrong = objects.iter().filter(|object| object.verdict != "in-sync");
        faults.extend(wrong.map(|object| format!("[{way:?}] {object:?}")));
    }
    assert_no_faults(&faults);
}

#[test]
fn an_edited_manifest_is_drift_exactly_when_applying_it_would_change_the_object() {
    try_every_edit(Side::Declared);
}

#[test]
fn an_edit_to_a_live_object_is_reported_with_its_path_and_its_manager() {
    try_every_edit(Side::Live);
}

/// Makes each edit on a copy of its own, so that one run of Tenure judges them all.
fn try_every_edit(side: Side) {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let schemas = Schemas::fetch(lab.api(), &Kind::served_built_in(lab.api()));
    let fixtures = Fixture::all(&lab);
    let trials =
        in_parallel(&fixtures, |fixture| trial::stage(lab.api(), fixture, schemas.of(&fixture.kind), side));
    let trials: Vec<Trial> = trials.into_iter().flatten().collect();

    let reader = lab.admin().reader();
    reader.write("trials.json", fixtures::stream(trials.iter().map(|trial| &trial.declared)));
    let objects = reader.tenure("diff -f trials.json -o json").exits(1).objects();
    assert_eq!(objects.len(), trials.len());
    println!("{} edits", trials.len());
    assert_no_faults(&trial::faults(&trials, &objects));
}

use serde_json::{Value, json};

use super::*;
use crate::ObjectRef;
use crate::declaration::Declarer;
use crate::drift::{
    Actor, Change, DriftReport, Findings, ObjectReport, ObjectVersion, Origin, Verdict, Writer,
};
use crate::path::{FieldPath, Key, Step};
use crate::report::Observed;

fn at(hour: u8) -> Timestamp {
    format!("2030-01-01T{hour:02}:00:00Z").parse().unwrap()
}

fn field(path: &str, live: Value, by: &[(&str, u8)]) -> Field {
    let writer = |(manager, hour): &(&str, u8)| Writer {
        user: None,
        manager: (*manager).to_owned(),
        actor: Actor::Person,
        time: Some(at(*hour)),
        subresource: String::new(),
    };
    Field {
        by: by.iter().map(writer).collect(),
        live: Some(live),
        ..Field::new(FieldPath::of_fields(&Vec::from_iter(path.split('.'))), Change::Changed, Origin::Cluster)
    }
}

fn object(name: &str, fields: Vec<Field>) -> ObjectDiff {
    let verdict = if fields.is_empty() { Verdict::Missing } else { Verdict::Drifted };
    let report = ObjectDiff::new(
        ObjectRef::new("apps", "Deployment", "shop", name),
        verdict,
        Declarer::FieldManager("ci".into()),
    );
    ObjectDiff { fields, ..report }
}

fn report(policy: &Policy, objects: Vec<ObjectDiff>) -> DriftReport {
    DriftReport::new(
        Observed { context: String::new(), snapshot_time: None },
        Findings { objects, ..Findings::default() },
        policy,
    )
}

fn shown(report: &DriftReport) -> Vec<String> {
    let line = |object: &ObjectReport| {
        object.fields.iter().fold(format!("{} {:?}", object.object.name, object.verdict), |line, field| {
            line + " " + &field.path.to_string()
        })
    };
    report.objects.iter().map(line).collect()
}

#[test]
fn a_path_covers_what_lies_under_it_and_not_what_merely_starts_alike() {
    let covers =
        |pattern: &str, steps: &[Step<'_>]| Pattern::from(pattern.to_owned()).covers(&FieldPath::new(steps));
    let name = json!("a");
    let item = || Step::Item(vec![Key { name: "name", value: &name }]);
    assert!(covers(
        "containers[name=*].env",
        &[Step::Field("containers"), item(), Step::Field("env"), item()]
    ));
    assert!(covers("annotations", &["annotations", "a.b/c"].map(Step::Field)));
    assert!(!covers("spec.replica", &["spec", "replicas"].map(Step::Field)));
    assert!(!covers("*.a", &["data", "x.a.b"].map(Step::Field)));
}

#[test]
fn a_policy_labels_a_difference_and_leaves_the_verdict_as_it_was_found() {
    let policy = Policy {
        ignore: vec![(String::new(), serde_json::from_value(json!({"name": "*"})).unwrap())],
        ..Policy::default()
    };
    let mut diffs = [object("gone", vec![]), object("a", vec![field("spec.replicas", json!(7), &[])])];
    policy.classify(&mut diffs);
    assert_eq!((diffs[0].verdict, diffs[0].label), (Verdict::Missing, Label::Ignored));
    assert_eq!((diffs[1].verdict, diffs[1].fields[0].label), (Verdict::Drifted, Label::Ignored));
    assert!(!diffs.iter().any(ObjectDiff::has_drift));
}

#[test]
fn a_rule_needs_all_its_keys_to_match_and_is_named_if_it_matches_nothing() {
    let rules = [
        json!({"kind": "Deployment.apps", "path": "spec.replicas", "manager": "hpa*"}),
        json!({"name": "gone"}),
        json!({"namespace": "other"}),
    ];
    let ignore = rules
        .into_iter()
        .zip(1..)
        .map(|(rule, line)| (format!("t:{line}"), serde_json::from_value(rule).unwrap()))
        .collect();
    let scaled = |name, by| object(name, vec![field("spec.replicas", json!(7), &[(by, 1)])]);
    let report = report(
        &Policy { ignore, ..Policy::default() },
        vec![scaled("a", "hpa-1"), scaled("b", "kubectl"), object("gone", vec![]), object("lost", vec![])],
    );
    assert_eq!(shown(&report), ["a InSync", "b Drifted spec.replicas", "gone InSync", "lost Missing"]);
    assert_eq!((report.summary.ignored, report.unused), (2, vec!["the ignore rule at t:3".to_owned()]));
}

#[test]
fn accepted_drift_shows_again_when_its_value_changes() {
    let scaled = |replicas| object("a", vec![field("spec.replicas", json!(replicas), &[])]);
    let mut policy = Policy::default();
    assert_eq!(
        policy.accepted.accept([&scaled(7)], None, Terms { reason: "sale", time: at(1), until: None }),
        Changes { added: 1, dropped: 0 }
    );
    assert_eq!(report(&policy, vec![scaled(7)]).summary.accepted, 1);
    let again = report(&policy, vec![scaled(8)]);
    assert_eq!(shown(&again), ["a Drifted spec.replicas"]);
    assert_eq!(again.unused, ["the accepted drift of Deployment shop/a spec.replicas"]);
    assert_eq!(
        policy.accepted.accept([&scaled(8)], None, Terms { reason: "sale", time: at(2), until: None }),
        Changes { added: 1, dropped: 1 }
    );
}

#[test]
fn a_secrets_field_is_bound_to_the_objects_version() {
    let secret = |version: &str| ObjectDiff {
        version: Some(Box::new(ObjectVersion { uid: "u".to_owned(), resource_version: version.to_owned() })),
        ..object("a", vec![Field { masked: true, live: None, ..field("data.pin", Value::Null, &[]) }])
    };
    let mut policy = Policy::default();
    policy.accepted.accept([&secret("1")], None, Terms { reason: "rotated", time: at(1), until: None });
    assert_eq!(["1", "2"].map(|version| report(&policy, vec![secret(version)]).summary.drifted), [0, 1]);
}

#[test]
fn narrowing_keeps_what_has_no_time_and_never_calls_the_rest_in_sync() {
    let objects = || {
        let mixed = vec![
            field("new", json!(1), &[("k9s", 9)]),
            field("old", json!(1), &[("curl", 1)]),
            field("unsigned", json!(1), &[]),
        ];
        vec![
            object("a", mixed),
            object("b", vec![field("old", json!(1), &[("curl", 1)])]),
            object("c", vec![]),
        ]
    };
    let recent = report(&Policy { since: Some(at(5)), ..Policy::default() }, objects());
    assert_eq!(
        (shown(&recent), recent.summary.filtered),
        (vec!["a Drifted new unsigned".to_owned(), "c Missing".to_owned()], 2)
    );
    let by_curl = report(&Policy { by: vec!["curl".to_owned().into()], ..Policy::default() }, objects());
    assert_eq!(shown(&by_curl), ["a Drifted old", "b Drifted old"]);
}

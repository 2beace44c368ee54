use tenure_core::ObjectRef;
use tenure_core::health::{Health, State};
use tenure_core::questions::{Presence, StatusEntry, StatusReport, Subject};
use tenure_core::report::{Coverage, Observed};

use super::*;

fn page(report: &Value, offset: usize, limit: usize) -> Value {
    let text = Answer::ranked(report, &Severities::default())
        .unwrap()
        .page(Page { offset, limit: NonZeroUsize::new(limit) });
    assert!(text.len() <= ANSWER_BYTES, "{} bytes", text.len());
    serde_json::from_str(&text).unwrap()
}

fn objects(verdict: &str, count: usize) -> Vec<Value> {
    (0..count).map(|n| json!({"name": format!("{verdict}-{n}"), "verdict": verdict})).collect()
}

fn with_fields(fields: Vec<Value>) -> Value {
    json!({"complete": true, "objects": [{"name": "web", "verdict": "drifted", "fields": fields}]})
}

#[test]
fn a_small_report_is_unchanged() {
    let report = json!({"complete": true, "gaps": [], "manager": null, "objects": objects("drifted", 3)});
    assert_eq!(page(&report, 0, 0), report);
}

#[test]
fn the_worst_of_every_list_survives_a_cut() {
    let all = [objects("in-sync", 5000), objects("drifted", 1), objects("missing", 1)].concat();
    let report = json!({"gaps": [{}], "objects": all, "releases": [{"healthy": true}, {"healthy": false}]});
    let objects_ranked = [vec![Severity::Fine; 5000], vec![Severity::Wrong, Severity::Broken]].concat();
    let severities = Severities::default()
        .with("gaps", &[Severity::Unobserved], Clone::clone)
        .with("objects", &objects_ranked, Clone::clone)
        .with("releases", &[Severity::Fine, Severity::Broken], Clone::clone);
    let text =
        Answer::ranked(&report, &severities).unwrap().page(Page { offset: 0, limit: NonZeroUsize::new(4) });
    let answer: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(answer["objects"], json!([objects("missing", 1), objects("drifted", 1)].concat()));
    assert_eq!(answer["releases"], json!([{"healthy": false}]));
    assert_eq!(answer["cut"]["leftOut"], json!({"objects": 5000, "releases": 1}));
}

#[test]
fn failing_and_absent_objects_come_before_healthy_ones() {
    let entry = |name: &str, read, state| {
        let mut health = Health::by_existing();
        health.state = state;
        let object = ObjectRef::new("", "Pod", "shop", name);
        StatusEntry { subject: Subject { object, read, suggestion: None }, health, child: None }
    };
    let report = StatusReport {
        overview: None,
        dependencies: Vec::new(),
        coverage: Coverage::new([]),
        cluster: Observed { context: "test".into(), snapshot_time: None },
        timed_out: false,
        objects: vec![
            entry("healthy", Presence::Present, State::Healthy),
            entry("unobserved", Presence::Unobserved, State::Unknown),
            entry("progressing", Presence::Present, State::Progressing),
            entry("absent", Presence::Absent, State::Unknown),
        ],
    };
    let answer = Answer::of(&report).unwrap();
    let names = Vec::from_iter(answer.entries.iter().map(|entry| &entry.value["name"]));
    assert_eq!(names, ["absent", "progressing", "unobserved", "healthy"]);
}

#[test]
fn pages_hold_each_entry_once_and_none_looks_complete() {
    let all = objects("drifted", 5000);
    let report = json!({"complete": true, "objects": all});
    let (mut seen, mut next) = (Vec::new(), Some(0));
    while let Some(offset) = next {
        let answer = page(&report, offset as usize, 0);
        let shown = answer["objects"].as_array().unwrap();
        assert_eq!(answer["complete"], false);
        assert_eq!(answer["cut"]["leftOut"]["objects"], all.len() - shown.len());
        seen.extend(shown.clone());
        next = answer["cut"]["nextOffset"].as_u64();
    }
    assert_eq!(seen, all);
}

#[test]
fn a_page_past_the_end_does_not_look_clean() {
    let answer = page(&json!({"complete": true, "objects": objects("drifted", 2)}), usize::MAX, 0);
    assert_eq!(answer["complete"], false);
    assert_eq!(answer["cut"]["leftOut"]["objects"], 2);
    assert_eq!(answer["cut"]["nextOffset"], Value::Null);
}

#[test]
fn what_is_fine_is_counted_and_is_no_cut() {
    let all = [objects("in-sync", 2), objects("unobserved", 1)].concat();
    let severities = Severities::default().with(
        "objects",
        &[Severity::Fine, Severity::Fine, Severity::Unobserved],
        Clone::clone,
    );
    let answer = Answer::ranked(&json!({"objects": all}), &severities)
        .unwrap()
        .without_fine_entries()
        .page(Page::default());
    assert_eq!(
        serde_json::from_str::<Value>(&answer).unwrap(),
        json!({"objects": objects("unobserved", 1), "fineAndNotListed": {"objects": 2}})
    );
}

#[test]
fn a_long_string_is_cut_between_characters_and_says_by_how_much() {
    let answer = page(&with_fields(vec![json!({"live": "€".repeat(10_000)})]), 0, 0);
    assert_eq!(answer["objects"][0]["fields"][0]["live"], "€".repeat(341) + "… [28977 more bytes left out]");
    assert_eq!((&answer["complete"], &answer["cut"]["shortened"]), (&json!(false), &json!(1)));
}

#[test]
fn a_list_within_an_entry_counts_what_it_lost_and_is_whole_when_asked_for_alone() {
    let report = with_fields((0..500).map(|n| json!({"path": format!("data.key-{n}"), "live": n})).collect());
    let object = &page(&report, 0, 0)["objects"][0];
    assert_eq!(object["fieldsLeftOut"], 500 - object["fields"].as_array().unwrap().len());
    assert_eq!(page(&report, 0, 1), report);
}

#[test]
fn no_shape_of_value_breaks_the_bound_or_stalls_the_pages() {
    let wide: Map<_, _> = (0..5000).map(|n| (format!("key-{n}"), json!(n))).collect();
    let deep = (0..12).fold(json!(0), |below, _| json!({"a": below, "b": below}));
    for value in [json!(wide), deep, json!("\u{1}".repeat(60_000)), json!({"k".repeat(60_000): 1})] {
        let mut report = with_fields(vec![json!({"declared": value, "live": value}); 8]);
        report["health"] = json!({"conditions": vec!["\"".repeat(2000); 100]});
        for limit in [0, 1] {
            assert_eq!(page(&report, 0, limit)["objects"][0]["name"], "web");
        }
    }
}

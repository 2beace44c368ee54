//! `tenure.toml` and accepted drift. The files in `fixtures/settings-v1` are of the first format, and must always open.

use std::fs;

use serde_json::{Value, json};

use crate::bad_input::assert_refused;
use crate::{Home, finish};

const SOURCE: &str = "--from shop.snapshot -f app.yaml";

fn shop() -> Home {
    let home = Home::new();
    home.write(
        "app.yaml",
        [include_str!("../../demo/deploy/web.yaml"), include_str!("../../demo/deploy/settings.yaml")]
            .join("---\n"),
    );
    home
}

fn counts(home: &Home) -> Value {
    let report: Value = serde_json::from_str(&home.run(&format!("diff {SOURCE} -o json")).out).unwrap();
    json!(["drifted", "missing", "ignored", "accepted"].map(|key| &report["summary"][key]))
}

#[test]
fn files_of_the_first_format_open_whole() {
    let home = shop();
    assert_eq!(counts(&home), json!([2, 1, 0, 0]));
    home.write("tenure.toml", include_str!("fixtures/settings-v1/tenure.toml"));
    home.write("tenure-accepted.toml", include_str!("fixtures/settings-v1/tenure-accepted.toml"));
    assert_eq!(counts(&home), json!([1, 0, 1, 2]));

    assert_eq!(home.run(&format!("accept cm/web --reason slow {SOURCE}")).code, 3);
    let written = fs::read_to_string(home.path("tenure-accepted.toml")).unwrap();
    assert!(
        include_str!("fixtures/settings-v1/tenure-accepted.toml")
            .split("\n\n")
            .all(|entry| written.contains(entry)),
        "{written}"
    );
    assert_eq!(counts(&home), json!([0, 0, 1, 3]));
}

#[test]
fn accepting_can_be_narrowed_to_one_field() {
    let home = shop();
    let run = home.run(&format!("accept deploy web --path spec.replicas --reason sale {SOURCE}"));
    assert!(run.out.ends_with("Accepted 1 difference in tenure-accepted.toml\n"), "{run:?}");
    assert_eq!(counts(&home), json!([2, 1, 0, 1]));
    assert_refused(&home.run(&format!("accept deploy/other --reason sale {SOURCE}")), &["deploy/other"]);
}

#[test]
fn a_mistake_in_the_config_is_named_with_its_line() {
    let home = shop();
    for (config, words) in [
        (
            "[[ignore]]\nkind = 'Pod'\nnamespce = 'a'",
            ["tenure.toml:3", "unknown key `namespce`; did you mean `namespace`?"],
        ),
        ("\n[managers]\npeople = 'k9s'", ["tenure.toml:3", "in `people`"]),
        ("\n[[ignore]]\nreason = 'all'", ["tenure.toml:2", "needs a kind"]),
        ("version = 2\nfuture = 1", ["tenure.toml", "upgrade Tenure"]),
    ] {
        home.write("tenure.toml", config);
        assert_refused(&home.run(&format!("diff {SOURCE}")), &words);
    }
}

#[test]
fn the_config_is_found_from_a_subfolder_and_an_idle_rule_is_pointed_out() {
    let home = shop();
    let windows: Vec<u8> =
        "\u{feff}[[ignore]]\r\nkind = 'Pod'\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    home.write("tenure.toml", windows);
    fs::create_dir(home.path("sub")).unwrap();
    let run =
        finish(home.command("diff --from ../shop.snapshot -f ../app.yaml").current_dir(home.path("sub")), "");
    assert!(run.out.ends_with("note: the ignore rule at ../tenure.toml:1 matches nothing\n"), "{run:?}");
}

#[test]
fn an_acceptance_can_end_and_a_path_that_matches_nothing_is_named() {
    let home = shop();
    let accept = |flags| home.run(&format!("accept deploy/web --reason sale {flags} {SOURCE}")).out;
    assert!(accept("--path spec.replica").contains("--path spec.replica matches no field that differs"));
    accept("--path spec.replicas --until 7d");
    assert_eq!(counts(&home), json!([2, 1, 0, 1]));
    assert!(fs::read_to_string(home.path("tenure-accepted.toml")).unwrap().contains("version = 2"));

    let saved = include_str!("fixtures/accepted-v2.toml");
    home.write("tenure-accepted.toml", saved);
    assert_eq!(counts(&home), json!([2, 1, 0, 1]));
    home.write("tenure-accepted.toml", saved.replace("2999", "2020"));
    assert_eq!(counts(&home), json!([2, 1, 0, 0]));
    assert!(
        home.run(&format!("diff {SOURCE}"))
            .out
            .contains("spec.replicas, until 2020-01-01 09:00 UTC, matches nothing")
    );
    assert!(
        accept("--path spec.replicas --until 1h")
            .contains("Accepted 1 difference in tenure-accepted.toml, and dropped 1")
    );
}

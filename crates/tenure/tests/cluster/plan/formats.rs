//! What a pipeline reads: Markdown, SARIF and JUnit.

use serde_json::json;
use tenure_lab::Lab;

use super::declare;
use crate::cli::Tenure;
use crate::findings::{items, words};
use crate::ownership::objects::{Manifest, config_map};

const FROZEN: &str = "# Settings\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: frozen\nimmutable: true\ndata:\n  a: one\n";

#[test]
fn sarif_and_junit_point_at_the_line_of_each_finding() {
    let admin = Lab::shared_bare().namespace("plan");
    admin.apply("my-app/a+b.yaml", FROZEN);
    admin.write("my-app/a+b.yaml", FROZEN.replace("one", "\"<two>\\x01\""));
    admin.write("typo.yaml", FROZEN.replace("\ndata:", "\ndate:"));
    for (command, rule, file, line) in [
        ("plan -f my-app", "rejected", "my-app/a+b.yaml", 8),
        ("diff -f my-app", "drifted", "my-app/a+b.yaml", 8),
        ("check -f typo.yaml", "unknown-field", "typo.yaml", 7),
    ] {
        let sarif = admin.tenure(&format!("{command} -o sarif")).exits(1).json();
        let keys = [
            "ruleId",
            "level",
            "locations/0/physicalLocation/artifactLocation/uri",
            "locations/0/physicalLocation/region/startLine",
        ];
        let results = Vec::from_iter(items(&sarif["runs"][0]["results"]).map(|it| words(it, &keys)));
        assert_eq!(results, [format!("{rule} error {} {line}", file.replace('+', "%2B"))]);

        let junit = admin.tenure(&format!("{command} -o junit")).exits(1).stdout;
        assert!(
            junit.contains(r#"failures="1""#) && junit.contains(&format!(r#"file="{file}" line="{line}""#)),
            "{junit}"
        );
        assert!(!junit.contains("<two>") && !junit.contains('\x01'), "{junit}");
    }
}

#[test]
fn a_comment_leads_with_the_worst_and_keeps_it_when_it_is_cut() {
    let admin = Lab::shared_bare().namespace("plan");
    let filled = |number, text: &str| {
        config_map(&format!("a-{number}")).with(json!({"data": {"text": text.repeat(30)}}))
    };
    let frozen = |text: &str| config_map("z").with(json!({"immutable": true, "data": {"a": text}}));
    let all = |text: &str| Vec::from_iter((0..30).map(|it| filled(it, text)).chain([frozen(text)]));
    declare(&admin, &all("old"));
    admin.kubectl("apply -f app.json");
    declare(&admin, &all(&format!("```\n@everyone </details> {}\n", "x".repeat(150))));

    let comment = admin.reader().tenure("plan -f app.json -o markdown").exits(1).stdout;
    let lead = format!(
        "### Plan for `lab`: deploying fails, as `ConfigMap {}/z` is refused (31 to update)",
        admin.namespace
    );
    assert_eq!(comment.lines().next().unwrap(), lead);
    assert!(
        comment.len() < 65_536
            && comment.contains("| **rejected** |")
            && comment.contains("more did not fit"),
        "{comment}"
    );
    // The cluster's text stays inside its fence, and each fold is closed.
    let outside = String::from_iter(comment.split("\n````").step_by(2));
    assert!(!outside.contains("@everyone"));
    assert_eq!(outside.matches("<details>").count(), outside.matches("</details>").count());
}

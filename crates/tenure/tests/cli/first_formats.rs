//! What the first release read and printed. Add to these fixtures, and never change or remove a line.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Home;

#[test]
fn every_setting_still_opens() {
    let home = Home::new();
    home.write("tenure.toml", include_str!("fixtures/environments-v1.toml"));
    home.write("deploy/nested/app.yaml", include_str!("../../demo/deploy/web.yaml"));
    assert!(home.run("build -e files").succeeds().contains("kind: Deployment"));
    home.run("build -e other").refuses_for(&["it has files, rendered"]);
}

#[test]
fn every_composite_still_gives_its_objects() {
    let home = Home::new();
    home.write("all.yaml", include_str!("fixtures/composites-v1/all.yaml"));
    let built: Value = serde_json::from_str(&home.run("build -f all.yaml -o json").succeeds()).unwrap();
    let line = |object: &Value| format!("{} {}", object["kind"], object["metadata"]["name"]).replace('"', "");
    let objects = Vec::from_iter(built["items"].as_array().unwrap().iter().map(line));
    assert_eq!(objects, Vec::from_iter(include_str!("fixtures/composites-v1/objects.txt").lines()));
}

/// Such as `.objects[].verdict`.
fn collect_keys(value: &Value, path: &str, keys: &mut BTreeSet<String>) {
    keys.insert(path.to_owned());
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_keys(item, &format!("{path}[]"), keys)),
        Value::Object(entries) => {
            entries.iter().for_each(|(key, it)| collect_keys(it, &format!("{path}.{key}"), keys))
        }
        _ => {}
    }
}

#[test]
fn every_report_still_has_its_keys() {
    let home = Home::new();
    home.write("app.yaml", include_str!("../../demo/deploy/web.yaml"));
    for report in include_str!("fixtures/reports-v1.txt").split("\n\n") {
        let (command, promised) = report.split_once('\n').unwrap();
        let (run, mut keys) = (home.run(&format!("{command} --from shop.snapshot -o json")), BTreeSet::new());
        collect_keys(&serde_json::from_str(&run.out).unwrap(), "", &mut keys);
        let lost = Vec::from_iter(promised.split_whitespace().filter(|key| !keys.contains(*key)));
        assert_eq!(lost, [""; 0], "{command}");
    }
}

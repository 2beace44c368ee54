//! Accepting drift in a Secret.

use std::fs;

use tenure_lab::Lab;

use crate::cli::Tenure;

#[test]
fn a_secrets_field_is_accepted_without_its_value_until_the_next_write() {
    let admin = Lab::shared().namespace("accept");
    admin.apply(
        "db.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: hunter2}}",
    );
    let identity = admin.kubectl(
        r#"patch secret db -p 'stringData: {password: hunter3}' -o 'jsonpath={.metadata.uid} "{.metadata.resourceVersion}"'"#,
    );
    assert_eq!(admin.tenure("accept secret/db --reason rotated -o json").exits(0).json()["added"], 1);
    let file = fs::read_to_string(admin.folder().join("tenure-accepted.toml")).unwrap();
    assert!(identity.split(' ').all(|part| file.contains(part)), "{file}");
    let keys = file.lines().filter_map(|line| Some(line.split_once(" = ")?.0));
    let expected = "version kind namespace name path uid resourceVersion reason time";
    assert_eq!(keys.collect::<Vec<_>>().join(" "), expected);
    assert_eq!(admin.tenure("scan -o json").exits(0).json()["summary"]["accepted"], 1);

    admin.kubectl("patch secret db -p 'stringData: {password: hunter4}'");
    let run = admin.tenure("scan -o json").exits(1);
    assert_eq!(run.findings(), ["Secret/db data.password changed by kubectl-patch"]);
    assert_eq!(run.json()["unused"].as_array().unwrap().len(), 1);
}

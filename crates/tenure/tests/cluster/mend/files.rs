//! `keep` on plain manifests and composites.

use serde_json::json;

use super::{WEB, keep_all, namespace, read, settings};
use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, secret};

const EDITS: &str =
    "kubectl scale deploy/web --replicas=7; kubectl set image deploy/web app=example.invalid/app:2
    kubectl set env deploy/web DEBUG=1; kubectl label deploy/web team=shop";

fn kept() -> String {
    let variable = "value: prod\n            - name: DEBUG\n              value: \"1\"";
    let text =
        WEB.replace("replicas: 3", "replicas: 7").replace("app:1", "app:2").replace("value: prod", variable);
    text.replace("  name: web\n", "  name: web\n  labels:\n    team: shop\n")
}

#[test]
fn every_other_byte_stays_however_the_file_is_saved() {
    let admin = namespace();
    admin.apply("web.yaml", WEB);
    admin.bash(EDITS);
    let forms: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| format!("\u{feff}---\n---\n{text}").replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        admin.write("web.yaml", form(WEB));
        keep_all(&admin, "-f web.yaml");
        assert_eq!(std::fs::read(admin.folder().join("web.yaml")).unwrap(), form(&kept()));
    }
}

#[test]
fn without_write_it_prints_a_patch_that_git_takes_even_from_a_snapshot() {
    let admin = namespace();
    admin.apply("repo/deploy/web.yaml", WEB);
    admin.bash(&format!("git init --quiet repo; {EDITS}"));
    admin.tenure("snapshot --out shop.snapshot").exits(0);
    admin.write("keep.patch", admin.tenure("keep -Rf repo --from shop.snapshot").exits(0).stdout);
    assert_eq!(read(&admin, "repo/deploy/web.yaml"), WEB);
    admin.bash("cd repo; git apply ../keep.patch");
    assert_eq!(read(&admin, "repo/deploy/web.yaml"), kept());
}

#[test]
fn a_secret_an_encrypted_file_and_a_shared_value_are_skipped() {
    let admin = namespace();
    let shared = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shared}\ndata:\n  a: &same one\n  b: *same\n  c: *same\n";
    admin.apply("shared.yaml", shared);
    admin.apply("db.json", &secret("db").with(json!({"stringData": {"pin": "one"}})).to_string());
    admin.apply(
        "sops.yaml",
        &format!("# ENC[AES256_GCM,data:AA==,type:comment]\n{}", settings(json!({"a": "1"}))),
    );
    admin.bash(
        "kubectl patch cm/shared -p 'data: {a: two, b: three}'; kubectl patch cm/settings -p 'data: {a: two}'
         kubectl patch secret/db -p 'stringData: {pin: two}'",
    );
    assert_eq!(
        admin.tenure("keep -f shared.yaml -f db.json -f sops.yaml --write -o json").exits(1).mended(),
        [
            "ConfigMap/settings data.a skipped sops.yaml is encrypted",
            "ConfigMap/shared data.a skipped shared.yaml: the value on line 5 has an anchor, so a change would reach its aliases too",
            "ConfigMap/shared data.b done",
            "Secret/db data.pin skipped a Secret's values are never written to a file",
        ]
    );
    assert_eq!(read(&admin, "shared.yaml"), shared.replace("b: *same", "b: three"));
}

#[test]
fn no_file_changes_if_another_declares_the_object_too() {
    let admin = namespace();
    admin.apply("one.yaml", WEB);
    admin.write("two.yaml", WEB);
    admin.bash(EDITS);
    assert!(
        admin.tenure("keep -f one.yaml -f two.yaml --write").exits(1).stdout.contains("is also declared at")
    );
    assert_eq!([read(&admin, "one.yaml"), read(&admin, "two.yaml")], [WEB; 2]);
}

#[test]
fn a_composite_gets_the_input_that_yields_the_field() {
    let admin = namespace();
    let composite = "apiVersion: tenure.dev/v1\nkind: WebApp\nmetadata: {name: web}\nspec:\n  image: example.invalid/app:1\n";
    admin.write("web.yaml", composite);
    admin.tenure("apply -f web.yaml --set shop --yes").exits(0);
    admin.bash("kubectl scale deploy/web --replicas=7; kubectl set image deploy/web '*=example.invalid/app:2'; kubectl set env deploy/web A=b");
    keep_all(&admin, "-f web.yaml");
    assert_eq!(
        read(&admin, "web.yaml"),
        composite.replace("app:1\n", "app:2\n  replicas: 7\n  env:\n  - name: A\n    value: b\n")
    );
    admin.kubectl("patch deploy/web -p 'spec: {minReadySeconds: 5}'");
    assert!(
        admin
            .tenure("keep -f web.yaml")
            .exits(1)
            .stderr
            .contains("no input of the WebApp web sets this field")
    );
}

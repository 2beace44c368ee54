//! A Secret's values reach no output, and no snapshot that was not asked to hold them.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use base64::prelude::{BASE64_STANDARD, Engine};
use tenure_lab::{Lab, Session};

use crate::cli::Tenure;

const APPLIED: &str = "planted-applied-value";
const EDITED: &str = "planted-edited-value";
const ADDED: &str = "planted-added-value";

/// A Secret that was applied client-side, so that its annotation holds a value too, and then edited.
fn drifted_secret() -> Session<'static> {
    let admin = Lab::shared().namespace("secrets");
    let manifest =
        format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\nstringData: {{password: {APPLIED}}}");
    admin.apply("db.yaml", &manifest);
    admin.kubectl(&format!(
        r#"patch secret db -p '{{"stringData": {{"password": "{EDITED}", "pin": "{ADDED}"}}}}'"#
    ));
    admin
}

/// The planted values that a text holds, plain or as base64.
fn leaks(text: &str) -> Vec<&'static str> {
    let is_in_text = |value: &&str| text.contains(value) || text.contains(&BASE64_STANDARD.encode(value));
    [APPLIED, EDITED, ADDED].into_iter().filter(is_in_text).collect()
}

fn unpacked(session: &Session, snapshot: &str) -> String {
    let file = fs::File::open(session.folder().join(snapshot)).unwrap();
    String::from_utf8_lossy(&zstd::decode_all(file).unwrap()).into()
}

#[test]
fn a_drifted_secret_is_reported_by_key_and_never_by_value() {
    let reader = drifted_secret().reader();
    reader.tenure("snapshot --include-secrets --out full.snapshot").exits(0);
    for flags in ["-o text", "-o json", "-o text --from full.snapshot", "-o json --from full.snapshot"] {
        let run = reader.tenure(&format!("diff -f db.yaml {flags}")).exits(1);
        assert!(run.stdout.contains("data.password") && run.stdout.contains("data.pin"), "{run:?}");
        assert_eq!(leaks(&format!("{}{}", run.stdout, run.stderr)), [""; 0], "{flags}");
    }
}

#[test]
fn an_error_in_a_secrets_manifest_does_not_quote_it() {
    let reader = Lab::shared().namespace("secrets").reader();
    reader.write("db.yaml", format!("apiVersion: v1\nkind: Secret\nstringData: {{password: \"{APPLIED}}}\n"));
    let run = reader.tenure("diff -f db.yaml").exits(2);
    assert!(run.stderr.contains("db.yaml"), "{run:?}");
    assert_eq!(leaks(&run.stderr), [""; 0]);
}

#[test]
fn a_snapshot_holds_secret_values_only_on_request() {
    let reader = drifted_secret().reader();
    reader.tenure("snapshot --out default.snapshot").exits(0);
    reader.tenure("snapshot --include-secrets --out full.snapshot").exits(0);
    assert_eq!(leaks(&unpacked(&reader, "default.snapshot")), [""; 0]);
    assert_eq!(leaks(&unpacked(&reader, "full.snapshot")), [APPLIED, EDITED, ADDED]);
}

#[test]
fn a_default_snapshot_holds_no_helm_record() {
    let admin = Lab::shared().namespace("secrets");
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    admin.helm(&format!("install db ./chart --set password={APPLIED}"));
    let record = admin.kubectl("get secret sh.helm.release.v1.db.v1 -o jsonpath={.data.release}");
    admin.tenure("snapshot --out default.snapshot").exits(0);
    admin.tenure("snapshot --include-secrets --out full.snapshot").exits(0);
    assert!(!unpacked(&admin, "default.snapshot").contains(&record));
    assert!(unpacked(&admin, "full.snapshot").contains(&record));
}

#[test]
fn a_release_with_a_large_chart_is_compared_from_a_snapshot_as_it_is_live() {
    let admin = Lab::shared_bare().namespace("secrets");
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    admin.write(
        "chart/templates/db.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: x}}",
    );
    admin.bash("head -c 200000 /dev/urandom >chart/ballast");
    admin.helm("install db ./chart");
    admin.kubectl("patch secret db -p 'stringData: {a: other}'");
    admin.tenure("snapshot --include-secrets --out full.snapshot").exits(0);
    assert_eq!(admin.tenure("scan --from full.snapshot -o json").exits(1).verdicts(), ["Secret/db drifted"]);
}

#[test]
fn a_secret_whose_values_were_left_out_of_a_snapshot_is_unobserved() {
    let admin = Lab::shared().namespace("secrets");
    admin.apply("db.yaml", "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {user: demo}");
    admin.tenure("snapshot --out default.snapshot").exits(0);
    let run = admin.tenure("diff -f db.yaml --from default.snapshot -o json").exits(3);
    assert_eq!(run.verdicts(), ["Secret/db unobserved not-collected"]);
}

#[test]
fn a_snapshot_is_private_to_its_owner_even_over_a_public_file() {
    let admin = Lab::shared().namespace("secrets");
    admin.bash("touch old.snapshot; chmod 644 old.snapshot");
    for file in ["new.snapshot", "old.snapshot"] {
        admin.tenure(&format!("snapshot --out {file}")).exits(0);
        assert_eq!(
            fs::metadata(admin.folder().join(file)).unwrap().permissions().mode() & 0o777,
            0o600,
            "{file}"
        );
    }
}

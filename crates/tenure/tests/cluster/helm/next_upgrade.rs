//! `onUpgrade` is what Helm then really does. The edits are the rows of the table in `docs/scan.md`.

use serde_json::Value;
use tenure_lab::Session;

use super::staging::staged;
use crate::cli::Tenure;
use crate::findings::{items, label, words};

struct Edit {
    object: &'static str,
    /// As both a report and a JSONPath spell it.
    path: &'static str,
    patch: &'static str,
    client_side: &'static str,
    server_side: &'static str,
}

const fn edit(
    object: &'static str,
    path: &'static str,
    patch: &'static str,
    outcomes: [&'static str; 2],
) -> Edit {
    Edit { object, path, patch, client_side: outcomes[0], server_side: outcomes[1] }
}

/// One conflict fails a whole upgrade, so each has a round to itself.
const ROUNDS: [&[Edit]; 3] = [
    &[
        edit("secret/login", "data.password", "stringData: {password: edited}", ["revert", "revert"]),
        edit("configmap/cache", "data.size", "data: {size: null, other: x}", ["revert", "revert"]),
        edit("configmap/notes", "data.extra", "data: {extra: x}", ["keep", "keep"]),
        edit("beacon/$NS", "spec.color", "spec: {color: null}", ["keep", "revert"]),
        edit("beacon/$NS", "spec.seconds", "spec: {seconds: 5}", ["keep", "keep"]),
    ],
    &[edit("configmap/settings", "data.color", "data: {color: red}", ["revert", "conflict"])],
    &[edit("beacon/$NS", "spec.color", "spec: {color: red}", ["keep", "conflict"])],
];

impl Edit {
    fn value(&self, admin: &Session) -> String {
        admin.kubectl(&format!("get {} -o jsonpath={{.{}}}", self.object, self.path))
    }

    /// Returns the values before and after.
    fn make(&self, admin: &Session) -> [String; 2] {
        let Self { object, path, patch, .. } = self;
        let before = self.value(admin);
        let after =
            admin.kubectl(&format!("patch {object} --type merge -p '{patch}' -o jsonpath={{.{path}}}"));
        assert_ne!(before, after);
        [before, after]
    }

    fn prediction(&self, admin: &Session, report: &Value) -> String {
        let object = self.object.replace("$NS", &admin.namespace);
        let objects = items(&report["objects"]).filter(|it| label(it).to_lowercase() == object);
        let field = objects.flat_map(|it| items(&it["fields"])).find(|field| field["path"] == self.path);
        words(field.unwrap_or_else(|| panic!("no {object} {}: {report}", self.path)), &["onUpgrade"])
    }
}

fn check(installer: &str, upgrader: &str, documented: fn(&Edit) -> &'static str) {
    let admin = staged(&format!("{installer} install app ./chart --set extras=true"));
    let upgrade = format!("{upgrader} upgrade app ./chart --set extras=true");
    for edits in ROUNDS {
        let values: Vec<_> = edits.iter().map(|edit| edit.make(&admin)).collect();
        let report = admin.tenure(&format!("diff --release {}/app -o json", admin.namespace)).exits(1).json();
        let failure = admin.try_bash(&upgrade).err();
        for (edit, [before, after]) in edits.iter().zip(values) {
            let real = match (&failure, edit.value(&admin)) {
                (Some(error), _) if error.contains("conflict with \"kubectl-patch\"") => "conflict",
                (None, now) if now == before => "revert",
                (None, now) if now == after => "keep",
                other => panic!("{other:?}"),
            };
            let predicted = edit.prediction(&admin, &report);
            assert_eq!([&predicted, documented(edit)], [real; 2], "{} {}", edit.object, edit.patch);
        }
        if failure.is_some() {
            admin.bash(&format!("{upgrade} --force-conflicts"));
        }
    }
}

#[test]
fn helm_3_does_what_was_predicted() {
    check("helm3", "helm3", |edit| edit.client_side);
}

#[test]
fn helm_4_does_what_was_predicted() {
    check("helm", "helm", |edit| edit.server_side);
}

#[test]
fn helm_4_stays_client_side_on_a_release_of_helm_3() {
    check("helm3", "helm", |edit| edit.client_side);
}

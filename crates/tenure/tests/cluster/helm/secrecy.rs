//! A chart's values and Secrets reach no output.

use std::fs::File;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tenure_lab::{Session, helm_record};

use super::staging::staged;
use crate::cli::Tenure;

/// Every planted value starts with this. Six bytes have one spelling in base64, whatever follows.
const MARK: &str = "hunter";

fn leaks(text: &str) -> bool {
    text.contains(MARK) || text.contains(&BASE64_STANDARD.encode(MARK))
}

/// The text of a snapshot, and of each record in it.
fn unpacked(admin: &Session, flags: &str) -> (String, Vec<String>) {
    admin.tenure(&format!("snapshot --out app.snapshot {flags}")).exits(0);
    let bytes = zstd::decode_all(File::open(admin.folder().join("app.snapshot")).unwrap()).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    let record = |line: &str| {
        let line: Value = serde_json::from_str(line).unwrap();
        let object = &line["object"]["json"];
        let decode =
            if object["type"].is_string() { helm_record::from_secret } else { helm_record::from_config_map };
        object["data"]["release"].as_str().map(decode)
    };
    let records =
        text.lines().filter(|line| line.contains("sh.helm.release.v1.")).filter_map(record).collect();
    (text, records)
}

fn assert_nothing_leaks(admin: &Session, revisions: usize) {
    let (_, whole) = unpacked(admin, "--include-secrets");
    assert_eq!(whole.iter().filter(|record| leaks(record)).count(), revisions);
    let release = format!("--release {}/app", admin.namespace);
    let mut commands = vec![format!("status {release}"), format!("status {release} -o json")];
    for format in ["text", "json", "markdown"] {
        commands.push(format!("scan -o {format}"));
        commands.push(format!("scan --from app.snapshot -o {format}"));
        commands.push(format!("diff {release} --exact -o {format}"));
    }
    for command in commands {
        let run = admin.tenure(&command);
        assert!(run.stdout.contains("app") && run.code != 2, "{command}: {run:?}");
        assert!(!leaks(&run.stdout) && !leaks(&run.stderr), "{command}: {run:?}");
    }

    let (text, records) = unpacked(admin, "");
    assert_eq!(text.lines().find(|line| leaks(line)), None);
    assert_eq!(records.len(), revisions);
    for record in records {
        // A value that a template put into an ordinary field is part of the manifest, and stays there.
        let record = record.replace(r#"tier: \"hunter2-not!valid\""#, "");
        assert!(record.contains("Deployment") && !leaks(&record), "{record}");
    }
}

#[test]
fn no_value_shows_when_a_releases_secret_has_drifted() {
    for helm in ["helm", "HELM_DRIVER=configmap helm3"] {
        let admin =
            staged(&format!("{helm} install app ./chart --set password=hunter2-given,spare=hunter2-spare"));
        admin.kubectl("patch secret login -p 'stringData: {password: hunter2-edited}'");
        let run = admin.tenure("scan -o json").exits(1);
        assert_eq!(run.findings(), ["Secret/login data.password changed by kubectl-patch"]);
        assert_nothing_leaks(&admin, 1);
    }
}

#[test]
fn no_value_shows_when_a_failed_upgrade_quotes_one() {
    // The first is quoted as an invalid value, and the second within the patch that Helm 3 sent.
    for (helm, values) in [("helm", "label=hunter2-not!valid"), ("helm3", "password=[hunter2-listed]")] {
        let admin = staged(&format!("{helm} install app ./chart"));
        admin.try_bash(&format!("{helm} upgrade app ./chart --set '{values}'")).unwrap_err();
        let history = admin.bash(&format!("{helm} history app -o json"));
        assert!(leaks(&history), "{history}");
        assert_nothing_leaks(&admin, 2);
    }
}

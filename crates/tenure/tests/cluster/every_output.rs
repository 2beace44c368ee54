//! One Secret value, planted everywhere that Secrets are kept, and looked for in all that any command gives out.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tenure_lab::{Lab, Session};

use crate::cli::Tenure;
use crate::mcp::Client;
use crate::ownership::objects::{Manifest, config_map, object, owner, secret};

/// Every planted value starts with this. Nine bytes have one spelling in base64, whatever follows.
const MARK: &str = "swordfish";

const COMMANDS: [&str; 59] = [
    "blame secret/db",
    "blame configmap/held",
    "blame controllerrevision/held",
    "history",
    "history secret/login",
    "history release/chart",
    "revert -f db.json -f held.json --dry-run",
    "revert --dry-run",
    "keep -f db.json -f held.json -f beside.yaml",
    "keep -f held.json -f beside.yaml --write",
    "fix -f db.json",
    "plan -f db.json -f held.json -f refused.json -f mistyped.json",
    "plan -f db.json -f held.json -f refused.json --exact",
    "plan --release chart",
    "plan -f db.json --from whole.snapshot",
    "compare before.snapshot context:lab",
    "compare context:lab/default context:lab",
    "accept -f db.json --reason known --config written/tenure.toml",
    "accept --reason known --config written/tenure.toml",
    "apply -f db.json --set shop --dry-run",
    "apply -f db.json --set shop --dry-run --force-conflicts",
    "accept -f held.json --reason known --config written/tenure.toml",
    "apply -f held.json --set shop --dry-run --force-conflicts",
    "diff -f held.json",
    "apply -f refused.json --set shop --yes",
    "build -f db.json --out built",
    "build -f broken.yaml",
    "check -f db.json -f refused.json",
    "check -f db.json -f refused.json --server",
    "check -f mistyped.json",
    "completions bash",
    "demo",
    "diff -f db.json",
    "diff -f db.json -f refused.json --exact --unclassed",
    "diff -f db.json -f mistyped.json",
    "diff -f broken.yaml",
    "diff -f db.json --from whole.snapshot",
    "diff --release chart",
    "guard suggest",
    "impact secret/db",
    "init",
    "orphans",
    "orphans --unused",
    "scan",
    "scan --ignored --unmanaged",
    "scan --from whole.snapshot",
    "schema",
    "skills install --dir written",
    "snapshot --out written/plain.snapshot",
    "status -f db.json",
    "status secrets",
    "status -A",
    "status --release chart",
    "status release/chart",
    "tree release/chart",
    "tree secret/db",
    "why configmap/child",
    "why secret/login",
    "revert -f refused.json --recreate --yes",
];

fn leaks(text: &str) -> bool {
    text.contains(MARK) || text.contains(&BASE64_STANDARD.encode(MARK))
}

/// In a manifest, the last-applied annotation, an edit, another annotation, a chart's values and a Helm record.
fn planted() -> Session<'static> {
    let admin = Lab::shared().namespace("planted");
    let holding = |name: &str, data| secret(name).with(json!({"stringData": data}));
    admin.apply("db.json", &holding("db", json!({"password": format!("{MARK}-applied")})).to_string());
    let edit = json!({"stringData": {"password": format!("{MARK}-edited"), "pin": MARK}, "metadata": {"annotations": {"copy": MARK}}});
    admin.kubectl(&format!("patch secret db -p '{edit}'"));
    admin.create(&config_map("child").under(owner(&admin.patch(&secret("db"), &json!({})))));
    admin.write(
        "refused.json",
        holding("tls", json!({".dockerconfigjson": MARK}))
            .with(json!({"type": "kubernetes.io/dockerconfigjson"}))
            .to_string(),
    );
    admin.write(
        "mistyped.json",
        secret("typo")
            .with(json!({"data": {"pin": format!("{MARK}!")}, "stringdata": {"pin": MARK}}))
            .to_string(),
    );
    admin.write("broken.yaml", format!("apiVersion: v1\nkind: Secret\nstringData: {{password: \"{MARK}}}\n"));

    // As text in a ConfigMap, and whole in a kind that can hold anything.
    let held = |value: &str| {
        let inner = holding("inner", json!({"pin": value}))
            .with(json!({"metadata": {"annotations": {"copy": value}}}));
        let data = json!({"yaml": serde_yaml_ng::to_string(&inner).unwrap(), "array": format!("[{inner}]"), "spaced": format!(" {inner}")});
        let revision = object("apps/v1", "ControllerRevision", "held")
            .with(json!({"revision": 1, "data": {"secret": inner}}));
        [config_map("held").with(json!({"data": data})), revision]
    };
    let list = |items| json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string();
    admin.apply("held.json", &list(held(&format!("{MARK}-applied"))));
    admin.tenure("snapshot --include-secrets --out before.snapshot").exits(0);
    admin.kubectl(&format!("patch secret db -p 'stringData: {{later: {MARK}-later}}'"));
    admin.kubectl(&format!("patch configmap held -p '{}'", held(&format!("{MARK}-edited"))[0]));
    admin.write("held.json", list(held(&format!("{MARK}-declared"))));

    // On the line next to one that `keep` edits.
    let beside = config_map("beside").with(json!({"data": {"a": "1"}}));
    admin.apply("beside.yaml", &format!("{beside}\n{}\n", holding("beside", json!({"pin": MARK}))));
    admin.kubectl("patch configmap beside -p 'data: {a: edited}'");

    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}");
    admin.write(
        "chart/templates/login.yaml",
        holding("login", json!({"password": "{{ .Values.password }}"})).to_string(),
    );
    admin.helm(&format!("install chart ./chart --set password={MARK}-given"));
    admin.kubectl(&format!("patch secret login -p 'stringData: {{password: {MARK}-edited}}'"));
    admin.write("written/tenure.toml", "");
    admin.tenure("snapshot --include-secrets --out whole.snapshot").exits(0);
    admin
}

#[test]
fn no_command_gives_out_a_secrets_value() {
    let admin = planted();
    assert!(leaks(&admin.kubectl("get secret db -o json")));
    let mut outputs = Vec::new();
    for command in COMMANDS {
        let others: &[&str] = match command.split(' ').next() {
            Some("diff" | "scan" | "plan") => &["markdown", "sarif", "junit"],
            Some("check") => &["sarif", "junit"],
            Some("tree") => &["mermaid", "dot"],
            _ => &[],
        };
        for format in ["text", "json"].iter().chain(others) {
            let run = admin.tenure(&format!("{command} -o {format}"));
            let is_bad = ["broken", "refused", "init", "fix"].iter().any(|word| command.contains(word));
            assert!(run.code != 2 || is_bad, "{command}: {run:?}");
            outputs.push((command.to_owned(), run.stdout + &run.stderr));
        }
    }

    for sources in ["", "-f db.json -f held.json"] {
        let served = admin.served(&format!("-n {} {sources}", admin.namespace));
        let questions = ["drift", "status", "why", "tree", "impact", "history"]
            .map(|it| format!("/api/v1/{it}?ref=secret/db"));
        let wholes = [
            "/api/v1/scan",
            "/api/v1/history",
            "/api/v1/overview",
            "/api/v1/orphans",
            "/api/v1/undeclared",
            "/metrics",
        ]
        .map(String::from);
        for route in questions.iter().chain(&wholes) {
            let answer = served.get(route);
            assert_eq!(answer.status, 200, "{route}");
            outputs.push((format!("serve {route}"), answer.text));
        }
        outputs.push((
            "serve stream".into(),
            served.events(&admin, "/api/v1/changes").next().unwrap().to_string(),
        ));
        outputs.push(("serve log".into(), served.log()));
    }

    let (client, object) = (
        Client::start(&admin, "-f db.json -f held.json --side before.snapshot"),
        json!({"object": "secret/db"}),
    );
    let calls = ["diff", "plan", "scan", "orphans"].map(|tool| (tool, json!({}))).into_iter();
    let calls = calls.chain(["why", "tree", "impact", "blame", "history"].map(|tool| (tool, object.clone())));
    for (tool, arguments) in calls.chain([
        ("status", json!({"objects": ["secrets"]})),
        ("compare", json!({"a": "before.snapshot", "b": admin.namespace})),
    ]) {
        outputs.push((format!("mcp {tool}"), client.call(tool, arguments).unwrap()));
    }

    for (command, outcome) in [("revert -f held.json --yes", "skipped"), ("revert --yes", "reverted")] {
        let run = admin.tenure(command);
        assert!(run.stdout.contains(outcome), "{run:?}");
        outputs.push((
            command.into(),
            run.stdout + &run.stderr + &admin.bash("cat ~/.local/state/tenure/reverts/* || true"),
        ));
    }

    let snapshot = std::fs::read(admin.folder().join("written/plain.snapshot")).unwrap();
    outputs
        .push(("snapshot file".into(), String::from_utf8(zstd::decode_all(&snapshot[..]).unwrap()).unwrap()));
    outputs.push(("accept file".into(), admin.bash("cat written/tenure-accepted.toml")));
    for (command, output) in &outputs {
        assert_eq!(output.lines().find(|line| leaks(line)), None, "{command}");
    }

    let help = admin.tenure("--help").stdout;
    let listed = help.split("Options:\n").next().unwrap().lines();
    let commands = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands = BTreeSet::from_iter(commands);
    assert_eq!(
        BTreeSet::from_iter(outputs.iter().filter_map(|(command, _)| command.split(' ').next())),
        commands
    );
}

//! `tenure mcp`, asked by the SDK's own client.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::transport::TokioChildProcess;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tenure_lab::{Grant, Lab, Session};
use tokio::runtime::Runtime;

use crate::cli::Tenure;

const APPLIED: &str = "planted-applied-value";
const EDITED: &str = "planted-edited-value";

pub struct Client {
    session: RunningService<RoleClient, ()>,
    runtime: Runtime,
}

impl Client {
    pub fn start(user: &Session, flags: &str) -> Self {
        let mut command = user.command(env!("CARGO_BIN_EXE_tenure"));
        command.arg("mcp").args(flags.split_whitespace());
        let runtime = Runtime::new().unwrap();
        let session = runtime.block_on(async {
            ().serve(TokioChildProcess::new(tokio::process::Command::from(command)).unwrap()).await.unwrap()
        });
        Self { session, runtime }
    }

    /// Every result of every test is checked for its size and for the planted values.
    pub fn call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let call = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.runtime.block_on(self.session.call_tool(call)).unwrap();
        let all = serde_json::to_string(&result).unwrap();
        for value in [APPLIED, EDITED] {
            assert!(!all.contains(value) && !all.contains(&BASE64_STANDARD.encode(value)), "{all}");
        }
        let [content] = result.content.as_slice() else { panic!("{all}") };
        let text = content.as_text().unwrap().text.clone();
        assert!(text.len() <= 48_000, "{} bytes", text.len());
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    fn ask(&self, tool: &'static str, arguments: Value) -> Value {
        serde_json::from_str(&self.call(tool, arguments).unwrap()).unwrap()
    }
}

/// Such as `db drifted`, in the answer's order.
fn verdicts(answer: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {}", it["name"].as_str().unwrap(), it["verdict"].as_str().unwrap());
    answer["objects"].as_array().unwrap().iter().map(line).collect()
}

fn drifted_app() -> Session<'static> {
    let admin = Lab::shared().namespace("mcp");
    let app = [
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: edited}, data: {level: info}}",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: untouched}}",
        &format!("{{apiVersion: v1, kind: Secret, metadata: {{name: db}}, stringData: {{pin: {APPLIED}}}}}"),
    ];
    admin.apply("app.yaml", &format!("---\n{}", app.join("\n---\n")));
    admin.kubectl(r#"patch configmap edited -p '{"data": {"level": "debug"}}'"#);
    admin.kubectl(&format!(r#"patch secret db -p '{{"stringData": {{"pin": "{EDITED}"}}}}'"#));
    admin
}

#[test]
fn without_a_cluster_the_tools_are_listed_and_a_call_says_what_is_wrong() {
    let admin = Lab::shared().namespace("mcp");
    let client = Client::start(&admin, "--kubeconfig nowhere.yaml");
    let tools = client.runtime.block_on(client.session.list_all_tools()).unwrap();
    let names = Vec::from_iter(tools.iter().map(|tool| &*tool.name));
    assert_eq!(
        names,
        ["blame", "compare", "diff", "history", "impact", "orphans", "plan", "scan", "status", "tree", "why"]
    );
    for tool in &tools {
        assert_eq!(tool.annotations.as_ref().unwrap().read_only_hint, Some(true));
        assert!(tool.description.as_ref().unwrap().contains("not observed, never missing"));
        assert!(tool.input_schema["properties"]["offset"].is_object());
    }
    assert!(client.call("scan", json!({})).unwrap_err().contains("nowhere.yaml"));
}

#[test]
fn each_tool_answers_as_its_command_does_and_none_writes() {
    let admin = drifted_app();
    let owner = admin.kubectl("get configmap edited -o jsonpath={.metadata.uid}");
    admin.create(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {
        "name": "child",
        "ownerReferences":
            [{"apiVersion": "v1", "kind": "ConfigMap", "name": "edited", "uid": owner, "controller": true}],
    }}));
    let user = admin.user_with(&[Grant::new(&["*"], &["*"])]);
    let client = Client::start(&user, "-f app.yaml");
    for (tool, arguments, command, key, entries) in [
        ("why", json!({"object": "cm/child"}), "why cm/child", "chain", 2),
        ("tree", json!({"object": "cm/edited"}), "tree cm/edited", "nodes", 1),
        ("impact", json!({"object": "cm/edited"}), "impact cm/edited", "deleted", 1),
        ("status", json!({"objects": ["secret/db"]}), "status secret/db", "objects", 1),
        ("orphans", json!({}), "orphans", "objects", 0),
        ("plan", json!({}), "plan -f app.yaml", "remarks", 1),
    ] {
        let answer = client.ask(tool, arguments);
        assert_eq!(answer[key].as_array().unwrap().len(), entries, "{answer}");
        assert_eq!(answer[key], user.tenure(&format!("{command} -o json")).json()[key], "{tool}");
    }
    for tool in ["scan", "diff"] {
        let answer = client.ask(tool, json!({}));
        assert_eq!(verdicts(&answer), ["edited drifted", "db drifted"]);
        assert_eq!(answer["objects"][1]["fields"][0]["masked"], true);
        assert_eq!(answer["outcome"], "findings");
        assert_eq!(verdicts(&client.ask(tool, json!({"includeInSync": true})))[2], "untouched in-sync");
    }
    assert!(user.writes().is_empty(), "{:#?}", user.writes());
}

#[test]
fn two_users_get_the_answers_that_their_rights_allow() {
    let admin = drifted_app();
    let [wide, narrow] = [["*"], ["configmaps"]].map(|resources| {
        Client::start(&admin.user_with(&[Grant::read(&resources)]), "-f app.yaml").ask("diff", json!({}))
    });
    assert_eq!(verdicts(&wide), ["edited drifted", "db drifted"]);
    assert_eq!(wide["complete"], true);
    assert_eq!(verdicts(&narrow), ["edited drifted", "db unobserved"]);
    assert_eq!(narrow["complete"], false);
    assert_eq!(narrow["gaps"][0]["reason"], "denied");
}

#[test]
fn manifests_are_read_for_each_call_and_the_policy_applies() {
    let admin = drifted_app();
    admin.write("tenure.toml", "[[ignore]]\nkind = \"Secret\"\n");
    let client = Client::start(&admin, "-f app.yaml");
    assert_eq!(verdicts(&client.ask("diff", json!({}))), ["edited drifted"]);
    admin.write("app.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: new}");
    assert_eq!(verdicts(&client.ask("diff", json!({}))), ["new missing"]);
}

#[test]
fn a_release_is_compared_in_the_namespace_of_the_call() {
    let admin = Lab::shared().namespace("mcp");
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    admin.write("chart/templates/web.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}");
    admin.helm("install web ./chart");
    admin.kubectl("delete configmap settings");
    let client = Client::start(&admin.reader(), "-n default");
    let answer = client.ask("diff", json!({"releases": ["web"], "namespace": admin.namespace}));
    assert_eq!(verdicts(&answer), ["settings missing"]);
    assert_eq!(verdicts(&client.ask("diff", json!({"releases": ["web"]}))), ["web missing"]);
    let started = Client::start(&admin.reader(), &format!("--release {}/web", admin.namespace));
    assert_eq!(verdicts(&started.ask("diff", json!({}))), ["settings missing"]);
}

#[test]
fn a_snapshot_answers_and_its_secrets_stay_masked() {
    let admin = drifted_app();
    admin.tenure("snapshot --include-secrets --out app.snapshot").exits(0);
    admin.kubectl("delete configmap edited");
    let answer = Client::start(&admin, "--from app.snapshot -f app.yaml").ask("diff", json!({}));
    assert_eq!(verdicts(&answer), ["edited drifted", "db drifted"]);
    assert!(answer["snapshotTime"].is_string());
}

#[test]
fn a_huge_answer_comes_in_bounded_pages_that_hold_all_of_it() {
    let admin = Lab::shared().namespace("mcp");
    let config_map = |n: usize, letter: &str| {
        let (metadata, data) = (json!({"name": format!("c{n:02}")}), json!({"text": letter.repeat(20_000)}));
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    };
    (0..60).for_each(|n| _ = admin.create(&config_map(n, "a")));
    let items = Vec::from_iter((0..60).map(|n| config_map(n, "b")));
    admin.write("app.json", json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    let client = Client::start(&admin.reader(), "-f app.json");
    let (mut seen, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut answer = client.ask("diff", json!({"offset": offset}));
        assert_eq!((&answer["complete"], &answer["summary"]["drifted"]), (&json!(false), &json!(60)));
        assert_eq!(answer["cut"]["leftOut"]["objects"], 60 - verdicts(&answer).len());
        seen.extend(verdicts(&answer));
        offset = answer["cut"]["nextOffset"].take();
    }
    assert_eq!(seen, Vec::from_iter((0..60).map(|n| format!("c{n:02} drifted"))));
}

#[test]
fn a_bad_call_is_a_tool_error_that_says_what_to_change() {
    let client = Client::start(&Lab::shared().namespace("mcp").reader(), "");
    for (tool, arguments, message) in [
        ("why", json!({"object": "deploymnt/web"}), "did you mean `deployment`"),
        ("why", json!({"object": format!("{}/web", "x".repeat(60_000))}), "more bytes left out"),
        ("tree", json!({"object": "deployments"}), "TYPE/NAME"),
        ("impact", json!({}), "missing field `object`"),
        ("scan", json!({"namespace": "Shop"}), "lower-case"),
        ("scan", json!({"limit": 0}), "nonzero"),
        ("orphans", json!({"namespace": "shop", "allNamespaces": true}), "not both"),
        ("status", json!({"objects": []}), "name `objects`"),
        ("status", json!({"objects": ["cm/a"], "selector": "a=b"}), "not with names"),
        ("diff", json!({}), "give `releases`"),
        ("diff", json!({"releases": ["./deploy/app.yaml"]}), "a release is named"),
        ("diff", json!({"filename": "app.yaml"}), "unknown field `filename`"),
    ] {
        let error = client.call(tool, arguments).unwrap_err();
        assert!(error.contains(message), "{tool}: {error}");
    }
}

#[test]
fn standard_input_and_output_carry_only_the_protocol() {
    let admin = Lab::shared().namespace("mcp");
    assert_eq!(admin.tenure("mcp").exits(0).stdout, "");
    for flags in ["-f -", "-f /dev/stdin"] {
        assert!(admin.tenure(&format!("mcp {flags}")).exits(2).stderr.contains("standard input"));
    }
    let hello = json!({
        "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"},
    });
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
    ];
    admin.write("messages", messages.map(|message| format!("{message}\n")).concat());
    let output = admin.bash(&format!("'{}' mcp < messages", env!("CARGO_BIN_EXE_tenure")));
    let ids = output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["id"].take());
    assert_eq!(Vec::from_iter(ids), [1, 2]);
}

//! A namespace about which each command has something to say, and those commands.

use serde_json::json;
use tenure_lab::{Lab, Session};

use crate::cli::{Run, Tenure};
use crate::ownership::objects::{Manifest, config_map, controller, secret, waiting_pod, workload};

pub const COMMANDS: [&str; 19] = [
    "blame deploy/web",
    "history",
    "revert -f app.json -f new.json --recreate --dry-run",
    "keep -f app.json",
    "plan -f changed.json --set shop",
    "compare context:lab/$NS context:lab/default",
    "diff -f app.json -f new.json",
    "diff --release $NS/db",
    "scan",
    "accept --reason known",
    "check -f app.json -f new.json",
    "status deploy/web",
    "status",
    "why pod/web-1-a",
    "tree deploy/web",
    "impact deploy/web",
    "orphans",
    "orphans --unused",
    "snapshot --include-secrets",
];

/// No controller may run in the lab, or it would collect the orphan.
pub fn staged(lab: &Lab) -> Session<'_> {
    let admin = lab.namespace("faults");
    // Enough for a list, where the other kinds are fetched by name.
    let settings =
        (0..8).map(|number| config_map(&format!("settings-{number}")).with(json!({"data": {"a": "1"}})));
    let items = Vec::from_iter(settings.chain([workload("Deployment", "web"), secret("login")]));
    admin.apply("app.json", &json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    admin.write("new.json", config_map("new").with(json!({"misspelt": 1})).to_string());
    admin.kubectl("patch configmap settings-7 -p 'data: {a: \"2\"}'");

    let of_set = |key: &str| config_map("of-set").with(json!({"data": {key: "1"}}));
    admin.write("changed.json", format!("{} {}", of_set("a"), secret("dropped")));
    admin.tenure("apply -f changed.json --set shop --yes").exits(0);
    admin.write(
        "changed.json",
        format!("{} {}", of_set("b"), config_map("misspelt").with(json!({"date": 1}))),
    );

    let web = admin.patch(&workload("Deployment", "web"), &json!({}));
    let set = admin.create(&workload("ReplicaSet", "web-1").under(controller(&web)));
    admin.create(&waiting_pod("web-1-a", "CrashLoopBackOff").under(controller(&set)));
    admin.create(&config_map("the-webs").under(controller(&web)));
    let gone = admin.create(&secret("gone"));
    admin.create(&config_map("the-orphan").under(controller(&gone)));
    admin.delete(&gone);

    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: db, version: 1.0.0}");
    admin.write("chart/templates/db.json", config_map("db").with(json!({"data": {"a": "1"}})).to_string());
    admin.helm("install db ./chart");
    admin.kubectl("patch configmap db -p 'data: {a: \"2\"}'");
    admin
}

/// Runs one of [`COMMANDS`] for JSON. A snapshot is judged by what `scan` then makes of it.
pub fn ask(user: &Session, command: &str, flags: &str) -> Run {
    let command = format!("{} -o json {flags}", command.replace("$NS", &user.namespace));
    let scratch = tempfile::tempdir_in(user.folder()).unwrap();
    let folder = scratch.path().display();
    if command.starts_with("snapshot") {
        let recorded = user.tenure(&format!("{command} --out {folder}/snapshot"));
        return if recorded.code == 2 {
            recorded
        } else {
            user.tenure(&format!("scan -o json --from {folder}/snapshot"))
        };
    }
    // What `accept` records must not reach the next run.
    std::fs::write(scratch.path().join("tenure.toml"), "").unwrap();
    user.tenure(&format!("{command} --config {folder}/tenure.toml"))
}

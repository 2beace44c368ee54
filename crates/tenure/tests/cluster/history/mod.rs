//! `tenure blame`, `tenure history`, and what `serve` records and posts.

mod blame;
mod notify;
mod remembered;
mod store;

use serde_json::{Value, json};
use tenure_lab::{Served, Session};

use crate::cli::{Run, Tenure};
use crate::findings::{items, label};
use crate::ownership::objects::{Manifest, config_map};

fn apply_settings(admin: &Session, name: &str) {
    admin.apply(&format!("{name}.json"), &config_map(name).with(json!({"data": {"a": "1"}})).to_string());
}

/// Starts `serve` from a shell that has run `prelude`.
fn served_after(admin: &Session, prelude: &str, flags: &str) -> Served {
    admin.write("start.sh", format!("{prelude}\nexec '{}' \"$@\"", env!("CARGO_BIN_EXE_tenure")));
    admin.serve("bash", &format!("start.sh serve -n {} {flags}", admin.namespace))
}

fn edit(admin: &Session, name: &str, value: &str) {
    admin.kubectl(&format!("patch configmap {name} -p '{}'", json!({"data": {"a": value}})));
}

/// Such as `ConfigMap/settings changed data.a "1">"2"`, oldest first.
fn lines(entries: &Value) -> Vec<String> {
    let line = |entry: &Value| {
        let field =
            |it: &Value| format!(" {} {}>{}", it["path"].as_str().unwrap(), it["before"], it["after"]);
        format!(
            "{} {}{}",
            label(entry),
            entry["summary"].as_str().unwrap(),
            String::from_iter(items(&entry["fields"]).map(field))
        )
    };
    Vec::from_iter(items(entries).map(line)).into_iter().rev().collect()
}

fn history(user: &Session, arguments: &str) -> Run {
    user.tenure(&format!("history {arguments} -o json"))
}

fn of_source(report: &Value, source: &str) -> Vec<String> {
    lines(&items(&report["entries"]).filter(|it| it["source"] == source).cloned().collect())
}

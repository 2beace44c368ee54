//! Choosing an environment, and its sources.

use serde_json::{Value, json};

use crate::{Home, finish};

const CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {text: '%s'}}";

fn with_command(words: &[&str]) -> Home {
    let home = Home::new();
    home.write("tenure.toml", format!("[environments.dev]\ncontext = 'dev'\ncommands = [{}]", json!(words)));
    home
}

#[test]
fn an_environment_that_the_file_lacks_is_an_error() {
    let home = Home::new();
    home.run("build -e prod").refuses_for(&["tenure.toml"]);
    home.write("tenure.toml", "[environments.staging]\ncontext = 'c'");
    for command in ["build", "check", "diff", "apply", "scan", "why deploy/web --from shop.snapshot"] {
        home.run(&format!("{command} -e prod")).refuses_for(&["prod", "staging"]);
    }
}

#[test]
fn a_misspelt_key_of_an_environment_is_an_error() {
    let home = Home::new();
    home.write("tenure.toml", "[environments.dev]\ncontext = 'c'\nnamespase = 'shop'");
    home.run("build -e dev").refuses_for(&["namespase"]);
}

#[test]
fn a_command_gets_its_words_as_written_with_no_shell() {
    let text = "$HOME; * `date` > file";
    let built = with_command(&["printf", CONFIG_MAP, text]).run("build -e dev -o json").succeeds();
    assert_eq!(serde_json::from_str::<Value>(&built).unwrap()["items"][0]["data"]["text"], text);
}

#[test]
fn a_command_runs_in_the_folder_of_the_file() {
    let home = with_command(&["cat", "a.yaml"]);
    home.write("a.yaml", CONFIG_MAP);
    home.write("below/a.yaml", "");
    let built = finish(home.command("build -e dev").current_dir(home.path("below")), "").succeeds();
    assert!(built.contains("kind: ConfigMap"), "{built}");
}

#[test]
fn a_command_that_fails_or_prints_nothing_declares_nothing() {
    let home = with_command(&["cat", "a.yaml", "absent.yaml"]);
    home.write("a.yaml", CONFIG_MAP);
    let run = home.run("build -e dev");
    run.refuses_for(&["cat"]);
    assert_eq!(run.out, "");
    with_command(&["true"]).run("build -e dev").refuses_for(&["true"]);
}

//! Bad input exits with 2 and one message that names the place and the cause.

use std::fs;
use std::net::TcpListener;

use crate::{Home, Run};

const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

#[track_caller]
pub fn assert_refused(run: &Run, words: &[&str]) {
    assert_eq!((run.code, run.out.as_str(), run.err.lines().count()), (2, "", 1), "{run:?}");
    assert!(words.iter().all(|word| run.err.contains(word)), "{words:?} should be in {}", run.err);
}

fn kubeconfig(server: &str) -> String {
    format!(
        "current-context: prod\nclusters: [{{name: c, cluster: {{server: '{server}'}}}}]\n\
         users: [{{name: u, user: {{}}}}]\ncontexts: [{{name: prod, context: {{cluster: c, user: u}}}}]\n"
    )
}

#[test]
fn a_bad_manifest_is_named_with_its_line() {
    let bomb: String =
        (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))).collect();
    let home = Home::new();
    for (manifest, words) in [
        (format!("{CONFIG_MAP}---\nkind: a: b\n"), ["a.yaml:5", "invalid YAML"]),
        (format!("{CONFIG_MAP}---\napiVersion: v1\n"), ["a.yaml:5", "no `kind`"]),
        ("apiVersion: v1\nkind: Pod\n".to_owned(), ["a.yaml:1", "no `metadata.name`"]),
        (format!("```yaml\n{CONFIG_MAP}```\n"), ["a.yaml:1", "Markdown fence"]),
        ("# nothing\n---\n".to_owned(), ["a.yaml", "no object is declared"]),
        (format!("{CONFIG_MAP}---\n{CONFIG_MAP}data: {{k: v}}\n"), ["a.yaml:5", "also declared at a.yaml:1"]),
        (format!("a0: &a0 x\n{bomb}"), ["a.yaml:", "aliases"]),
        (format!("a: {}", "[".repeat(100_000)), ["a.yaml:1", "nest"]),
    ] {
        home.write("a.yaml", manifest);
        assert_refused(&home.run("diff --from shop.snapshot -f a.yaml"), &words);
    }
}

#[test]
fn a_bad_manifest_does_not_wait_for_a_silent_cluster() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let home = Home::new();
    home.write("config", kubeconfig(&format!("http://{}", silent.local_addr().unwrap())));
    home.write("a.yaml", "kind: [");
    assert_refused(&home.run("diff --kubeconfig config --request-timeout 0 -f a.yaml"), &["a.yaml:"]);
}

#[test]
fn no_cluster_names_the_context_and_the_server() {
    let server = format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let home = Home::new();
    home.write("config", kubeconfig(&server));
    home.write("a.yaml", CONFIG_MAP);
    assert_refused(&home.run("--kubeconfig config diff -f a.yaml"), &["prod", &server]);
}

#[test]
fn a_truncated_snapshot_is_refused() {
    let home = Home::new();
    let whole = fs::read(home.path("shop.snapshot")).unwrap();
    home.write("shop.snapshot", &whole[..whole.len() - 10]);
    home.write("a.yaml", CONFIG_MAP);
    assert_refused(&home.run("diff --from shop.snapshot -f a.yaml"), &["shop.snapshot", "truncated"]);
}

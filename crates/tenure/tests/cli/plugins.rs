//! Which credential plugins may start.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::Home;

/// Its contexts `one` and `two` sign in with a plugin of this name, which leaves the file `started` and fails.
/// With no credential, the server is never asked.
fn with_plugin(name: &str) -> Home {
    let home = Home::new();
    symlink("/bin/sh", home.path(name)).unwrap();
    let exec = json!({
        "apiVersion": "client.authentication.k8s.io/v1",
        "command": home.path(name),
        "args": ["-c", format!(": > '{}'; exit 1", home.path("started").display())],
        "interactiveMode": "Never",
    });
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let contexts = ["one", "two"].map(|name| json!({"name": name, "context": {"cluster": "c", "user": "u"}}));
    let kubeconfig = json!({
        "current-context": "one",
        "clusters": [{"name": "c", "cluster": {"server": format!("https://{server}"), "insecure-skip-tls-verify": true}}],
        "users": [{"name": "u", "user": {"exec": exec}}],
        "contexts": contexts,
    });
    home.write(".kube/config", kubeconfig.to_string());
    home.write("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
    home
}

#[test]
fn a_plugin_that_is_not_allowed_never_starts() {
    let home = with_plugin("sign-in");
    home.write("tenure.toml", "[environments.dev]\ncontext = 'one'");
    for choice in ["", "-e dev", "--context two", "-e dev --context two"] {
        for command in ["diff -f a.yaml", "apply --yes --set s -f a.yaml", "check --server -f a.yaml", "scan"]
        {
            home.run(&format!("{command} {choice}")).refuses_for(&["sign-in", "kubelogin"]);
        }
        home.run(&format!("check -f a.yaml {choice}"));
    }
    assert!(!home.path("started").exists());
}

#[test]
fn a_plugin_starts_with_no_tenure_toml_or_if_the_list_in_force_has_it() {
    let listed = Some("exec-plugins = ['sign-in']");
    for (plugin, settings, starts) in [
        ("sign-in", None, true),
        ("sign-in", Some(""), false),
        ("sign-in", listed, true),
        ("kubelogin", Some(""), true),
        ("kubelogin", listed, false),
    ] {
        let home = with_plugin(plugin);
        settings.inspect(|text| home.write("tenure.toml", text));
        let run = home.run("diff -f a.yaml");
        assert_eq!(home.path("started").exists(), starts, "{plugin} with {settings:?}: {run:?}");
    }
}

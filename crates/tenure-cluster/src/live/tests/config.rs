use std::env;
use std::ffi::OsString;

use serde_json::json;

use super::mock::{Mock, connect, kubeconfig, reply};
use super::reads::get;
use crate::live::environment::Environment;
use crate::live::target::Target;
use crate::{ClusterReader, Connection, Live};

fn variables(pairs: &[(&str, &str)]) -> Environment {
    let variables = pairs.iter().map(|(name, value)| (OsString::from(name), OsString::from(value))).collect();
    Environment { variables, ..Environment::default() }
}

/// Loading sends nothing, so these servers need not exist.
fn config_for(cluster: serde_json::Value, environment: &Environment) -> kube::Config {
    let mock = Mock::healthy();
    Target::load(environment, &mock.connection(cluster, json!({"token": "t"}))).unwrap().config
}

#[test]
fn kubeconfig_files_merge_with_the_first_word_winning() {
    let mock = Mock::healthy();
    let first = "current-context: ''\nusers: [{name: me, user: {tokenFile: token}}]\n\
                 contexts: [{name: lab, context: {cluster: lab, user: me, namespace: shop}}]";
    mock.write("first/token", "from-first\n");
    let files = [
        mock.folder.path().join("absent"),
        mock.write("empty", ""),
        mock.write("first/config", first),
        mock.write("second", kubeconfig(mock.cluster(), json!({"token": "from-second"}))),
    ];
    let environment = variables(&[("KUBECONFIG", env::join_paths(files).unwrap().to_str().unwrap())]);
    let live = Live::connect_in(&environment, &Connection::default()).unwrap();
    assert_eq!((&*live.about().context, &*live.about().namespace), ("lab", "shop"));
    assert_eq!(mock.headers("authorization"), ["authorization: Bearer from-first"]);

    let elsewhere = Connection { namespace: Some("bank".into()), ..Connection::default() };
    assert_eq!(Live::connect_in(&environment, &elsewhere).unwrap().about().namespace, "bank");
    assert_eq!(Live::connect_in(&environment, &mock.anonymous()).unwrap().about().namespace, "default");
}

#[test]
fn the_home_kubeconfig_is_read_as_windows_saves_it() {
    let mock = Mock::healthy();
    let text = format!("\u{feff}{}", kubeconfig(mock.cluster(), json!({})).replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    let environment = Environment { home: Some(mock.folder.path().into()), ..Environment::default() };
    for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        mock.write(".kube/config", bytes);
        assert_eq!(Live::connect_in(&environment, &Connection::default()).unwrap().about().context, "lab");
    }
    mock.write(".kube/config", &utf16(u16::to_le_bytes)[..31]);
    assert!(
        mock.words(Live::connect_in(&environment, &Connection::default()))
            .ends_with("not a valid kubeconfig")
    );
}

#[test]
fn a_repeated_key_or_a_null_setting_does_not_spoil_a_kubeconfig() {
    let mock = Mock::healthy();
    let start = format!(
        "clusters: [{{name: c, cluster: {}}}]\ncontexts: [{{name: lab, context: {{cluster: c}}}}]",
        mock.cluster()
    );
    for oddity in
        ["current-context: old", "users: [{name: old, user: {auth-provider: {name: gcp, config: null}}}]"]
    {
        let kubeconfig = Some(mock.write("config", format!("{start}\n{oddity}\ncurrent-context: lab")));
        assert_eq!(
            connect(&Connection { kubeconfig, ..Connection::default() }).unwrap().about().context,
            "lab"
        );
    }
}

#[test]
fn a_pod_without_a_kubeconfig_uses_its_service_account() {
    let mock = Mock::healthy();
    let token = mock.write("token", "t");
    mock.write("namespace", "jobs\n");
    let mut environment =
        variables(&[("KUBERNETES_SERVICE_HOST", "::1"), ("KUBERNETES_SERVICE_PORT", "6443")]);
    environment.service_account = mock.folder.path().into();
    let target = Target::load(&environment, &Connection::default()).unwrap();
    assert_eq!((&*target.server(), &*target.config.default_namespace), ("https://[::1]:6443", "jobs"));
    assert_eq!(target.config.auth_info.token_file.as_deref(), token.to_str());
    assert_eq!(Target::load(&environment, &mock.anonymous()).unwrap().context, "lab");
}

#[test]
fn bad_configuration_is_named_without_quoting_it() {
    let mock = Mock::healthy();
    let words = |connection: Connection| {
        let result = connect(&connection);
        assert_eq!(result.as_ref().err().unwrap().reason(), None);
        mock.words(result)
    };
    let file = |text| Connection { kubeconfig: Some(mock.write("config", text)), ..Connection::default() };
    let unusable = |cause| format!("cannot use context lab (current in ~/config): {cause}");
    assert_eq!(words(file("kind: Config\nusers: hunter2\n")), "~/config:2: not a valid kubeconfig");
    assert_eq!(words(file("")), "no cluster is configured: there is no context in ~/config");
    assert_eq!(
        words(file("contexts: [{name: b}, {name: a}]")),
        "no context is current in ~/config; choose one with --context: a, b"
    );
    assert_eq!(
        words(Connection { context: Some("prod".into()), ..mock.anonymous() }),
        "there is no context prod (given by --context); known contexts: lab"
    );
    assert_eq!(
        words(mock.connection(json!({}), json!({}))),
        unusable("its cluster is not defined, or has no server")
    );
    assert_eq!(
        words(mock.connection(mock.cluster(), json!({"token": "hunter\n2"}))),
        unusable("its token holds characters that cannot be sent")
    );
    assert_eq!(
        words(Connection { as_groups: vec!["ops".into()], ..mock.anonymous() }),
        unusable("--as-group and --as-uid need --as")
    );
    let absent = Connection { kubeconfig: Some(mock.folder.path().join("absent")), ..Connection::default() };
    assert!(words(absent).starts_with("cannot read the kubeconfig ~/absent: "));
    assert_eq!(mock.connections(), 0);
}

#[test]
fn impersonation_flags_override_the_kubeconfig() {
    let mock = Mock::healthy();
    let connection = Connection {
        as_user: Some("alice".into()),
        as_groups: vec!["ops".into(), "dev".into()],
        as_uid: Some("7".into()),
        ..mock.connection(mock.cluster(), json!({"as": "bob", "as-groups": ["sales"]}))
    };
    connect(&connection).unwrap();
    assert_eq!(
        mock.headers("impersonate"),
        ["impersonate-user: alice", "impersonate-uid: 7", "impersonate-group: ops", "impersonate-group: dev"]
    );
}

#[test]
fn proxy_url_applies_even_to_loopback() {
    let (server, proxy) = (Mock::healthy(), Mock::tunnel());
    let mut cluster = server.cluster();
    cluster["proxy-url"] = format!("http://{}", proxy.address).into();
    connect(&server.connection(cluster, json!({}))).unwrap();
    assert!(proxy.asked(&server.address.to_string()).len() >= server.connections());
}

#[test]
fn proxy_variables_skip_loopback_and_what_no_proxy_names() {
    let environment =
        variables(&[("https_proxy", "proxy.invalid:3128"), ("NO_PROXY", ".corp.invalid,192.0.2.0/24")]);
    let proxy =
        |server| config_for(json!({"server": server}), &environment).proxy_url.map(|url| url.to_string());
    assert_eq!(proxy("https://api.invalid").as_deref(), Some("http://proxy.invalid:3128/"));
    for direct in [
        "https://localhost:1",
        "https://[::1]",
        "https://a.corp.invalid",
        "https://192.0.2.7",
        "http://api.invalid",
    ] {
        assert_eq!(proxy(direct), None, "{direct}");
    }
}

#[test]
fn only_replies_that_cross_a_network_are_compressed() {
    let is_compressed = |cluster| !config_for(cluster, &Environment::default()).disable_compression;
    assert!(is_compressed(json!({"server": "https://api.invalid"})));
    assert!(!is_compressed(json!({"server": "https://127.0.0.1"})));
    assert!(is_compressed(json!({"server": "https://127.0.0.1", "disable-compression": false})));
}

#[test]
fn credentials_never_cross_a_network_in_the_clear() {
    let has_token =
        |server| config_for(json!({"server": server}), &Environment::default()).auth_info.token.is_some();
    assert_eq!(
        ["https://api.invalid", "http://localhost", "http://api.invalid"].map(has_token),
        [true, true, false]
    );
}

/// Answers 401 the first `times` that it is asked for each read or watch of ConfigMaps.
fn refusing(times: usize) -> Mock {
    Mock::scripted(move |target, before| match target.contains("configmaps") {
        true if before < times => reply(401, ""),
        _ => reply(200, "").filter(|_| target.contains("watch=true")),
    })
}

#[test]
fn after_a_401_a_token_file_is_read_again_and_if_it_is_gone_the_last_token_stays() {
    for (is_replaced, sent) in [(true, "authorization: Bearer new"), (false, "authorization: Bearer old")] {
        let mock = refusing(1);
        let file = mock.write("token", "old");
        let live = connect(&mock.connection(mock.cluster(), json!({"tokenFile": "token"}))).unwrap();
        if is_replaced { std::fs::write(file, "new") } else { std::fs::remove_file(file) }.unwrap();
        assert_eq!(get(&live, "x"), "present");
        assert_eq!(mock.headers("authorization"), [sent]);
    }
}

#[test]
fn a_fixed_token_is_not_sent_again_after_a_401() {
    let mock = refusing(1);
    let live = connect(&mock.connection(mock.cluster(), json!({"token": "t"}))).unwrap();
    assert!(get(&live, "x").starts_with("Unauthenticated"));
}

#[test]
fn an_empty_username_does_not_displace_a_token() {
    let mock = Mock::healthy();
    connect(&mock.connection(mock.cluster(), json!({"username": "", "password": "", "token": "t"}))).unwrap();
    assert_eq!(mock.headers("authorization"), ["authorization: Bearer t"]);
}

#[cfg(unix)]
mod plugins {
    use std::fs;
    use std::time::Duration;

    use secrecy::ExposeSecret;
    use serde_json::Value;
    use tenure_core::Reason;

    use super::*;
    use crate::fake::{gathered, resource};
    use crate::live::credentials::CredentialProvider;
    use crate::live::tests::reads::can_watch;

    /// A plugin that logs what it is told, and prints `status` with RUN replaced by the number of its run.
    fn plugin(mock: &Mock, status: Value) -> Value {
        let script = r#"echo "$KUBERNETES_EXEC_INFO" >>"$LOG"; echo "$0" | sed "s/RUN/$(grep -c . "$LOG")/""#;
        json!({"exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": "sh",
            "args": ["-c", script, json!({"status": status}).to_string()],
            "env": [{"name": "LOG", "value": mock.folder.path().join("runs")}],
            "provideClusterInfo": true,
        }})
    }

    fn runs(mock: &Mock) -> Vec<Value> {
        let log = fs::read_to_string(mock.folder.path().join("runs")).unwrap();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn read_some(live: &Live) {
        let wanted = ["a", "b", "c"].map(|name| ("shop".to_owned(), name.to_owned()));
        assert_eq!(gathered(live, &resource("v1", "ConfigMap"), &wanted), "3 Present");
    }

    #[test]
    fn a_plugin_runs_once_and_is_told_not_to_prompt() {
        let mock = Mock::healthy();
        let user =
            plugin(&mock, json!({"token": "token-RUN", "expirationTimestamp": "2999-01-01T00:00:00Z"}));
        read_some(&connect(&mock.connection(mock.cluster(), user)).unwrap());
        assert_eq!(mock.headers("authorization"), ["authorization: Bearer token-1"]);
        let [run] = runs(&mock).try_into().unwrap();
        assert_eq!(run["spec"]["interactive"], false);
        assert_eq!(run["spec"]["cluster"]["server"], mock.cluster()["server"]);
    }

    #[test]
    fn a_plugin_runs_again_when_its_credential_has_expired() {
        let mock = Mock::healthy();
        // The first has expired already, and later ones will not.
        let user = plugin(&mock, json!({"token": "t", "expirationTimestamp": "RUN999-01-01T00:00:00Z"}));
        let live = connect(&mock.connection(mock.cluster(), user)).unwrap();
        live.transport.sign_in.lock().min_interval = Duration::ZERO;
        read_some(&live);
        assert_eq!(runs(&mock).len(), 2);
    }

    #[test]
    fn after_a_401_a_plugin_runs_again_and_the_read_or_watch_goes_through() {
        let can_read: fn(&Live) -> bool = |live| get(live, "x") == "present";
        for succeeds in [can_read, can_watch] {
            let mock = refusing(1);
            let user = plugin(&mock, json!({"token": "token-RUN"}));
            assert!(succeeds(&connect(&mock.connection(mock.cluster(), user)).unwrap()));
            assert_eq!(mock.headers("authorization"), ["authorization: Bearer token-2"]);
        }
    }

    #[test]
    fn requests_that_are_refused_together_share_one_run_of_the_plugin() {
        let (names, all_sent) = (["a", "b", "c"], std::sync::Barrier::new(3));
        let mock = Mock::scripted(move |target, before| {
            let is_read = target.contains("configmaps");
            if is_read && before == 0 {
                all_sent.wait();
            }
            reply(401, "").filter(|_| is_read)
        });
        let live = connect(&mock.connection(mock.cluster(), plugin(&mock, json!({"token": "t"})))).unwrap();
        assert!(crate::at_once(&names, |name| get(&live, name)).iter().all(|got| got.starts_with("Unauth")));
        assert_eq!((runs(&mock).len(), mock.asked("configmaps").len()), (2, 6));
    }

    #[test]
    fn a_plugins_certificate_takes_the_plugins_place() {
        let mock = Mock::healthy();
        let user = plugin(&mock, json!({"clientCertificateData": "certificate", "clientKeyData": "key"}));
        let target = Target::load(&Environment::default(), &mock.connection(mock.cluster(), user)).unwrap();
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let user = CredentialProvider::new(&target, true).resolve(runtime.handle()).unwrap().user;
        assert_eq!(user.client_certificate_data.unwrap(), "Y2VydGlmaWNhdGU=");
        assert_eq!(user.client_key_data.unwrap().expose_secret(), "a2V5");
        assert!(user.exec.is_none());
    }

    #[test]
    fn a_failing_plugin_is_named_but_not_quoted() {
        let mock = Mock::healthy();
        let shell = |script| json!({"command": "sh", "args": ["-c", script]});
        for (exec, reason, ending) in [
            (
                shell("echo hunter2; exit 3"),
                Some(Reason::Unauthenticated),
                "plugin sh failed (exit status: 3)",
            ),
            (shell("echo hunter2"), Some(Reason::Unauthenticated), "plugin sh printed no credential"),
            // It never ends by itself, even when its output is closed.
            (
                shell("trap '' PIPE; while :; do printf 'hunter2%9999s' '' 2>&-; done"),
                Some(Reason::Unauthenticated),
                "plugin sh was stopped: it printed more than 1 MiB",
            ),
            (
                json!({"command": "sh", "interactiveMode": "Always"}),
                None,
                "sh needs a terminal on standard input",
            ),
            (
                json!({"command": "./login", "installHint": "Ask\n ops."}),
                None,
                "~/./login is not installed: Ask ops.",
            ),
        ] {
            let result = connect(&mock.connection(mock.cluster(), json!({"exec": exec})));
            assert_eq!(result.as_ref().err().unwrap().reason(), reason);
            let words = mock.words(result);
            assert!(words.ends_with(ending) && !words.contains("hunter2"), "{words}");
        }
    }
}

//! `serve --notify`, against a receiver on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::Value;
use tenure_lab::{Grant, Lab, Served, Session, eventually};

use super::{apply_settings, edit, served_after};
use crate::cli::Tenure;
use crate::findings::{items, label, words};

struct Receiver(TcpListener);

struct Post {
    headers: HashMap<String, String>,
    text: String,
    body: Value,
}

impl Receiver {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn url(&self) -> String {
        format!("http://{}/hooks/t0ken", self.0.local_addr().unwrap())
    }

    fn answer(&self, status: u16) -> Post {
        let mut stream = BufReader::new(eventually("a post", || self.0.accept().ok()).0);
        stream.get_ref().set_nonblocking(false).unwrap();
        let head = stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let headers = HashMap::from_iter(head.filter_map(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        }));
        let mut body = vec![0; headers["content-length"].parse().unwrap()];
        stream.read_exact(&mut body).unwrap();
        write!(stream.get_mut(), "HTTP/1.1 {status} X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            .unwrap();
        Post { headers, body: serde_json::from_slice(&body).unwrap(), text: String::from_utf8(body).unwrap() }
    }
}

impl Post {
    fn findings(&self) -> Vec<String> {
        items(&self.body["data"]["findings"])
            .map(|it| format!("{} {}", label(it), words(it, &["path", "event"])))
            .collect()
    }
}

fn notifying(user: &Session, flags: &str) -> Served {
    user.served(&format!("-n {} --store history.db --notify-after 1s {flags}", user.namespace))
}

#[test]
fn a_burst_is_one_message_that_outlives_a_restart_and_its_command_closes_the_finding() {
    let (admin, receiver) = (Lab::shared_bare().namespace("notify"), Receiver::new());
    for name in ["one", "two"] {
        apply_settings(&admin, name);
        edit(&admin, name, "2");
    }
    let flags = format!("--notify {}", receiver.url());
    let served = notifying(&admin, &flags);
    let refused = receiver.answer(503);
    assert_eq!(refused.findings(), ["ConfigMap/one data.a opened", "ConfigMap/two data.a opened"]);
    let log = eventually("the warning", || Some(served.log()).filter(|log| log.contains("it answered 503")));
    assert!(!log.contains("t0ken"), "{log}");
    drop(served);
    while receiver.0.accept().is_ok() {}

    let _served = notifying(&admin, &flags);
    let taken = receiver.answer(200);
    assert_eq!((&taken.headers["webhook-id"], &taken.body), (&refused.headers["webhook-id"], &refused.body));
    let finding = &taken.body["data"]["findings"][0];
    assert_eq!(finding["by"][0]["manager"], "kubectl-patch");
    admin
        .tenure(&format!("{} --yes", finding["command"].as_str().unwrap().strip_prefix("tenure ").unwrap()))
        .exits(0);
    assert_eq!(receiver.answer(200).findings(), ["ConfigMap/one data.a closed"]);
}

#[test]
fn the_url_and_the_secret_come_from_the_environment_and_openssl_agrees_with_the_signature() {
    let (admin, receiver) = (Lab::shared_bare().namespace("notify"), Receiver::new());
    apply_settings(&admin, "settings");
    edit(&admin, "settings", "2");
    let prelude =
        format!("export HOOK={} TENURE_WEBHOOK_SECRET=whsec_$(printf a-key | base64)", receiver.url());
    let _served = served_after(&admin, &prelude, "--store history.db --notify-after 1s --notify env:HOOK");
    let Post { headers, text, .. } = receiver.answer(200);
    admin.write("signed", format!("{}.{}.{text}", headers["webhook-id"], headers["webhook-timestamp"]));
    let digest = admin.bash("openssl dgst -sha256 -hmac a-key -binary signed | base64");
    assert_eq!(headers["webhook-signature"], format!("v1,{}", digest.trim()));
}

#[test]
fn a_finding_that_can_no_longer_be_seen_stays_open() {
    let (admin, receiver) = (Lab::shared_bare().namespace("notify"), Receiver::new());
    apply_settings(&admin, "settings");
    edit(&admin, "settings", "2");
    let flags = format!("--notify {}", receiver.url());
    let served = notifying(&admin, &flags);
    assert_eq!(receiver.answer(200).findings(), ["ConfigMap/settings data.a opened"]);
    eventually("the delivery", || served.log().contains("delivered a notification").then_some(()));
    drop(served);

    admin.apply(
        "account.yaml",
        "{apiVersion: v1, kind: ServiceAccount, metadata: {name: web, labels: {a: b}}}",
    );
    admin.kubectl("label --overwrite serviceaccount web a=c");
    let narrow = admin
        .user_with(&[Grant::new(&["get", "list", "watch"], &["serviceaccounts"]).within(&admin.namespace)]);
    let store = admin.folder().join("history.db");
    let _served = narrow.served(&format!(
        "-n {} --store {} --notify-after 1s {flags}",
        admin.namespace,
        store.display()
    ));
    assert_eq!(receiver.answer(200).findings(), ["ServiceAccount/web metadata.labels.a opened"]);
}

#[test]
fn a_finding_stays_open_when_its_declared_values_go_or_the_server_looks_elsewhere() {
    let (admin, receiver) = (Lab::shared_bare().namespace("notify"), Receiver::new());
    admin.apply("one.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one}, data: {a: x, b: x}}");
    admin.kubectl("patch configmap one -p 'data: {a: null}'");
    let flags = format!("--notify {}", receiver.url());
    let served = notifying(&admin, &flags);
    assert_eq!(receiver.answer(200).findings(), ["ConfigMap/one data.a opened"]);
    admin.kubectl("annotate configmap one kubectl.kubernetes.io/last-applied-configuration-");
    apply_settings(&admin, "two");
    edit(&admin, "two", "2");
    assert_eq!(receiver.answer(200).findings(), ["ConfigMap/two data.a opened"]);
    eventually("the delivery", || {
        (served.log().matches("delivered a notification").count() == 2).then_some(())
    });
    drop(served);

    let other = Lab::shared_bare().namespace("notify");
    apply_settings(&other, "three");
    edit(&other, "three", "2");
    let _served =
        admin.served(&format!("-n {} --store history.db --notify-after 1s {flags}", other.namespace));
    assert_eq!(receiver.answer(200).findings(), ["ConfigMap/three data.a opened"]);
}

#[test]
fn a_route_takes_its_namespaces_and_cluster_text_is_inert_in_slack() {
    let (admin, [own, other]) = (Lab::shared_bare().namespace("notify"), [Receiver::new(), Receiver::new()]);
    let route = |name, namespaces, to: &Receiver| {
        format!(
            "[[notify]]\nname = '{name}'\nnamespaces = ['{namespaces}']\nurl = '{}'\nformat = 'slack'\n",
            to.url()
        )
    };
    admin.write("tenure.toml", route("other", "shop", &other) + &route("own", "notify-*", &own));
    apply_settings(&admin, "settings");
    admin.kubectl("patch configmap settings --field-manager='<!channel> @here https://example.invalid' -p 'data: {a: b}'");
    let _served = notifying(&admin, "");
    let body = own.answer(200).body.to_string();
    assert!(body.contains("data.a has drifted, written by &lt;!channel&gt;"), "{body}");
    assert!(!["<!", "@here", "://"].iter().any(|active| body.contains(active)), "{body}");
    assert!(other.0.accept().is_err());
}

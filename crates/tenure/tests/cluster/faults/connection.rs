//! Faults of the one HTTP/2 connection that all requests share, which the proxy does not speak.

use std::fs;

use serde_json::{Value, json};
use tenure_lab::{Grant, Lab, Network, Session};

use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, config_map};

/// Discovery and a schema fit through it, and the list of [`large_objects`] does not.
const BREAKING: Network =
    Network { round_trip: std::time::Duration::ZERO, breaks_after: Some(5 << 20), falls_silent: false };

fn large_objects() -> Session<'static> {
    let admin = Lab::shared().namespace("connection");
    for number in 0..8 {
        let object = config_map(&format!("large-{number}"));
        admin.write(&format!("large/{number}.json"), object.to_string());
        let path = format!("{}?fieldManager=a-controller", admin.path(&object));
        admin.api().apply(&path, &object.with(json!({"data": {"text": "x".repeat(900_000)}}))).unwrap();
    }
    admin.user_with(&[Grant::read(&["*"])])
}

#[test]
fn a_connection_that_closes_or_falls_silent_within_a_body_is_a_gap() {
    let user = large_objects();
    for (falls_silent, flags) in [(false, ""), (true, "--request-timeout 10s")] {
        user.connect_through(Network { falls_silent, ..BREAKING });
        let verdicts = user.tenure(&format!("diff -f large -o json {flags}")).exits(3).verdicts();
        assert!(verdicts.iter().all(|line| line.ends_with("unobserved unreachable")), "{verdicts:?}");
    }
}

#[test]
fn compression_and_another_server_name_are_honoured() {
    let user = large_objects();
    user.connect_through(BREAKING);
    let diff = |settings: Value| {
        let mut config: Value = serde_json::from_slice(&fs::read(user.kubeconfig()).unwrap()).unwrap();
        json_patch::merge(&mut config["clusters"][0]["cluster"], &settings);
        fs::write(user.kubeconfig(), config.to_string()).unwrap();
        user.tenure("diff -f large")
    };
    diff(json!({"disable-compression": false, "tls-server-name": "kubernetes"})).exits(0);
    assert!(diff(json!({"tls-server-name": "other"})).exits(2).stderr.contains("certificate"));
}

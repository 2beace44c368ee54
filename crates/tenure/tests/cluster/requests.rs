//! What Tenure asks of the server, by the server's own log.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tenure_lab::{Grant, Lab, Session};

use crate::cli::Tenure;

const KINDS: [(&str, &str); 2] = [("ConfigMap", "configmaps"), ("ServiceAccount", "serviceaccounts")];

/// Creates `count` objects of each kind, and declares them in `app.json`.
fn app(count: usize) -> Session<'static> {
    let admin = Lab::shared().namespace("requests");
    let api = admin.api();
    let mut items: Vec<Value> = Vec::new();
    for (kind, plural) in KINDS {
        for number in 0..count {
            let object =
                json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": format!("app-{number}")}});
            api.create(&format!("/api/v1/namespaces/{}/{plural}", admin.namespace), &object).unwrap();
            items.push(object);
        }
    }
    admin.write("app.json", json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    admin
}

#[test]
fn even_a_user_who_may_write_only_gets_and_lists() {
    let user = app(40).user_with(&[Grant::new(&["*"], &["*"])]);
    user.tenure("diff -f app.json").exits(0);
    user.tenure("snapshot --out app.snapshot").exits(0);
    let verbs: BTreeSet<_> = user.requests().into_iter().map(|request| request.verb).collect();
    assert_eq!(Vec::from_iter(verbs), ["get", "list"]);
}

#[test]
fn requests_grow_with_kinds_and_not_with_objects() {
    let [few, many] = [40, 400].map(|count| {
        let user = app(count).user_with(&[Grant::read(&["*"])]);
        assert_eq!(user.tenure("diff -f app.json -o json").exits(0).objects().len(), count * KINDS.len());
        user.requests()
    });
    assert_eq!(few.len(), many.len(), "{few:#?} {many:#?}");
    for (_, plural) in KINDS {
        assert_eq!(many.iter().filter(|request| request.uri.contains(plural)).count(), 1, "{many:#?}");
    }
}

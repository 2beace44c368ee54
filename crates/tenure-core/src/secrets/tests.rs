use serde_json::json;

use super::*;

fn withheld(kind: &str, object: Value) -> Option<Value> {
    let kept = withhold(&GroupKind::new("", kind), &to_raw_value(&object).unwrap()).unwrap();
    kept.map(|kept| serde_json::from_str(kept.get()).unwrap())
}

#[test]
fn a_secret_keeps_its_keys_and_loses_every_copy_of_its_values() {
    let applied = json!({"kind": "Secret", "stringData": {"pin": "hunter2"}}).to_string();
    let annotations = json!({
        LAST_APPLIED: applied, "note": "it is hunter2", "packed": "H4sI".repeat(40), "team": "core",
    });
    let secret = json!({"metadata": {"annotations": annotations}, "data": {"pin": "aHVudGVyMg=="}});
    let applied = json!({"kind": "Secret", "stringData": {"pin": WITHHELD}}).to_string();
    let annotations = json!({LAST_APPLIED: applied, "note": WITHHELD, "packed": WITHHELD, "team": "core"});
    assert_eq!(
        withheld("Secret", secret),
        Some(json!({"metadata": {"annotations": annotations}, "data": {"pin": WITHHELD}}))
    );
}

#[test]
fn a_secrets_annotation_is_cleaned_on_any_kind_that_it_was_copied_to() {
    let applied = json!({"kind": "Secret", "data": {"pin": "aHVudGVyMg=="}}).to_string();
    let kept = withheld("Service", json!({"metadata": {"annotations": {LAST_APPLIED: applied}}})).unwrap();
    assert!(!kept.to_string().contains("aHVudGVyMg"), "{kept}");
}

#[test]
fn a_secret_inside_another_object_is_blanked_and_a_reference_to_one_is_not() {
    let holder = |pin| json!({"spec": {"manifests": [{"kind": "Secret", "stringData": {"pin": pin}}]}});
    let as_text = |data| json!({"spec": {"kind": "Secret", "stringData": data}});
    assert_eq!(withheld("Work", as_text("pin: hunter2")), Some(as_text(WITHHELD)));
    assert_eq!(withheld("Work", holder("hunter2")), Some(holder(WITHHELD)));
    assert_eq!(withheld("Work", json!({"spec": {"from": {"kind": "Secret", "name": "db"}}})), None);
}

#[test]
fn copies_inside_copies_do_not_grow_without_end() {
    let nested = (0..40).fold(String::from("hunter2"), |inner, _| {
        let escaped = inner.replace('\\', r"\u005c").replace('"', r"\u0022");
        format!(
            r#"{{"kind":"Secret","data":{{}},"metadata":{{"annotations":{{"{LAST_APPLIED}":"{escaped}"}}}}}}"#
        )
    });
    let kept = withheld("Service", json!({"note": nested})).unwrap().to_string();
    assert!(kept.len() < 2000 && !kept.contains("hunter2"), "{kept}");
}

#[test]
fn only_a_config_map_that_helm_stores_a_release_in_is_confidential() {
    let record = json!({"metadata": {"labels": {"owner": "helm"}}, "data": {"release": "H4sI"}});
    assert_eq!(withheld("ConfigMap", record).unwrap()["data"]["release"], WITHHELD);
    assert_eq!(withheld("ConfigMap", json!({"data": {"tool": "helm"}})), None);
}

const AS_YAML: &str = "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData:\n  pin: hunter2\n";

#[test]
fn text_that_holds_a_secret_is_withheld_however_it_is_written() {
    let json = json!({"kind": "Secret", "stringData": {"pin": "hunter2"}});
    let forms = [
        AS_YAML.to_owned(),
        AS_YAML.replace('\n', "\r\n"),
        AS_YAML.replace("kind: Secret", "kind: !!str Secret"),
        AS_YAML.replace("name: db", "name: {{ .Release.Name }}-db"),
        AS_YAML.lines().map(|line| format!("# {line}\n")).collect(),
        format!("kind: ConfigMap\n---\n{AS_YAML}"),
        format!("{AS_YAML}kind: ConfigMap\n"),
        format!("#!/bin/sh\nkubectl apply -f - <<EOF\n{AS_YAML}EOF\n"),
        format!("echo '{json}' | kubectl apply -f -"),
        format!(" \n{json}"),
        format!("[{json}]"),
        json!({"kind": "SecretList", "items": [{"data": {"pin": "hunter2"}}]}).to_string(),
        json!({"values": AS_YAML}).to_string(),
        BASE64_STANDARD.encode(AS_YAML),
        format!("echo {} | base64 -d | kubectl apply -f -", BASE64_STANDARD.encode(AS_YAML)),
        format!("MANIFEST={}\nexport MANIFEST", BASE64_STANDARD.encode(AS_YAML)),
        "- {op: add, path: /stringData/pin, value: hunter2}".to_owned(),
        "kind = 'Secret'\n[stringData]\npin = 'hunter2'".to_owned(),
        "kind: !!str Secret\nstringData:\n  pin: {{ .pin | default hunter2 }}\n  {{ end }}".to_owned(),
        BASE64_STANDARD.encode(format!("#\n{AS_YAML}")),
        BASE64_STANDARD.encode(format!("\n{AS_YAML}")),
    ];
    for form in forms {
        let holder = |text: &str| {
            let applied = json!({"data": {"file": text, "colour": "red"}}).to_string();
            json!({"metadata": {"annotations": {LAST_APPLIED: applied}}, "data": {"file": text, "colour": "red"}})
        };
        assert_eq!(withheld("ConfigMap", holder(&form)), Some(holder(WITHHELD)), "{form}");
    }
}

#[test]
fn text_that_only_refers_to_a_secret_stays() {
    for text in [
        "valuesFrom:\n- kind: Secret\n  name: db\ndata:\n  colour: red\n",
        "refs:\n- kind: Secret\n{{ end }}\n---\nkind: ConfigMap\ndata: {}\n",
        "Reads the data of a Secret: any kind will do.",
        "kind: SecretStore\ndata: {{ .Values.data }}\n",
    ] {
        assert_eq!(withheld("ConfigMap", json!({"data": {"file": text}})), None, "{text}");
    }
}

#[test]
fn an_annotation_that_repeats_an_earlier_value_is_withheld() {
    let applied = json!({"stringData": {"pin": "hunter2"}}).to_string();
    let metadata = json!({"annotations": {LAST_APPLIED: applied, "was": "hunter2"}});
    let secret = json!({"kind": "Secret", "metadata": metadata, "data": {"pin": "bmV3"}});
    for (kind, object) in [("Secret", secret.clone()), ("Work", json!({"spec": {"manifests": [secret]}}))] {
        let kept = withheld(kind, object).unwrap().to_string();
        assert!(!kept.contains("hunter2"), "{kept}");
    }
}

#[test]
fn a_message_loses_a_value_that_it_quotes_in_part_or_respelled() {
    let mut values = SecretValues::default();
    values.add_object("Secret", json!({"stringData": {"a": "Sword\"fish-42", "b": "7", "c": "pin9"}}));
    let scrubbed =
        values.scrub(r#"rule 17: "Sword\"fish-42", SWORD"F, U3dvcmQiZmlzaC00Mg==, 7 and xpin9x are weak"#);
    assert_eq!(scrubbed.as_deref(), Some(r#"rule 17: "…", …, …, … and x…x are weak"#));

    values.add_object("ConfigMap", json!({"data": {"file": AS_YAML}}));
    assert_eq!(values.scrub("hunter2 is weak").as_deref(), Some("… is weak"));
}

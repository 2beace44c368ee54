//! What cannot be rendered is a gap for one manager, and nothing leaks from a Secret or from outside the checkout.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use tenure_lab::Grant;

use super::helm_releases::{ALL_VALUES, helm_release, write_chart};
use super::staging::*;
use crate::cli::Tenure;

const DIFF: &str = "diff --repo repo -o json";

#[test]
fn each_manager_that_cannot_be_rendered_is_a_gap_of_its_own_and_the_checkout_is_untouched() {
    let admin = checkout();
    admin.write("outside.yaml", config_map("outside").to_string());
    admin.create(&git_repository("other", "https://bot:hunter2@git.example.invalid/other"));
    let foreign =
        kustomization(&admin, "foreign", json!({"sourceRef": {"kind": "GitRepository", "name": "other"}}));
    admin.write("repo/good/all.yaml", stream(&[config_map("conf"), foreign]));
    reconcile(&admin, &kustomization(&admin, "good", json!({})));
    let mut expected = vec![("foreign", "it needs another repository, git.example.invalid/other")];
    for (name, file, cause) in [
        (
            "up",
            "resources: [../../outside.yaml]",
            "up/kustomization.yaml names a path outside the repository",
        ),
        ("remote", "resources: ['https://127.0.0.1:1/a.yaml']", "only `--allow remote` fetches"),
        ("exec", "generators: ['{apiVersion: example.com/v1, kind: Exec}']", "only `--allow plugins` runs"),
        ("broken", "resources: [a", "broken/kustomization.yaml:"),
        ("twice", "resources: [../good/all.yaml, ./../good/all.yaml]", "an object is declared twice"),
        ("lacking", "resources: [a.yaml]", "names lacking/a.yaml, which is missing"),
    ] {
        admin.write(&format!("repo/{name}/kustomization.yaml"), file);
        admin.create(&kustomization(&admin, name, json!({})));
        expected.push((name, cause));
    }
    admin.write("repo/jsonnet/main.jsonnet", "{}");
    admin.bash("mkdir repo/link; ln -s ../../outside.yaml repo/link/a.yaml");
    for (name, source, cause) in [
        ("jsonnet", json!({"path": "jsonnet"}), "jsonnet/main.jsonnet is Jsonnet"),
        ("plugin", json!({"path": "good", "plugin": {}}), "with a plugin"),
        ("link", json!({"path": "link"}), "link/a.yaml leads out of the repository"),
        ("nowhere", json!({"path": "nowhere"}), "there is no folder nowhere"),
    ] {
        sync(&admin, name, json!([source]), &[]);
        expected.push((name, cause));
    }

    let listing = || admin.bash("find repo -printf '%p %s %T@\\n' | sort");
    let before = listing();
    let run = admin.reader().tenure(DIFF).exits(3);
    for (name, cause) in &expected {
        assert!(run.cause(name).contains(cause), "{name}: {}", run.cause(name));
    }
    assert_eq!(
        (run.objects().len(), run.rows("gaps", &["reason"]).len()),
        (expected.len() + 1, expected.len())
    );
    assert!(!run.stdout.contains("hunter2"));
    assert_eq!(listing(), before);
}

#[test]
fn a_plugin_runs_only_if_it_is_allowed_and_a_renderer_that_hangs_is_stopped() {
    let admin = checkout();
    let function = json!({"config.kubernetes.io/function": "exec: {path: ./make.sh}"});
    admin.write("repo/apps/make.yaml", json!({"apiVersion": "example.com/v1", "kind": "Make", "metadata": {"name": "make", "annotations": function}}).to_string());
    admin.write("repo/apps/kustomization.yaml", "generators: [make.yaml]");
    admin.write(
        "repo/apps/make.sh",
        format!("#!/bin/sh\ncat >/dev/null; touch ~/ran; echo '{}'\n", config_map("made")),
    );
    sync(&admin, "made", json!([{"path": "apps"}]), &[config_map("made")]);
    admin.tenure(DIFF).exits(3);
    assert!(admin.try_bash("test -e ~/ran").is_err());
    admin.tenure(&format!("{DIFF} --allow plugins")).has_in_sync(&[config_map("made")]);

    admin.write("repo/apps/make.sh", "#!/bin/sh\nexec sleep 5\n");
    let run = admin.tenure(&format!("{DIFF} --allow plugins --render-timeout 1")).exits(3);
    assert!(run.cause("made").starts_with("kustomize did not finish in 1 s"));
}

#[test]
fn a_value_from_a_secret_is_masked_wherever_it_lands() {
    const MARK: &str = "swordfish";
    let admin = checkout();
    admin.kubectl(&format!("create secret generic vars --from-literal=word={MARK} --from-literal=pin=42"));
    let mut conf = config_map("conf");
    conf["data"] = json!({"whole": "${word}", "upper": "${word^^}", "part": "x${word:0:6}", "short": "pin-${pin}", "key-${word}": "a", "plain": "a"});
    let release = helm_release(
        &admin,
        json!({"values": {"a": "${word}"}, "valuesFrom": [{"kind": "Secret", "name": "vars", "valuesKey": "word", "targetPath": "e"}]}),
    );
    admin.write("repo/apps/all.yaml", stream(&[conf, config_map("for-${word}"), release]));
    write_chart(
        &admin,
        "repo/chart",
        "  a: {{ .Values.a | b64enc }}\n  e: {{ .Values.e | upper }}\n  plain: a\n",
    );
    admin.helm(&format!("install shop repo/chart --set a={MARK},e={MARK}"));
    reconcile(
        &admin,
        &kustomization(
            &admin,
            "apps",
            json!({"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}}),
        ),
    );
    admin.tenure(DIFF).exits(0);

    admin.bash(&format!(
        "kubectl patch configmap conf -p 'data: {{whole: b, upper: b, part: null, short: b, key-{MARK}: b, plain: b, copy: {MARK}}}'
         kubectl patch configmap shop -p 'data: {{a: b, e: b, plain: b}}'; kubectl delete configmap for-{MARK}; touch tenure.toml"
    ));
    let run = admin.tenure(DIFF).exits(1);
    let report = run.json();
    let fields = report["objects"].as_array().unwrap().iter().flat_map(|it| it["fields"].as_array().unwrap());
    let shown =
        Vec::from_iter(fields.filter(|it| it["masked"] != true).map(|it| it["path"].as_str().unwrap()));
    assert_eq!(shown, ["data[\"***\"]", "data.plain", "data.plain"]);
    assert!(run.verdicts().contains(&"ConfigMap/for-*** missing".to_owned()), "{run:?}");

    let commands = [
        "diff -o text",
        "diff -o json",
        "diff -o markdown",
        "status -o json",
        "status",
        "accept --reason known",
    ];
    let mut outputs = Vec::from_iter(
        commands.map(|it| admin.tenure(&format!("{it} --repo repo"))).map(|run| run.stdout + &run.stderr),
    );
    outputs.push(admin.bash("cat tenure-accepted.toml; rm tenure-accepted.toml"));
    outputs.extend(
        ["/api/v1/scan", "/api/v1/overview"].map(|route| admin.served("--repo repo").get(route).text),
    );
    for entry in
        std::fs::read_dir(admin.folder().join(admin.bash("echo -n ~/.cache/tenure/renders"))).unwrap()
    {
        outputs.push(
            String::from_utf8(zstd::decode_all(std::fs::File::open(entry.unwrap().path()).unwrap()).unwrap())
                .unwrap(),
        );
    }
    for output in outputs {
        let leak = ["swordf", "SWORDF", "pin-42", &BASE64_STANDARD.encode(MARK)]
            .into_iter()
            .find(|it| output.contains(it))
            .map(str::to_owned);
        assert_eq!(leak, None, "{output}");
    }

    let kinds = ["configmaps", "kustomizations", "helmreleases", "applications", "gitrepositories"];
    let run =
        admin.user_with(&[Grant::read(&kinds)]).tenure(&format!("{DIFF} -n {}", admin.namespace)).exits(3);
    assert!(run.cause("apps").contains("you may not read secrets"), "{run:?}");
    admin.tenure("snapshot --out plain.snapshot");
    assert!(
        admin
            .tenure(&format!("{DIFF} --from plain.snapshot"))
            .cause("apps")
            .ends_with("the snapshot holds no Secret values")
    );
}

#[test]
fn a_secret_that_only_the_cluster_still_uses_is_masked_too() {
    let admin = checkout();
    admin.kubectl("create secret generic vars --from-literal=word=swordfish");
    let from = json!([{"kind": "Secret", "name": "vars", "valuesKey": "word", "targetPath": "a"}]);
    let elsewhere = json!({"spec": {"sourceRef": {"kind": "HelmRepository", "name": "charts"}}});
    let release = helm_release(&admin, json!({"chart": elsewhere, "valuesFrom": from}));
    let mut conf = config_map("conf");
    conf["data"]["part"] = "${word:0:6}".into();
    admin.write("repo/apps/all.yaml", stream(&[conf, config_map("for-${word}"), release.clone()]));
    let variables = json!({"postBuild": {"substituteFrom": [{"kind": "Secret", "name": "vars"}]}});
    reconcile(&admin, &kustomization(&admin, "apps", variables));
    write_chart(&admin, "chart", ALL_VALUES);
    admin.bash("helm install shop ./chart --set a=swordfish; kubectl patch configmap shop -p 'data: {a: b}'");

    admin.write("repo/apps/all.yaml", stream(&[config_map("conf"), release]));
    let run = admin.tenure(DIFF).exits(1);
    let origins = run.origins().join("\n");
    assert!(origins.contains("conf data.part") && origins.contains("shop data.a"), "{run:?}");
    assert!(!run.stdout.contains("swordf"), "{run:?}");

    admin.tenure("snapshot --out cluster.snapshot").exits(0);
    let recorded = admin.tenure(&format!("{DIFF} --from cluster.snapshot"));
    assert!(recorded.stdout.contains("shop") && !recorded.stdout.contains("\"swordfish"), "{recorded:?}");
}

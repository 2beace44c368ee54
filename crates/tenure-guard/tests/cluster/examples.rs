//! The examples, as programs: their manifests, their flags, their logs and their end.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tenure_lab::{Lab, Options, Session, eventually};

use crate::https::{Https, review};
use crate::stage::{Stage, free_address};

/// `cargo xtask test` builds the examples beside the test programs.
fn example(name: &str) -> PathBuf {
    let program = std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples").join(name);
    assert!(program.exists(), "run `cargo build --examples` first");
    program
}

struct Process(Child);

impl Process {
    fn start(session: &Session, mut command: Command, https: &Https) -> Self {
        command.args(["--tls-cert=tls.crt", "--tls-key=tls.key", "--log-level=debug"]);
        let process =
            Self(command.stderr(File::create(session.folder().join("log")).unwrap()).spawn().unwrap());
        eventually("the program", || https.get("/healthz").ok().filter(|(status, _)| *status == 200));
        process
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn the_operator_works_under_just_the_rights_that_it_prints() {
    let lab = Lab::private(Options::default());
    let stage = Stage { id: "team-spaces".into(), ..Stage::new(&lab, "operator") };
    let (admin, program) = (&stage.admin, example("team-spaces"));
    let flags = format!("--url https://{} --ca-file tls.crt -n $NS", stage.address);
    stage
        .home
        .bash(&format!("'{}' manifests {flags} | kubectl apply --validate=strict -f -", program.display()));
    let account = stage.account();
    let mut command = account.command(&program);
    command.env("ADDR", stage.address.to_string());
    let _process = Process::start(&account, command, &Https::new(stage.address, &stage.identity.certificate));

    admin.kubectl("create cm request");
    admin.kubectl("label cm request tenure.example/team=Shop");
    let spaces = || admin.kubectl("get ns -l tenure.example/team -o name");
    assert!(
        eventually("the namespace", || Some(spaces()).filter(|names| !names.is_empty())).ends_with("-shop\n")
    );
    eventually("the Event", || admin.kubectl("get events").contains("The team's namespace is").then_some(()));
    admin.kubectl("delete cm request");
    assert_eq!(spaces(), "");
    assert_eq!(account.try_bash("kubectl auth can-i get secrets || true").unwrap(), "no\n");

    // Printed for a cluster, its Pods are admitted under the restricted standard.
    admin.bash(&format!(
        "'{}' manifests --image example.invalid/app:1 | kubectl apply --validate=strict -f - >/dev/null",
        program.display()
    ));
    eventually("four Pods", || {
        (admin.kubectl("get pods -n team-spaces -o name").lines().count() == 4).then_some(())
    });
}

#[test]
fn the_policy_serves_its_printed_certificate_logs_no_secret_and_ends_on_sigterm() {
    let (admin, program, address) =
        (Lab::shared().namespace("policy"), example("pod-policy"), free_address());
    let printed = admin.bash(&format!("'{}' manifests --image app:1 --path-token sesame", program.display()));
    let objects: Vec<Value> =
        tenure_yaml::split(&printed).iter().map(|document| document.parse().unwrap().value).collect();
    let of_kind = |kind: &str| objects.iter().find(|object| object["kind"] == kind).unwrap();
    let decoded =
        |text: &Value| String::from_utf8(BASE64_STANDARD.decode(text.as_str().unwrap()).unwrap()).unwrap();
    for file in ["tls.crt", "tls.key"] {
        admin.write(file, decoded(&of_kind("Secret")["data"][file]));
    }
    let webhook = &of_kind("ValidatingWebhookConfiguration")["webhooks"][0];
    let rules = webhook["rules"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rule| format!("{} {}", rule["resources"], rule["operations"]));
    assert_eq!(
        Vec::from_iter(rules),
        [r#"["pods"] ["CREATE","UPDATE"]"#, r#"["pods/ephemeralcontainers"] ["UPDATE"]"#]
    );
    assert!(!printed.contains("Role") && !printed.contains("CustomResourceDefinition"));

    let mut https = Https::new(address, &decoded(&webhook["clientConfig"]["caBundle"]));
    https.host = "pod-policy.pod-policy.svc".into();
    let mut command = admin.command(&program);
    command.env("ADDR", address.to_string()).env("PATH_TOKEN", "sesame").env_remove("KUBECONFIG");
    let mut process = Process::start(&admin, command, &https);
    let path = webhook["clientConfig"]["service"]["path"].as_str().unwrap();
    let pod = json!({"kind": "Pod", "spec": {"containers": [{"name": "app", "image": "app"}]}});
    assert!(https.post(path, review("pods", &pod)).1.contains("container app has a floating tag"));
    assert_eq!(
        https.post(path, review("secrets", &json!({"kind": "Secret", "data": {"k": "hunter2"}}))).0,
        200
    );

    admin.bash(&format!("kill -TERM {}", process.0.id()));
    assert!(process.0.wait().unwrap().success());
    let log = fs::read_to_string(admin.folder().join("log")).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["kind"] == "Pod" && line["allowed"] == false && line["uid"] == "7"),
        "{log}"
    );
    assert!(!log.contains("hunter2") && !log.contains("sesame"), "{log}");
}

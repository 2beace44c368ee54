//! Runs the examples of the README and the manual.

use std::fs;
use std::path::Path;

use serde_json::json;
use tenure_lab::{Lab, Options, Session};

use crate::cli::{Tenure, assert_no_faults};
use crate::ownership::objects::{Manifest, object, workload};
use crate::repo::staging;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const TENURE: &str = env!("CARGO_BIN_EXE_tenure");

const URL: &str = "https://git.example.invalid/fleet";

/// These install Tenure, or need a terminal or a program that a lab lacks.
const NOT_RUN: [&str; 11] = [
    "tenure fix ",
    "cargo ",
    "helm install tenure ",
    "release/",
    "skopeo ",
    "cp ",
    "install ",
    "kubectl krew ",
    "ln ",
    "sha256sum ",
    "tar ",
];

/// The contents of each fenced block in that language.
pub fn blocks<'m>(markdown: &'m str, language: &str) -> Vec<&'m str> {
    let fenced = markdown.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

/// Each with its name. The SDK's pages are its own crate's to test.
fn pages() -> Vec<(String, String)> {
    let manual = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut files = Vec::from_iter(manual.filter(|file| file.extension().is_some_and(|it| it == "md")));
    files.sort();
    files.insert(0, Path::new(ROOT).join("README.md"));
    files
        .iter()
        .map(|file| (file.file_name().unwrap().display().to_string(), fs::read_to_string(file).unwrap()))
        .collect()
}

/// All that the examples speak of: the context `prod`, the namespace `shop`, `web` in `deploy/`, and a checkout.
fn shop(lab: &Lab) -> Session<'_> {
    let admin = lab.admin();
    let mut web = workload("Deployment", "web").with(json!({"spec": {"replicas": 0}}));
    web["spec"]["template"]["spec"]["containers"][0]["resources"] = json!({"limits": {"memory": "64Mi"}});
    let service = object("v1", "Service", "web").with(json!({"spec": {"ports": [{"port": 80}]}}));
    for file in ["deploy/web.yaml", "chart/templates/web.yaml", "overlays/prod/web.yaml"] {
        admin.write(file, [&web, &service].map(tenure_yaml::to_yaml).join("---\n"));
    }
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}");
    admin.write("overlays/prod/kustomization.yaml", "resources: [web.yaml]");
    admin.bash(&format!(
        "mkdir -p bin ~/.config/fish/completions; ln -s {TENURE} bin/tenure; ln -s {TENURE} bin/kubectl-tenure
         kubectl config rename-context lab prod; kubectl config set-context prod --namespace shop
         kubectl create namespace shop; kubectl apply -f deploy; bin/tenure snapshot --out prod.snapshot
         git init --quiet; git remote add origin {URL}"
    ));
    let in_shop = json!({"metadata": {"namespace": "shop"}});
    admin.create(&staging::git_repository("git", URL).with(in_shop.clone()));
    admin.create(
        &staging::kustomization(&admin, "apps", json!({"path": "deploy", "targetNamespace": "shop"}))
            .with(in_shop.clone()),
    );
    let spec = json!({"source": {"repoURL": URL, "path": "chart"}, "destination": {"name": "in-cluster", "namespace": "shop"}});
    admin.create(
        &object("argoproj.io/v1alpha1", "Application", "shop").with(in_shop).with(json!({"spec": spec})),
    );
    admin
}

/// Why a line of a shell failed, if it did. Findings and gaps are no failure.
fn failure(admin: &Session, line: &str) -> Option<String> {
    let command = line.split(" #").next().unwrap().trim();
    if let Some(arguments) = command
        .strip_prefix("tenure ")
        .filter(|words| words.starts_with("serve") || words.ends_with("--serve"))
    {
        admin.serve(TENURE, arguments).get("/api/v1/scan").json();
        return None;
    }
    let mut shell = admin.command("bash");
    let output = shell
        .args(["-c", &format!("set -o pipefail; PATH=$PWD/bin:$PATH; {{ {command}; }} <<<y")])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    let has_failed =
        !matches!(output.status.code(), Some(0 | 1 | 3)) || said.to_lowercase().contains("error");
    let must_succeed = command.starts_with("kubectl ") || command.starts_with("tenure apply");
    let printed = String::from_utf8_lossy(&output.stdout);
    (has_failed || must_succeed && !output.status.success() && !command.contains(" diff "))
        .then(|| format!("{command}: {}: {said}{printed}", output.status))
}

#[test]
fn every_command_of_the_manual_works() {
    let lab = Lab::private_serving(Options::default(), &staging::definitions());
    let (admin, mut faults, mut ran) = (shop(&lab), Vec::new(), 0);
    for (name, page) in pages() {
        let lines = blocks(&page, "sh").into_iter().flat_map(str::lines);
        for line in lines.filter(|line| !NOT_RUN.iter().any(|start| line.starts_with(start))) {
            faults.extend(failure(&admin, line).map(|failure| format!("{name}: {failure}")));
            ran += 1;
        }
        // The README's `init` has made a starter by now.
        admin.write(
            "tenure.toml",
            "[environments.prod]\ncontext = 'prod'\nnamespace = 'shop'\nfiles = ['deploy']",
        );
    }
    assert_no_faults(&faults);
    assert!(ran > 25, "only {ran} commands were found");
}

#[test]
fn every_file_of_the_manual_is_read() {
    let (admin, mut read) = (Lab::shared().namespace("manual"), 0);
    for (name, page) in pages() {
        let settings = blocks(&page, "toml").into_iter().map(|text| {
            (if text.contains("[[accepted]]") { "tenure-accepted.toml" } else { "tenure.toml" }, text, "scan")
        });
        let manifests = blocks(&page, "yaml").into_iter().filter(|text| text.starts_with("apiVersion"));
        for (file, text, command) in
            settings.chain(manifests.map(|text| ("app.yaml", text, "check -f app.yaml")))
        {
            admin.write(file, text);
            let run = admin.tenure(command);
            assert_eq!(run.code, 0, "{name}: {text}{run:?}");
            read += 1;
        }
    }
    assert!(read > 5, "only {read} files were found");
}

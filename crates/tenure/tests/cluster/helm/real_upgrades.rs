//! Holds every `onUpgrade` of a report to what `helm upgrade` then does, for the edits in `edits.yaml` and for the drift
//! cases that fit a chart. Helm goes on after an object that fails, so one release can try many edits.

use std::collections::{BTreeMap, BTreeSet};
use std::env;

use serde::Deserialize;
use serde_json::{Value, json};
use tenure_lab::{Lab, Session, in_parallel};

use super::staging::with_chart;
use crate::case_files::{self, name, read};
use crate::cli::{Tenure, assert_no_faults};
use crate::findings::{items, label, words};

/// Helm 3 applies client-side, and Helm 4 server-side.
const HELMS: [&str; 2] = ["helm3", "helm"];

/// The drift cases that run unless `TENURE_UPGRADES=all` is set.
const USUAL_CASES: [&str; 2] = ["order-init-containers", "scaled-to-zero"];

/// In these an upgrade fails on a value that is no drift, and so has no forecast: one that a controller or admission wrote,
/// or another spelling of the declared one.
const FAIL_WITHOUT_DRIFT: [&str; 7] = [
    "atomic-selector-gains-controller-key",
    "binding-extended-by-unknown-name",
    "crd-item-gains-empty-struct",
    "duration-in-plain-string",
    "empty-ca-bundle-injected",
    "operator-rewrites-only-list",
    "pod-admission-classes",
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    of: String,
    declared: Value,
    edit: Value,
    /// For each of [`HELMS`], the distinct forecasts of the object's fields, sorted.
    upgrade: [String; 2],
}

impl Edit {
    /// Puts a part in its place in the object.
    fn whole(&self, part: &Value) -> Value {
        let pod = |spec| json!({"spec": {"template": {"spec": spec}}});
        match self.of.as_str() {
            "container" => pod(json!({"containers": [merged(json!({"name": "app", "image": "a"}), part)]})),
            "pod" => pod(part.clone()),
            _ => part.clone(),
        }
    }

    fn manifest(&self, name: &str, namespace: &str) -> Value {
        let of = |api: &str, kind: &str| json!({"apiVersion": api, "kind": kind, "metadata": {"name": name}});
        let base = match self.of.as_str() {
            "container" | "pod" | "Deployment" => merged(
                of("apps/v1", "Deployment"),
                &json!({"spec": {"replicas": 0, "selector": {"matchLabels": {"app": name}}, "template": {
                    "metadata": {"labels": {"app": name}},
                    "spec": {"containers": [{"name": "app", "image": "a"}]},
                }}}),
            ),
            "CustomResourceDefinition" => {
                let group = format!("{namespace}.example.com");
                let schema = json!({"openAPIV3Schema": {"type": "object"}});
                merged(
                    of("apiextensions.k8s.io/v1", &self.of),
                    &json!({"metadata": {"name": format!("things.{group}")}, "spec": {
                        "group": group, "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"},
                        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
                    }}),
                )
            }
            // It is cluster-scoped.
            "Beacon" => merged(
                of("example.com/v1", "Beacon"),
                &json!({"metadata": {"name": format!("{name}-{namespace}")}}),
            ),
            "PodDisruptionBudget" => of("policy/v1", &self.of),
            "HorizontalPodAutoscaler" => of("autoscaling/v2", &self.of),
            "Ingress" => of("networking.k8s.io/v1", &self.of),
            kind => of("v1", kind),
        };
        merged(base, &self.whole(&self.declared))
    }
}

/// Unlike a merge patch, this keeps nulls.
fn merged(mut base: Value, over: &Value) -> Value {
    let Some(fields) = over.as_object().filter(|_| base.is_object()) else { return over.clone() };
    for (key, value) in fields {
        base[key] = merged(base[key].take(), value);
    }
    base
}

/// A release of a chart whose one template is these manifests.
struct Release<'r> {
    admin: &'r Session<'static>,
    helm: &'r str,
}

impl<'r> Release<'r> {
    fn install(admin: &'r Session<'static>, helm: &'r str, manifests: &str) -> Result<Self, String> {
        admin.write("plain/Chart.yaml", "{apiVersion: v2, name: plain, version: 1.0.0}");
        admin.write("plain/manifests.yaml", manifests);
        admin.write("plain/templates/all.yaml", "{{ .Files.Get \"manifests.yaml\" }}");
        let release = Self { admin, helm };
        release.run("install").map(|_| release)
    }

    fn run(&self, command: &str) -> Result<String, String> {
        self.admin.try_bash(&format!("{} {command} app ./plain --disable-openapi-validation", self.helm))
    }

    fn objects(&self) -> Vec<Value> {
        let report =
            self.admin.tenure(&format!("diff --release {}/app -o json", self.admin.namespace)).json();
        items(&report["objects"]).cloned().collect()
    }

    /// Upgrades. Returns the objects as they were reported before, and each forecast that was wrong.
    fn upgrade(&self) -> (Vec<Value>, Vec<String>) {
        let before = self.objects();
        let error = self.run("upgrade").err().unwrap_or_default();
        // Helm 4 logs the error before it prints it.
        let error = error.rsplit("UPGRADE FAILED").next().unwrap_or_default();
        let after = self.objects();
        let mut faults = Vec::new();
        for (object, now) in before.iter().zip(&after) {
            let [kind, name] = ["kind", "name"].map(|key| words(object, &[key]));
            let failure = error.split(" && ").find(|part| {
                part.contains(&format!("\"{name}\" with kind {kind}:"))
                    || (part.contains(&format!("/{name} ")) && part.contains(&format!("Kind={kind}:")))
            });
            let title = format!("{} {}", self.helm, label(object));
            if failure.is_some() != forecasts(object).contains("conflict") {
                faults.push(format!(
                    "{title}: forecast {:?}, but the failure is {failure:?}",
                    forecasts(object)
                ));
            } else if failure.is_none() {
                for field in items(&object["fields"]).filter(|field| field["onUpgrade"].is_string()) {
                    let is_same = |it: &Value| it["path"] == field["path"] && it["live"] == field["live"];
                    let real = if items(&now["fields"]).any(is_same) { "keep" } else { "revert" };
                    if field["onUpgrade"] != real {
                        faults.push(format!(
                            "{title} {}, should be {real}",
                            words(field, &["path", "onUpgrade"])
                        ));
                    }
                }
            }
        }
        (before, faults)
    }
}

fn forecasts(object: &Value) -> BTreeSet<&str> {
    items(&object["fields"]).filter_map(|field| field["onUpgrade"].as_str()).collect()
}

#[test]
fn edits_of_keys_choices_and_empty_values_are_forecast_rightly() {
    let edits: BTreeMap<String, Edit> = serde_yaml_ng::from_str(include_str!("edits.yaml")).unwrap();
    let faults = in_parallel(&[0, 1], |&way| {
        let admin = with_chart();
        let manifests =
            Vec::from_iter(edits.iter().map(|(name, edit)| edit.manifest(name, &admin.namespace)));
        let stream: String = manifests.iter().map(|manifest| format!("---\n{manifest}\n")).collect();
        let release = Release::install(&admin, HELMS[way], &stream).unwrap();
        for (edit, manifest) in edits.values().zip(&manifests) {
            let path = format!("{}?fieldManager=kubectl-edit", admin.path(manifest));
            admin.api().merge_patch(&path, &edit.whole(&edit.edit)).unwrap();
        }
        let (objects, mut faults) = release.upgrade();
        for ((name, edit), manifest) in edits.iter().zip(&manifests) {
            let object = objects.iter().find(|it| it["name"] == manifest["metadata"]["name"]).unwrap();
            let forecast = Vec::from_iter(forecasts(object)).join(" ");
            if forecast != edit.upgrade[way] {
                faults.push(format!(
                    "{} {name}: forecast {forecast}, expected {}",
                    HELMS[way], edit.upgrade[way]
                ));
            }
        }
        faults
    });
    assert_no_faults(&faults.concat());
}

/// The parts of a drift case that matter here.
#[derive(Deserialize)]
struct Case {
    #[serde(default)]
    setup: String,
    #[serde(default)]
    apply: Vec<String>,
    applied: Option<String>,
    #[serde(default)]
    then: String,
    declared: String,
    expect: BTreeMap<String, Value>,
}

impl Case {
    /// Whether the story is that the declaration was applied, and then drifted.
    fn fits_a_chart(&self) -> bool {
        let has_drift = self.expect.values().any(|object| object["verdict"] == "drifted");
        has_drift && self.applied.is_none() && !self.then.is_empty() && self.apply != ["none"]
    }
}

#[test]
fn drift_cases_are_forecast_rightly() {
    let wants_all = env::var("TENURE_UPGRADES").is_ok_and(|wanted| wanted == "all");
    let mut files = case_files::chosen("drift_cases/cases");
    files.retain(|file| {
        (wants_all || USUAL_CASES.contains(&name(file))) && read::<Case>(file, "any").fits_a_chart()
    });
    files.retain(|file| !FAIL_WITHOUT_DRIFT.contains(&name(file)));
    let plan = Vec::from_iter(files.iter().flat_map(|file| HELMS.map(|helm| (file, helm))));
    let results = in_parallel(&plan, |&(file, helm)| {
        let admin = Lab::shared().namespace("upgrade");
        let case: Case = read(file, &admin.namespace);
        admin.write("declared.yaml", &case.declared);
        let staged = admin.try_bash(&case.setup).and_then(|_| Release::install(&admin, helm, &case.declared));
        let (objects, faults) = match staged.and_then(|release| admin.try_bash(&case.then).map(|_| release)) {
            Ok(release) => release.upgrade(),
            Err(error) => (Vec::new(), vec![format!("{helm} could not stage it: {error}")]),
        };
        let fields = objects.iter().flat_map(|object| items(&object["fields"]));
        let count = fields.filter(|field| field["onUpgrade"].is_string()).count();
        (count, Vec::from_iter(faults.iter().map(|fault| format!("{}: {fault}", name(file)))))
    });
    let (counts, faults): (Vec<usize>, Vec<Vec<String>>) = results.into_iter().unzip();
    println!("{} cases, {} upgrades, {} forecasts", files.len(), plan.len(), counts.iter().sum::<usize>());
    assert_no_faults(&faults.concat());
}

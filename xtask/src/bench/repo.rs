//! `cargo xtask bench repo`

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use serde_json::{Value, json};
use tenure_lab::{Session, in_parallel};

use super::fleet::{self, OBJECTS_PER_APP};
use super::measure::{Measured, measure, summarize};

const APPS_PER_KUSTOMIZATION: usize = 4;
const URL: &str = "https://git.example.invalid/fleet";
const EDITED: usize = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// How many Kustomizations to stage, each of twenty objects
    #[arg(long, default_value = "100")]
    kustomizations: NonZeroUsize,
    /// How many times to run Tenure with a warm cache
    #[arg(long, default_value = "9")]
    runs: NonZeroUsize,
}

pub fn run(admin: &Session, tenure: &Path, Arguments { kustomizations, runs }: &Arguments) -> Result<()> {
    let (count, objects) =
        (kustomizations.get(), kustomizations.get() * APPS_PER_KUSTOMIZATION * OBJECTS_PER_APP);
    eprintln!("Staging {count} Kustomizations of {objects} objects");
    stage(admin, count)?;

    let diff = |arguments: &str| -> Result<Measured> {
        let run = measure(admin, tenure, &Vec::from_iter(format!("diff -o json {arguments}").split(' ')))?;
        let all = run.list("objects")?;
        let drifted =
            Vec::from_iter(all.iter().filter(|it| it["verdict"] != "in-sync").map(|it| &it["name"]));
        ensure!(
            all.len() == objects && drifted == [&json!(format!("app-{EDITED}"))],
            "wrong answer: {drifted:?}"
        );
        Ok(run)
    };
    diff("-Rf repo/apps")?;
    let cold = (0..3).map(|_| {
        admin.bash("rm -rf ~/.cache/tenure/renders");
        diff("--repo repo")
    });
    let cold = summarize(&cold.collect::<Result<Vec<_>>>()?);
    let turns = (0..runs.get())
        .map(|_| Ok([diff("--repo repo")?, diff("-Rf repo/apps")?]))
        .collect::<Result<Vec<_>>>()?;
    let [warm, plain] = [0, 1].map(|which| summarize(turns.iter().map(|turn| &turn[which])));

    eprintln!("Running flux");
    let start = Instant::now();
    let found = admin.bash(&format!(
        "cd repo; unset GOGC
         for n in $(seq 0 {}); do flux diff kustomization part-$n -n default --path apps/$n --progress-bar=false || true; done",
        count - 1
    ));
    let flux = start.elapsed().as_secs_f64();
    ensure!(found.matches(" drifted").count() == 1, "flux gave another answer: {found}");

    for (name, (seconds, peak)) in [("--repo, cold", cold), ("--repo, warm", warm), ("-Rf", plain)] {
        println!(
            "tenure diff {name}: {seconds:.2} s, {peak:.0} MiB, {:.0} times faster than flux",
            flux / seconds
        );
    }
    println!("flux diff kustomization for each: {flux:.1} s");
    println!("warm: {:.1} times a plain diff", warm.0 / plain.0);
    Ok(())
}

/// Leaves a checkout and a cluster as kustomize-controller would, and then edits one Deployment.
fn stage(admin: &Session, count: usize) -> Result<()> {
    let api = admin.api();
    fleet::make_namespaces(&api, 0..count * APPS_PER_KUSTOMIZATION)?;
    for (group, kind, plural) in
        [("kustomize", "Kustomization", "kustomizations"), ("source", "GitRepository", "gitrepositories")]
    {
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        admin.create(&json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{group}.toolkit.fluxcd.io")},
            "spec": {
                "group": format!("{group}.toolkit.fluxcd.io"), "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        }));
    }
    let apps = |part: usize| part * APPS_PER_KUSTOMIZATION..(part + 1) * APPS_PER_KUSTOMIZATION;
    for part in 0..count {
        apps(part)
            .for_each(|app| admin.write(&format!("repo/apps/{part}/app-{app}.yaml"), fleet::manifests(app)));
    }
    let head = admin.bash(&format!(
        "kubectl wait --for=condition=Established crd --all >&2; cd repo; git init --quiet; git remote add origin {URL}; git add --all
         git -c user.name=bench -c user.email=bench@example.invalid commit --quiet --message all; git rev-parse HEAD"
    ));
    admin.create(&json!({"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "metadata": {"name": "git"}, "spec": {"url": URL}}));

    let reconcile = |part: &usize| -> Result<()> {
        let (name, mut entries) = (format!("part-{part}"), Vec::new());
        for app in apps(*part) {
            for mut object in fleet::objects(app)? {
                object["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/name"] = name.clone().into();
                object["metadata"]["labels"]["kustomize.toolkit.fluxcd.io/namespace"] = "default".into();
                fleet::apply(&api, app, &object, "kustomize-controller")?;
                entries.push(inventory_entry(app, &object).ok_or_else(|| anyhow!("an object has no kind"))?);
            }
        }
        admin.create(&json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": {"name": name},
            "spec": {"path": format!("apps/{part}"), "prune": true, "interval": "1h", "sourceRef": {"kind": "GitRepository", "name": "git"}},
            "status": {"observedGeneration": 1, "lastAppliedRevision": format!("main@sha1:{}", head.trim()), "inventory": {"entries": entries}},
        }));
        Ok(())
    };
    in_parallel(&Vec::from_iter(0..count), reconcile).into_iter().collect::<Result<()>>()?;
    fleet::edit(&api, EDITED, 7)
}

fn inventory_entry(app: usize, object: &Value) -> Option<Value> {
    let group = object["apiVersion"].as_str()?.split_once('/').map_or("", |api| api.0);
    Some(
        json!({"id": format!("{}_app-{app}_{group}_{}", fleet::namespace(app), object["kind"].as_str()?), "v": "v1"}),
    )
}

//! `cargo xtask bench growth`

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tenure_lab::{Grant, Lab, Session, in_parallel};

use super::fleet;
use super::measure::{Measured, measure, summarize};

const RUNS: usize = 5;

/// What a command's JSON must hold for a run to count: a list, and its length.
type Expected<'e> = (&'e str, usize);

struct Bench<'b> {
    lab: &'b Lab,
    tenure: &'b Path,
}

pub fn run(lab: &Lab, tenure: &Path) -> Result<()> {
    let bench = Bench { lab, tenure };
    bench.few_among_many()?;
    [2500, 10_000].into_iter().try_for_each(|size| bench.huge_object(size))?;
    [2500, 10_000].into_iter().try_for_each(|size| bench.many_children(size))?;
    bench.huge_file()
}

impl Bench<'_> {
    fn few_among_many(&self) -> Result<()> {
        let admin = self.lab.namespace("crowd");
        let create = |numbers: std::ops::Range<usize>| {
            in_parallel(&Vec::from_iter(numbers), |number| drop(admin.create(&config_map(*number))))
        };
        create(0..5);
        admin.write(
            "five.json",
            Vec::from_iter((0..5).map(|number| config_map(number).to_string())).join("\n"),
        );
        self.show(&admin, "5 objects, alone", "diff -f five.json", ("objects", 5))?;
        eprintln!("Staging 50,000 objects");
        create(5..50_000);
        self.show(&admin, "5 objects among 50,000", "diff -f five.json", ("objects", 5))
    }

    /// Every one of its variables was edited.
    fn huge_object(&self, size: usize) -> Result<()> {
        let admin = self.lab.namespace("object");
        let template = |value: &str| {
            let env =
                Vec::from_iter((0..size).map(|number| json!({"name": format!("V{number}"), "value": value})));
            let pod = json!({"spec": {"containers": [{"name": "app", "image": "example.invalid/app:1", "env": env}]}});
            json!({"apiVersion": "v1", "kind": "PodTemplate", "metadata": {"name": "huge"}, "template": pod})
        };
        let (declared, path) = (template("a"), admin.path(&template("a")));
        admin.api().apply(&format!("{path}?fieldManager=kubectl"), &declared)?;
        admin.api().merge_patch(&format!("{path}?fieldManager=kubectl-edit"), &template("b"))?;
        admin.write("huge.json", declared.to_string());
        self.show(
            &admin,
            &format!("one object, {size} differences"),
            "diff -f huge.json",
            ("objects/0/fields", size),
        )
    }

    fn many_children(&self, size: usize) -> Result<()> {
        let admin = self.lab.namespace("owner");
        let owner = admin.create(&config_map(0));
        let reference = json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "map-0", "uid": owner["metadata"]["uid"]});
        in_parallel(&Vec::from_iter(0..size), |number| {
            let metadata = json!({"name": format!("pod-{number}"), "ownerReferences": [reference]});
            let spec = json!({"containers": [{"name": "app", "image": "example.invalid/app:1"}]});
            admin.create(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
        });
        self.show(&admin, &format!("one owner of {size} Pods"), "tree configmap/map-0", ("nodes", size))?;
        self.show(&admin, &format!("one owner of {size} Pods"), "impact configmap/map-0", ("deleted", size))
    }

    fn huge_file(&self) -> Result<()> {
        let (admin, mut staged) = (self.lab.admin(), 0);
        for apps in [1000, 4000] {
            fleet::stage(&admin.api(), staged..apps)?;
            staged = apps;
            let items = (0..apps).map(fleet::objects).collect::<Result<Vec<_>>>()?.concat();
            let (size, list) = (items.len(), json!({"apiVersion": "v1", "kind": "List", "items": items}));
            admin.write("documents.yaml", String::from_iter((0..apps).map(fleet::manifests)));
            admin.write("list.yaml", serde_yaml_ng::to_string(&list)?);
            admin.write("list.json", list.to_string());
            for file in ["documents.yaml", "list.yaml", "list.json"] {
                self.show(
                    &admin,
                    &format!("one file of {size} objects"),
                    &format!("diff -f {file}"),
                    ("objects", size),
                )?;
            }
        }
        Ok(())
    }

    fn show(&self, admin: &Session, what: &str, command: &str, (list, length): Expected<'_>) -> Result<()> {
        let user = admin.user_with(&[Grant::read(&["*"])]);
        let words = Vec::from_iter(command.split(' ').chain(["-o", "json"]));
        measure(&user, self.tenure, &words)?;
        let warm_up = user.requests().len();
        let runs: Vec<Measured> =
            (0..RUNS).map(|_| measure(&user, self.tenure, &words)).collect::<Result<_>>()?;
        for run in &runs {
            ensure!(run.list(list)?.len() == length, "{command} gave a wrong answer for {what}");
        }
        let ((seconds, peak), requests) = (summarize(&runs), (user.requests().len() - warm_up) / RUNS);
        println!("{what:32} {command:24} {seconds:6.3} s {peak:4.0} MiB {requests:3} requests");
        Ok(())
    }
}

fn config_map(number: usize) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": format!("map-{number}")}, "data": {"a": "1"}})
}

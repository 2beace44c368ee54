//! `tenure plan` and `tenure compare`.

mod action;
mod aftermath;
mod base;
mod compare;
mod deployers;
mod formats;
mod refusals;

use serde_json::{Value, json};
use tenure_lab::Session;

use crate::cli::{Run, Tenure};
use crate::findings::{items, label, words};
use crate::ownership::objects::{Manifest, object, workload};

impl Run {
    /// A sorted line for each object that changes, such as `Deployment/web update`, and for each effect, such as
    /// `Deployment/web restarts spec.template.spec.hostname`.
    #[track_caller]
    pub fn planned(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for object in items(&self.json()["objects"]) {
            lines.extend(
                (object["action"] != "unchanged")
                    .then(|| format!("{} {}", label(object), words(object, &["action"]))),
            );
            let effect =
                |it| format!("{} {}", label(object), words(it, &["effect", "path"])).trim_end().to_owned();
            lines.extend(items(&object["effects"]).map(effect));
        }
        lines.sort();
        lines
    }

    /// The `detail` of the first effect of this kind.
    #[track_caller]
    fn detail(&self, effect: &str) -> String {
        let report = self.json();
        let found =
            items(&report["objects"]).flat_map(|it| items(&it["effects"])).find(|it| it["effect"] == effect);
        words(found.unwrap_or_else(|| panic!("no {effect}: {report}")), &["detail"])
    }
}

/// Writes the objects to `app.json`.
fn declare(admin: &Session, objects: &[Value]) {
    admin.write("app.json", String::from_iter(objects.iter().map(|it| format!("{it}\n"))));
}

/// Plans these objects, with read rights only.
fn plan(admin: &Session, objects: &[Value], flags: &str) -> Run {
    declare(admin, objects);
    admin.reader().tenure(&format!("plan -f app.json -o json {flags}"))
}

/// A Deployment with these fields in its container.
fn web(container: Value) -> Value {
    let container = json!({"name": "app", "image": "example.invalid/app:1"}).with(container);
    workload("Deployment", "web")
        .with(json!({"spec": {"replicas": 3, "template": {"spec": {"containers": [container]}}}}))
}

fn claim(name: &str) -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Gi"}}});
    object("v1", "PersistentVolumeClaim", name).with(json!({"spec": spec}))
}

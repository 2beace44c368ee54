//! `tenure revert`, `keep` and `fix`.

mod charts;
mod checkouts;
mod files;
mod fix;
mod overlays;
mod ownership;
mod reverting;

use serde_json::{Value, json};
use tenure_lab::{Lab, Session};

use crate::cli::{Run, Tenure};
use crate::findings::{items, label, words};
use crate::ownership::objects::{Manifest, config_map};

const WEB: &str = "\
# The shop's front.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3 # enough for a weekday
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: 'example.invalid/app:1'
          env:
            - name: MODE
              value: prod
";

fn namespace() -> Session<'static> {
    Lab::shared_bare().namespace("mend")
}

fn settings(data: Value) -> Value {
    config_map("settings").with(json!({"data": data}))
}

fn read(admin: &Session, file: &str) -> String {
    std::fs::read_to_string(admin.folder().join(file)).unwrap()
}

/// Keeps every edit with read rights, and checks that no drift is left.
#[track_caller]
fn keep_all(admin: &Session, sources: &str) {
    admin.reader().tenure(&format!("keep {sources} --write")).exits(0);
    admin.reader().tenure(&format!("diff {sources}")).exits(0);
}

impl Run {
    /// A line for each field, such as `Deployment/web spec.replicas done`, with its reason or warning.
    #[track_caller]
    pub fn mended(&self) -> Vec<String> {
        let line = |object, field| {
            format!("{} {}", label(object), words(field, &["path", "outcome", "reason", "warning"]))
        };
        let report = self.json();
        items(&report["objects"])
            .flat_map(|object| items(&object["fields"]).map(move |it| line(object, it)))
            .collect()
    }
}

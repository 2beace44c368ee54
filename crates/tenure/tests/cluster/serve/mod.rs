//! `tenure serve`. Its answers to the drift and ownership cases are checked with those cases.

mod callers;
mod connections;
mod following;
mod overview;
mod routes;

use serde_json::Value;
use tenure_lab::{Served, Session, eventually};

use crate::cli::Tenure;

pub const WEB: &str = "
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: app, image: 'example.invalid/app:1'}]}
";

/// Waits until the server gives the very document that the command gives, and returns it.
#[track_caller]
fn converged(served: &Served, user: &Session, command: &str) -> Value {
    eventually(command, || {
        let fresh = user.tenure(&format!("{command} -o json")).json();
        (served.get("/api/v1/scan").json() == fresh).then_some(fresh)
    })
}

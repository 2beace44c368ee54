//! `cargo xtask bench guard`

use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tenure_lab::{Api, Grant, Session, eventually};

use super::fleet::APP;
use super::measure::median;

const PLACES: [&str; 2] = ["guarded", "unguarded"];

pub fn run(admin: &Session, tenure: &Path) -> Result<()> {
    for namespace in PLACES {
        admin.kubectl(&format!("create namespace {namespace}"));
        admin.apply("app.yaml", &APP.replace("$NAMESPACE", namespace).replace("$APP", "web"));
    }
    admin.make_certificate();
    // Only the guard knows that this user is a deployer, so the API server still asks about each write.
    let unread = admin.user_with(&[Grant::new(&["*"], &["*"])]);
    let deployers = format!("--deployer admin --deployer {}", unread.user);
    let guard = admin.serve(tenure, &format!("guard --tls-cert tls.crt --tls-key tls.key {deployers}"));
    let flags = format!("--url {} --ca-file tls.crt --deployer admin", guard.url);
    admin.bash(&format!("'{}' guard manifests {flags} | kubectl apply -f -", tenure.display()));
    admin.kubectl("label namespace guarded tenure.dev/guard=warn");
    let person = admin.user_with(&[Grant::new(&["*"], &["*"])]);
    let warns = || {
        person.kubectl("scale deploy/web -n guarded --replicas=9 --dry-run=server 2>&1").contains("Warning")
    };
    eventually("the guard", || warns().then_some(()));

    let (own, theirs, unread) = (person.api(), admin.api(), unread.api());
    let restart = |round: usize| json!({"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": round.to_string()}}}}});
    let scale = |round: usize| json!({"spec": {"replicas": round + 3}});
    compare("a deployer's write", 300, |place, round| patch(&theirs, place, &restart(round)))?;
    compare("a write that the guard passes unread", 300, |place, round| {
        patch(&unread, place, &restart(round + 500))
    })?;
    compare("a person's write that makes no drift", 300, |place, round| {
        patch(&own, place, &restart(round + 1000))
    })?;
    compare("a person's write that makes drift", 100, |place, round| patch(&own, place, &scale(round)))?;
    compare("the same with kubectl", 30, |place, round| {
        person.kubectl(&format!("patch deploy/web -n {place} -p '{}'", scale(round)));
        Ok(())
    })?;
    let records = admin.kubectl("get editrecords -o name").lines().count();
    ensure!(records >= 120, "only {records} of 130 edits were recorded");
    Ok(())
}

fn patch(api: &Api, namespace: &str, patch: &Value) -> Result<()> {
    Ok(api.merge_patch(&format!("/apis/apps/v1/namespaces/{namespace}/deployments/web"), patch).map(drop)?)
}

/// The two places take turns, with a pause, so that neither pays for the other's watch events.
fn compare(what: &str, rounds: usize, write: impl Fn(&str, usize) -> Result<()>) -> Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..rounds {
        for (place, times) in PLACES.into_iter().zip(&mut times) {
            std::thread::sleep(std::time::Duration::from_millis(50));
            let start = Instant::now();
            write(place, round)?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    let [guarded, unguarded] = times.map(median);
    println!(
        "{what}: {guarded:.2} ms guarded, {unguarded:.2} ms not (medians of {rounds}); ratio {:.2}",
        guarded / unguarded
    );
    Ok(())
}

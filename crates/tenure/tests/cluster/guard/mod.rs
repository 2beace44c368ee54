//! The drift guard, under the manifests that it prints. The lab's administrator is not named as a deployer.

mod controllers;
mod gaps;
mod installing;
mod objecting;
mod recording;
mod sources;

use std::sync::LazyLock;

use tenure_lab::{Grant, Lab, Options, Served, Session, eventually};

use crate::cli::Tenure;
use crate::serve::WEB;

/// Changes a declared value of `WEB`.
const EDIT: &str = "kubectl scale deploy/web --replicas=9";

/// A running guard. It needs a private lab, since a guard's webhook and records belong to the whole cluster.
struct Guarded<'lab> {
    lab: &'lab Lab,
    deployer: String,
    flags: String,
    guard: Served,
}

impl<'lab> Guarded<'lab> {
    fn shared() -> &'static Guarded<'static> {
        static LAB: LazyLock<Lab> = LazyLock::new(|| Lab::private(Options::default()));
        static SHARED: LazyLock<Guarded> = LazyLock::new(|| Guarded::start(&LAB, "--cluster-scoped warn"));
        &SHARED
    }

    /// The guard runs under just the rights that it prints.
    fn start(lab: &'lab Lab, flags: &str) -> Self {
        let admin = lab.admin();
        let deployer = admin.user_with(&[Grant::new(&["*"], &["*"])]).user;
        let flags = format!(
            "guard --tls-cert tls.crt --tls-key tls.key --deployer {deployer} --deployer-account ci/pipeline {flags}"
        );
        admin.make_certificate();
        install(&admin, "https://127.0.0.1:1");
        Self { lab, guard: launch(lab, &flags), deployer, flags }
    }

    /// The administrator and the deployer in a new namespace, once the guard acts on `web` there.
    fn namespace(&self, mode: &str) -> (Session<'lab>, Session<'lab>) {
        let admin = self.lab.namespace("guarded");
        let deployer = admin.as_user(&self.deployer);
        deployer.apply("web.yaml", WEB);
        deployer.kubectl(&format!("label namespace $NS tenure.dev/guard={mode}"));
        objects_to(&admin, EDIT);
        (admin, deployer)
    }
}

fn install(admin: &Session, url: &str) {
    admin.write(
        "guard.yaml",
        admin.tenure(&format!("guard manifests --url {url} --ca-file tls.crt")).exits(0).stdout,
    );
    admin.kubectl("apply --validate=strict -f guard.yaml");
}

fn launch(lab: &Lab, flags: &str) -> Served {
    let admin = lab.admin();
    let account = admin.service_account("tenure-guard", "tenure-guard");
    let guard = admin.serve(
        env!("CARGO_BIN_EXE_tenure"),
        &format!("{flags} --kubeconfig {}", account.kubeconfig().display()),
    );
    install(&admin, &guard.url);
    guard
}

/// Waits until the guard warns about or denies a dry run of this command, and returns what it said.
#[track_caller]
fn objects_to(user: &Session, command: &str) -> String {
    let said = || user.bash(&format!("{command} --dry-run=server 2>&1 || true"));
    eventually(command, || Some(said()).filter(|said| said.contains("deploy that")))
}

/// Waits until a dry run of [`EDIT`] is let through with these words.
#[track_caller]
fn wait_for_warning(user: &Session, words: &str) {
    let tried = || user.try_bash(&format!("{EDIT} --dry-run=server 2>&1")).ok();
    eventually(words, || tried().filter(|said| said.contains(words)));
}

/// Runs a script that the guard must neither deny nor warn about.
#[track_caller]
fn passes(user: &Session, script: &str) {
    let said = user.bash(&format!("{{ {script}; }} 2>&1"));
    assert!(!said.contains("recorded") && !said.contains("denied"), "{script}\n{said}");
}

#[track_caller]
fn denied(user: &Session, script: &str, words: &str) -> String {
    let error = user.try_bash(script).expect_err(script);
    assert!(error.contains("denied the request") && error.contains(words), "{script}\n{error}");
    error
}

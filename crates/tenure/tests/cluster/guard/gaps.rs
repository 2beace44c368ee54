//! What the guard cannot read must never lead to a denial.

use tenure_lab::{Fault, Lab, Options, Passing, Session, eventually};

use super::{Guarded, install, objects_to};
use crate::cli::Tenure;
use crate::serve::WEB;

const EDIT: &str = "kubectl scale deploy/web --replicas=9";

/// Waits until a dry run of the edit is let through with these words.
#[track_caller]
fn wait_for_warning(user: &Session, words: &str) {
    let tried = || user.try_bash(&format!("{EDIT} --dry-run=server 2>&1")).ok();
    eventually(words, || tried().filter(|said| said.contains(words)));
}

#[test]
fn while_break_glasses_cannot_be_read_the_guard_warns_and_records() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.namespace("blind");
    admin.make_certificate();
    install(&admin, "https://127.0.0.1:1");
    admin.apply("web.yaml", WEB);
    admin.kubectl("label namespace $NS tenure.dev/guard=deny");
    let proxy = admin.service_account("tenure-guard", "tenure-guard").proxy();
    let flags = format!("--tls-cert tls.crt --tls-key tls.key --kubeconfig {}", proxy.kubeconfig().display());
    let guard = admin.serve(env!("CARGO_BIN_EXE_tenure"), &format!("guard {flags}"));
    install(&admin, &guard.url);

    // A lost right, and a server that is starting.
    for status in [403, 503] {
        assert!(objects_to(&admin, EDIT).contains("denied"));
        proxy.fail(|it: &Passing| it.uri.contains("/breakglasses"), Fault::Status(status), usize::MAX);
        proxy.cut_watches();
        wait_for_warning(&admin, "cannot read BreakGlasses");
        proxy.heal();
    }
    assert!(objects_to(&admin, EDIT).contains("denied"));

    admin.kubectl("delete crd breakglasses.guard.tenure.dev");
    wait_for_warning(&admin, "cannot read BreakGlasses");
    eventually("the log", || guard.log().contains("so the guard only warns").then_some(()));
    admin.bash(EDIT);
    eventually("the record", || admin.tenure("scan -o json").stdout.contains("\"admin\"").then_some(()));
}

#[test]
fn while_the_sources_cannot_be_read_the_guard_only_warns() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let (home, source) = (lab.admin(), WEB.replace("{name: web}", "{name: web, namespace: guarded-0}"));
    home.write("web.yaml", &source);
    let guarded = Guarded::start(&lab, "-f web.yaml");
    let (admin, _) = guarded.namespace("deny");
    home.write("web.yaml", "a: [");
    wait_for_warning(&admin, "cannot read its latest sources");
    home.write("web.yaml", &source);
    assert!(objects_to(&admin, EDIT).contains("denied"));
}

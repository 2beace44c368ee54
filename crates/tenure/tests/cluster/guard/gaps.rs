//! What the guard cannot read must never lead to a denial.

use tenure_lab::{Fault, Lab, Options, Passing, Proxy, Served, Session, eventually};

use super::{EDIT, install, objects_to, passes, wait_for_warning};
use crate::cli::Tenure;
use crate::serve::WEB;

/// The two parts share a lab, and cannot run at once since each breaks the guard's connection in its own way.
#[test]
fn what_the_guard_cannot_read_from_the_cluster_never_causes_a_denial() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.namespace("blind");
    admin.make_certificate();
    install(&admin, "https://127.0.0.1:1");
    admin.apply("web.yaml", WEB);
    adopt_with_helm_and_edit(&admin);
    admin.kubectl("label namespace $NS tenure.dev/guard=deny");
    let proxy = admin.service_account("tenure-guard", "tenure-guard").proxy();
    let flags = format!("--tls-cert tls.crt --tls-key tls.key --kubeconfig {}", proxy.kubeconfig().display());
    let guard = admin.serve(env!("CARGO_BIN_EXE_tenure"), &format!("guard {flags}"));
    install(&admin, &guard.url);

    edits_of_an_unreadable_release_pass(&admin, &proxy);
    without_break_glasses_the_guard_warns_and_records(&admin, &proxy, &guard);
}

/// Leaves a ConfigMap whose last-applied annotation says `v1`, whose Helm release says `v2`, and which holds `v3`.
fn adopt_with_helm_and_edit(admin: &Session) {
    let manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted}, data: {image: v1}}";
    admin.apply("adopted.yaml", manifest);
    admin.bash("mkdir -p chart/templates");
    admin.write("chart/Chart.yaml", "{apiVersion: v2, name: adopter, version: 1.0.0}");
    admin.write(
        "chart/templates/adopted.yaml",
        format!(
            "# For Helm.
{}",
            manifest.replace("image: v1", "image: v2")
        ),
    );
    admin.helm("install adopter ./chart --take-ownership --server-side=false");
    admin.kubectl("patch cm adopted -p 'data: {image: v3}'");
}

fn edits_of_an_unreadable_release_pass(admin: &Session, proxy: &Proxy) {
    let set = |image| format!("kubectl patch cm adopted -p 'data: {{image: {image}}}'");
    assert!(objects_to(admin, &set("v4")).contains(r#"is declared "v2""#));
    proxy.fail(|it: &Passing| it.uri.contains("/secrets"), Fault::Status(403), usize::MAX);
    proxy.cut_watches();
    eventually("the gap", || admin.try_bash(&format!("{} --dry-run=server", set("v4"))).ok());
    assert!(objects_to(admin, EDIT).contains("denied"), "what Helm does not deploy stays guarded");
    passes(admin, &set("v2"));
    proxy.heal();
}

fn without_break_glasses_the_guard_warns_and_records(admin: &Session, proxy: &Proxy, guard: &Served) {
    // A lost right, and a server that is starting.
    for status in [403, 503] {
        assert!(objects_to(admin, EDIT).contains("denied"));
        proxy.fail(|it: &Passing| it.uri.contains("/breakglasses"), Fault::Status(status), usize::MAX);
        proxy.cut_watches();
        wait_for_warning(admin, "cannot read BreakGlasses");
        proxy.heal();
    }
    assert!(objects_to(admin, EDIT).contains("denied"));

    admin.kubectl("delete crd breakglasses.guard.tenure.dev");
    wait_for_warning(admin, "cannot read BreakGlasses");
    eventually("the log", || guard.log().contains("so the guard only warns").then_some(()));
    admin.bash(EDIT);
    eventually("the record", || admin.tenure("scan -o json").stdout.contains("\"admin\"").then_some(()));
}

//! What cannot be read is unobserved, and spoils nothing else.

use serde_json::json;
use tenure_lab::{Grant, Session, helm_record};

use super::staging::{releases, staged};
use crate::cli::Tenure;

fn store(admin: &Session, release: &str, data: &str) {
    let labels = json!({"owner": "helm", "name": release, "status": "deployed", "version": "1"});
    admin.create(&json!({
        "apiVersion": "v1", "kind": "Secret", "type": "helm.sh/release.v1",
        "metadata": {"name": format!("sh.helm.release.v1.{release}.v1"), "labels": labels},
        "data": {"release": data},
    }));
}

#[test]
fn a_corrupt_or_oversized_record_marks_only_its_own_release() {
    let admin = staged("helm install app ./chart");
    let stored = admin.kubectl("get secret sh.helm.release.v1.app.v1 -o jsonpath={.data.release}");
    let record = helm_record::from_secret(&stored);
    store(&admin, "cut", &stored[..stored.len() / 32 * 16]);
    store(&admin, "garbled", &helm_record::to_secret(r#"{"info": "hunter2-garbled"}"#));
    // Sound but for its size.
    store(&admin, "huge", &helm_record::to_secret(&(record + &" ".repeat(64 << 20))));

    let run = admin.tenure("scan -o json").exits(3);
    assert_eq!(
        run.findings(),
        ["cut", "garbled", "huge"].map(|name| format!("Release/{name} unobserved read-failed"))
    );
    assert_eq!(run.json()["summary"]["inSync"], 5);
    assert!(run.stdout.contains("64 MiB") && !run.stdout.contains("hunter2"), "{run:?}");
}

#[test]
fn a_user_who_may_not_read_secrets_gets_a_partial_answer() {
    let grants = [Grant::read(&["configmaps", "deployments", "services"])];
    let hidden = staged("helm install app ./chart").user_with(&grants).tenure("scan -o json").exits(3);
    let objects = ["ConfigMap/notes", "ConfigMap/settings", "Deployment/web", "Service/web"];
    assert_eq!(hidden.verdicts(), objects.map(|object| format!("{object} unobserved denied")));
    assert_eq!(hidden.declarers(), objects.map(|object| format!("{object} from Release/app")));
    assert!(hidden.rows("gaps", &["kind", "reason"]).contains(&"Secret denied".into()), "{hidden:?}");

    let admin = staged("HELM_DRIVER=configmap helm install app ./chart; kubectl delete configmap notes");
    let visible = admin.user_with(&grants).tenure("scan -o json").exits(1);
    assert_eq!(visible.findings(), ["ConfigMap/notes missing", "Secret/login unobserved denied"]);
    assert_eq!(visible.json()["complete"], false);
}

#[test]
fn a_refused_list_of_the_cluster_falls_back_to_single_namespaces() {
    let [own, other] = ["own", "other"].map(|name| staged(&format!("helm install {name} ./chart")));
    let open = [&own, &other].map(|session| Grant::read(&["*"]).within(&session.namespace));

    let run = own.user_with(&open).tenure("scan -A -o json").exits(3);
    assert_eq!(releases(&run), ["own deployed 1 1 true"]);
    assert_eq!(run.json()["summary"]["inSync"], 5);

    let with_namespaces = own.user_with(&[open[0], open[1], Grant::read(&["namespaces"])]);
    let run = with_namespaces.tenure("scan -A -o json");
    let mut found = releases(&run);
    found.sort();
    assert_eq!(found, ["other deployed 1 1 true", "own deployed 1 1 true"]);
    assert_eq!(run.json()["complete"], false);
}

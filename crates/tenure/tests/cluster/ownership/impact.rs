//! What `impact` says beside `deleted`.

use serde_json::{Value, json};
use tenure_lab::{Grant, Session};

use super::labs::still_namespace;
use super::objects::{
    HOLD, Manifest, application, cluster_role, config_map, controller, kustomization, object, owner, pod,
    secret, volume_claim,
};
use super::reports::{has_gap, items, label, labels, lines};
use crate::cli::Tenure;

fn impact(admin: &Session, subject: &str) -> Value {
    admin.reader().tenure(&format!("impact {subject} -o json")).exits(0).json()
}

fn warnings(admin: &Session, subject: &str) -> Vec<String> {
    lines(&impact(admin, subject)["warnings"], &["/message"])
}

/// Each finalizer, or `-`, and the objects that must go first.
fn awaited(admin: &Session, subject: &str) -> Vec<String> {
    let line = |it: &Value| {
        let finalizer = it["finalizer"].as_str().unwrap_or("-").to_owned();
        [vec![finalizer], labels(&it["objects"])].concat().join(" ")
    };
    items(&impact(admin, subject)["waitingFor"]).iter().map(line).collect()
}

#[test]
fn a_withheld_second_owner_makes_a_dependent_possible_whether_or_not_it_exists() {
    let admin = still_namespace();
    let top = admin.create(&config_map("top"));
    let keeper = admin.create(&secret("keeper"));
    admin.create(&config_map("sure").under(owner(&top)));
    let shared = admin.create(&config_map("shared").under(owner(&top)).under(owner(&keeper)));
    admin.create(&config_map("below").under(owner(&shared)));
    let user = admin.user_with(&[Grant::read(&["configmaps"])]);
    let ask = || user.tenure("impact configmap/top -o json").exits(3).json();

    let present = ask();
    assert_eq!(labels(&impact(&admin, "configmap/top")["deleted"]), ["ConfigMap/sure"]);
    admin.delete(&keeper);
    let all = ["ConfigMap/below", "ConfigMap/shared", "ConfigMap/sure"];
    assert_eq!(labels(&impact(&admin, "configmap/top")["deleted"]), all);
    for report in [present, ask()] {
        assert_eq!(labels(&report["deleted"]), ["ConfigMap/sure"]);
        assert_eq!(labels(&report["possible"]), ["ConfigMap/below", "ConfigMap/shared"]);
        assert!(has_gap(&report, "Secret", "denied"), "{report}");
    }
}

#[test]
fn a_dependent_whose_fate_depends_on_the_order_of_deletions_is_possible() {
    let admin = still_namespace();
    let top = admin.create(&config_map("top"));
    let releasing = admin.create(&config_map("releasing").under(owner(&top)).finalized_by(&["orphan"]));
    let plain = admin.create(&config_map("plain").under(owner(&top)));
    admin.create(&config_map("both").under(owner(&releasing)).under(owner(&plain)));

    let report = impact(&admin, "configmap/top");
    assert_eq!(labels(&report["deleted"]), ["ConfigMap/plain", "ConfigMap/releasing"]);
    assert_eq!(labels(&report["possible"]), ["ConfigMap/both"]);
}

/// The collector releases dependents by uid, whatever else their references say.
#[test]
fn a_reference_that_pins_is_removed_by_an_owner_that_releases_its_dependents() {
    let admin = still_namespace();
    let [top, invalid] = ["top", "invalid"].map(|name| cluster_role(&format!("{}-{name}", admin.namespace)));
    let top = admin.create(&top);
    let near = admin.create(&config_map("near").under(owner(&top)).finalized_by(&["orphan"]));
    let middle = admin.create(&config_map("middle").under(owner(&top)));
    let far = admin.create(&config_map("far").under(owner(&middle)).finalized_by(&["orphan"]));
    let unserved = |stored| owner(stored).with(json!({"apiVersion": "v1beta1"}));
    admin.create(&config_map("of-near").under(owner(&middle)).under(unserved(&near)));
    admin.create(&config_map("of-far").under(owner(&top)).under(unserved(&far)));
    admin.create(&config_map("pinned").under(owner(&top)).under(unserved(&middle)));
    admin.create(&invalid.clone().under(owner(&top)).under(owner(&near)));

    let report = admin.reader().tenure(&format!("impact {} -o json", label(&top))).json();
    assert_eq!(labels(&report["deleted"]), ["ConfigMap/far", "ConfigMap/middle", "ConfigMap/near"]);
    assert_eq!(labels(&report["possible"]), ["ConfigMap/of-far", "ConfigMap/of-near", &label(&invalid)]);
}

#[test]
fn held_names_each_finalizer_but_the_collector_s_own() {
    let admin = still_namespace();
    let top = admin.create(&config_map("top").finalized_by(&["example.com/top"]));
    admin.create(&config_map("slow").under(owner(&top)).finalized_by(&["orphan", HOLD]));
    admin.create(&config_map("quick").under(owner(&top)).finalized_by(&["orphan"]));

    let report = impact(&admin, "configmap/top");
    let held = lines(&report["held"], &["/finalizers/0", "/finalizers/1"]);
    assert_eq!(held, ["ConfigMap/slow example.com/hold", "ConfigMap/top example.com/top"]);
    assert_eq!(report.get("waitingFor"), None);
}

#[test]
fn a_deletion_in_the_foreground_waits_for_its_finalizers_and_its_blocking_dependents() {
    let admin = still_namespace();
    let top = admin.create(&config_map("top").finalized_by(&[HOLD]));
    admin.create(&config_map("blocking").under(owner(&top).with(json!({"blockOwnerDeletion": true}))));
    admin.create(&config_map("loose").under(owner(&top)));
    admin.api().delete(&format!("{}?propagationPolicy=Foreground", admin.path(&top))).unwrap();
    assert_eq!(awaited(&admin, "configmap/top"), [HOLD, "foregroundDeletion ConfigMap/blocking"]);
}

#[test]
fn a_terminating_claim_waits_for_the_scheduled_pods_that_mount_it() {
    let admin = still_namespace();
    let claim = admin.create(&volume_claim("data"));
    let mounting =
        |claim| json!({"spec": {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": claim}}]}});
    let scheduled = || json!({"spec": {"nodeName": "node"}});
    admin.create(&pod("user").with(mounting("data")).with(scheduled()));
    admin.create(&pod("unscheduled").with(mounting("data")));
    admin.create(&pod("other").with(mounting("other")).with(scheduled()));
    admin.delete(&claim);
    assert_eq!(awaited(&admin, "pvc/data"), ["kubernetes.io/pvc-protection Pod/user"]);
}

#[test]
fn a_terminating_namespace_waits_for_what_is_left_in_it() {
    let admin = still_namespace();
    admin.create(&config_map("left").finalized_by(&[HOLD]));
    admin.delete(&object("v1", "Namespace", &admin.namespace));
    assert_eq!(awaited(&admin, &format!("ns/{}", admin.namespace)), ["- ConfigMap/left"]);
}

#[test]
fn a_volume_s_reclaim_policy_is_a_warning_and_no_deletion() {
    let admin = still_namespace();
    let top = admin.create(&config_map("top"));
    for policy in ["Delete", "Retain"] {
        let name = policy.to_lowercase();
        admin.create(&object("v1", "PersistentVolume", &name).with(json!({"spec": {
            "accessModes": ["ReadWriteOnce"],
            "capacity": {"storage": "1Gi"},
            "csi": {"driver": "example.com", "volumeHandle": name},
            "persistentVolumeReclaimPolicy": policy,
        }})));
        admin.create(&volume_claim(&name).with(json!({"spec": {"volumeName": name}})).under(owner(&top)));
    }

    let report = impact(&admin, "configmap/top");
    assert_eq!(labels(&report["deleted"]), ["PersistentVolumeClaim/delete", "PersistentVolumeClaim/retain"]);
    let [deleted, retained] = &lines(&report["warnings"], &["/message"])[..] else { panic!("{report}") };
    assert!(deleted.contains("PersistentVolume delete is deleted with its data"), "{deleted}");
    assert!(retained.contains("PersistentVolume retain is released and keeps its data"), "{retained}");

    let user = admin.user_with(&[Grant::read(&["persistentvolumeclaims"])]);
    let text = user.tenure("impact pvc/retain").exits(3).stdout;
    assert!(text.contains("its reclaim policy could not be read"), "{text}");
}

#[test]
fn a_kustomization_warns_of_pruning_only_if_flux_would_prune() {
    let admin = still_namespace();
    admin.create(&config_map("member"));
    let specs = [
        ("pruning", json!({"prune": true}), true),
        ("keeping", json!({"prune": false}), false),
        ("suspended", json!({"prune": true, "suspend": true}), false),
        ("orphaning", json!({"prune": true, "deletionPolicy": "Orphan"}), false),
        ("deleting", json!({"prune": false, "deletionPolicy": "Delete"}), true),
    ];
    for (name, spec, prunes) in specs {
        admin.create(
            &kustomization(name, &admin.namespace, &["ConfigMap/member"]).with(json!({"spec": spec})),
        );
        let report = impact(&admin, &format!("ks/{name}"));
        assert_eq!(report["deleted"], json!([]), "{name}");
        assert_eq!(
            report["warnings"].to_string().contains("Flux deletes what it deployed"),
            prunes,
            "{name}"
        );
    }
}

#[test]
fn an_application_warns_of_pruning_only_under_its_finalizer() {
    let admin = still_namespace();
    admin.create(&application("keeping", &admin.namespace, "member"));
    let cascading = application("cascading", &admin.namespace, "member");
    admin.create(&cascading.finalized_by(&["resources-finalizer.argocd.argoproj.io"]));
    assert_eq!(warnings(&admin, "app/keeping"), [""; 0]);
    assert_eq!(warnings(&admin, "app/cascading"), ["Application/cascading Argo CD deletes what it deployed"]);
}

#[test]
fn what_a_controller_or_a_manager_would_make_again_is_a_warning() {
    let admin = still_namespace();
    let namespace = &admin.namespace;
    let listed = admin.create(&config_map("listed"));
    admin.create(&config_map("controlled").under(controller(&listed)));
    admin.create(&kustomization("apps", namespace, &["ConfigMap/listed"]));
    assert_eq!(
        warnings(&admin, "configmap/controlled"),
        [format!("ConfigMap/controlled its controller, ConfigMap {namespace}/listed, may replace it")]
    );
    assert_eq!(
        warnings(&admin, "configmap/listed"),
        [format!(
            "ConfigMap/listed Kustomization {namespace}/apps lists it, and makes it again at its next sync"
        )]
    );
}

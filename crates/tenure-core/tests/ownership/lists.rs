//! Flux's inventories and Argo CD's resources.

use serde_json::{Value, json};
use tenure_core::ownership::ListState::{self, Recorded, Remote, Unreadable};

use crate::cluster::Cluster;
use crate::objects::*;

/// The state of the manager's inventory, and which of a few objects it lists. Each of those must have it as a manager.
fn read(manager: Draft) -> (ListState, Vec<String>) {
    let objects =
        [POD.at("a", "x"), POD.at("b", "x"), WIDGET.at("a", "x"), CLUSTER_ROLE.at("", "system:x_y")];
    let cluster = Cluster::of(objects.iter().chain([&manager]));
    let mut view = cluster.view();
    let members = view.members(&manager.id).found.unwrap();
    let listed: Vec<String> = members.objects.iter().map(|member| member.id().to_string()).collect();
    let recorded = objects.iter().filter(|it| !view.managers(&it.id).found.unwrap().recording.is_empty());
    assert_eq!(Vec::from_iter(recorded.map(|object| object.id.to_string())), listed);
    (members.list.unwrap(), listed)
}

fn flux(ids: &[&str]) -> Draft {
    KUSTOMIZATION.at("flux", "apps").with_flux_ids(ids.iter().copied())
}

fn argo(destination: Value, resources: Value) -> Draft {
    let application = APPLICATION.at("argocd", "apps");
    application.with(&["spec", "destination"], destination).with(&["status", "resources"], resources)
}

fn local() -> Value {
    json!({"server": "https://kubernetes.default.svc", "namespace": "b"})
}

fn a_pod() -> Value {
    json!([{"kind": "Pod", "namespace": "a", "name": "x"}])
}

#[test]
fn a_flux_id_is_read_from_both_ends() {
    let (_, listed) = read(flux(&[
        "a_x__Pod",
        "a_x_example.com_Widget",
        "_system__x_y_rbac.authorization.k8s.io_ClusterRole",
    ]));
    assert_eq!(listed, ["Pod a/x", "Widget a/x", "ClusterRole system:x_y"]);
}

#[test]
fn one_bad_flux_id_makes_the_list_unreadable() {
    for id in ["", "a_x_Pod", "a___Pod", "a_x__"] {
        assert_eq!(read(flux(&["a_x__Pod", id])), (Unreadable, vec![]), "{id}");
    }
}

#[test]
fn a_flux_list_may_be_empty_but_not_missing_or_behind() {
    assert_eq!(read(flux(&[])), (Recorded, vec![]));
    for (key, value) in
        [("inventory", Value::Null), ("observedGeneration", json!(1)), ("observedGeneration", Value::Null)]
    {
        assert_eq!(read(flux(&["a_x__Pod"]).with(&["status", key], value)), (Unreadable, vec![]), "{key}");
    }
}

#[test]
fn a_flux_list_with_a_kubeconfig_is_remote() {
    assert_eq!(read(flux(&["a_x__Pod"]).remote()), (Remote, vec![]));
}

#[test]
fn an_argo_destination_is_local_only_by_its_well_known_server_or_name() {
    for (destination, state) in [
        (local(), Recorded),
        (json!({"name": "in-cluster"}), Recorded),
        (json!({"server": "https://kubernetes.default.svc.example.com"}), Remote),
        (json!({"name": "production"}), Remote),
        (Value::Null, Unreadable),
    ] {
        assert_eq!(read(argo(destination.clone(), a_pod())).0, state, "{destination}");
    }
}

#[test]
fn the_destination_that_argo_compared_outweighs_the_specs() {
    let (compared, far) = (["status", "sync", "comparedTo", "destination"], json!({"name": "production"}));
    assert_eq!(read(argo(local(), a_pod()).with(&compared, far.clone())), (Remote, vec![]));
    assert_eq!(read(argo(far, a_pod()).with(&compared, local())), (Recorded, vec!["Pod a/x".to_owned()]));
}

#[test]
fn no_argo_list_is_an_empty_one_only_once_reconciled() {
    let application = argo(local(), Value::Null);
    assert_eq!(read(application.clone()).0, Unreadable);
    assert_eq!(read(application.with(&["status", "reconciledAt"], "2025-01-01T00:00:00Z")).0, Recorded);
}

#[test]
fn a_nameless_argo_entry_makes_the_list_unreadable() {
    let resources = json!([{"kind": "Pod", "name": "x"}, {"kind": "Pod"}]);
    assert_eq!(read(argo(local(), resources)), (Unreadable, vec![]));
}

#[test]
fn an_argo_entry_takes_the_namespace_that_its_scope_calls_for() {
    let role =
        json!({"group": CLUSTER_ROLE.group, "kind": "ClusterRole", "namespace": "a", "name": "system:x_y"});
    let (_, listed) = read(argo(local(), json!([{"kind": "Pod", "name": "x"}, role])));
    assert_eq!(listed, ["Pod b/x", "ClusterRole system:x_y"]);
}

//! Which labels and annotations are claims, as `why` reports them.

use tenure_core::ownership::Unrestricted;
use tenure_core::questions::{Check, why};

use crate::cluster::Cluster;
use crate::objects::*;

/// The manager that the object claims, in a cluster with these.
fn claimed(object: Draft, managers: &[Draft]) -> Option<(String, Check)> {
    let cluster = Cluster::of(managers.iter().chain([&object]));
    let manager = why(&mut cluster.inquiry(&Unrestricted), &object.id).manager?;
    Some((manager.manager.to_string(), manager.check.unwrap()))
}

fn tracked(object: Draft, id: &str) -> Option<String> {
    let object = object.with(&["metadata", "annotations", "argocd.argoproj.io/tracking-id"], id);
    claimed(object, &[APPLICATION.at("argocd", "shop").listing([])]).map(|(manager, _)| manager)
}

#[test]
fn a_tracking_id_names_an_application_with_or_without_its_namespace() {
    assert_eq!(tracked(POD.at("a", "x"), "shop:/Pod:a/x").unwrap(), "Application argocd/shop");
    assert_eq!(tracked(POD.at("a", "x"), "team_shop:/Pod:a/x").unwrap(), "Application team/shop");
}

#[test]
fn a_tracking_id_that_is_copied_or_malformed_counts_for_nothing() {
    for id in ["shop:/Pod:a/y", "shop:/Pod:b/x", "shop:apps/Pod:a/x", "shop:/Secret:a/x", ":/Pod:a/x", "shop"]
    {
        assert_eq!(tracked(POD.at("a", "x"), id), None, "{id}");
    }
}

#[test]
fn the_namespace_in_a_cluster_scoped_objects_tracking_id_is_ignored() {
    let id = "shop:rbac.authorization.k8s.io/ClusterRole:a/system:x";
    assert_eq!(tracked(CLUSTER_ROLE.at("", "system:x"), id).unwrap(), "Application argocd/shop");
}

#[test]
fn an_instance_label_of_63_characters_may_have_been_cut() {
    let application = [APPLICATION.at("argocd", &"x".repeat(70)).listing([])];
    let check = |length| {
        let pod = POD.at("a", "x").claiming(&APPLICATION.at("", &"x".repeat(length)));
        claimed(pod, &application).unwrap().1
    };
    assert_eq!([63, 62].map(check), [Check::Omitted, Check::NoSuchManager]);
}

#[test]
fn a_flux_claim_is_checked_against_the_list() {
    let manager = KUSTOMIZATION.at("flux", "apps");
    for (managers, check) in [
        (vec![manager.clone().listing([])], Check::Omitted),
        (vec![manager.clone()], Check::Unreadable),
        (vec![manager.clone().listing([]).remote()], Check::Remote),
        (vec![], Check::NoSuchManager),
    ] {
        let found = claimed(POD.at("a", "x").claiming(&manager), &managers);
        assert_eq!(found, Some(("Kustomization flux/apps".to_owned(), check)));
    }
}

#[test]
fn the_labels_that_most_charts_set_and_half_a_flux_pair_are_no_claims() {
    for key in
        ["app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "kustomize.toolkit.fluxcd.io/name"]
    {
        assert_eq!(claimed(POD.at("a", "x").with(&["metadata", "labels", key], "Helm"), &[]), None, "{key}");
    }
}

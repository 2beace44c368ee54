//! What an ownership question asks of the cluster.

use serde_json::json;
use tenure_cluster::fake::Fake;
use tenure_core::ObjectRef;
use tenure_core::ownership::Source;
use tenure_core::rules::Rules;

use super::fixtures::*;
use crate::{impact, orphans, tree, why};

/// Each namespace has a release of two ConfigMaps, and three Pods. The ConfigMap `app` owns two of the Pods, and the
/// Namespace `shop` owns the third.
fn populated() -> Fake {
    let owned_by = |owner: &ObjectRef, mut object: serde_json::Value| {
        object["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": owner.kind, "name": owner.name, "uid": uid(owner)}]);
        object
    };
    let cluster = cluster();
    for namespace in NAMESPACES {
        let members = ["app", "other"].map(|name| config_map(namespace, name, "1"));
        put(&cluster, release_record(namespace, "app", 1, &members));
        let [app, _] = members.map(|member| put(&cluster, of_release("app", member)));
        put(&cluster, owned_by(&app, object("Pod", namespace, "one")));
        put(&cluster, owned_by(&app, object("Pod", namespace, "two")));
        put(
            &cluster,
            owned_by(&ObjectRef::new("", "Namespace", "", "shop"), object("Pod", namespace, "three")),
        );
    }
    cluster
}

#[test]
fn no_question_makes_a_request_twice_whatever_the_users_rights() {
    type Question = fn(&Fake);
    let questions: [(&str, Question); 7] = [
        ("why", |cluster| drop(why(cluster, &named("pod/one")[0]).unwrap())),
        ("tree", |cluster| drop(tree(cluster, Rules::NONE, &named("configmap/app")[0]).unwrap())),
        ("tree of a namespace", |cluster| {
            drop(tree(cluster, Rules::NONE, &named("namespace/shop")[0]).unwrap())
        }),
        ("impact", |cluster| drop(impact(cluster, Rules::NONE, &named("configmap/app")[0]).unwrap())),
        ("impact of a namespace", |cluster| {
            drop(impact(cluster, Rules::NONE, &named("namespace/shop")[0]).unwrap())
        }),
        ("orphans", |cluster| drop(orphans(cluster, Rules::NONE, false, false))),
        ("orphans -A", |cluster| drop(orphans(cluster, Rules::NONE, true, false))),
    ];
    for (name, ask) in questions {
        let restricted =
            |may_list_namespaces| populated().listing_only(&["bank", "shop"], may_list_namespaces);
        for cluster in [populated(), restricted(true), restricted(false)] {
            ask(&cluster);
            let mut requests = cluster.requests();
            // The reader lists namespaces for itself, to learn where the user may read.
            if let Some(index) = requests.iter().position(|request| request == "list namespaces *") {
                requests.remove(index);
            }
            assert!(requests.iter().any(|request| request.starts_with("list")), "{name}");
            assert_eq!(requests.windows(2).find(|pair| pair[0] == pair[1]), None, "{name}");
        }
    }
}

#[test]
fn a_list_of_the_whole_cluster_answers_for_each_namespace() {
    let cluster = populated();
    impact(&cluster, Rules::NONE, &named("namespace/shop")[0]).unwrap();
    let mut requests = cluster.requests();
    requests.retain(|request| request.starts_with("list pods"));
    assert_eq!(requests, ["list pods *"]);
}

#[test]
fn managers_are_sought_beside_the_object_though_namespaces_may_not_be_listed() {
    let cluster = cluster().listing_only(&["bank"], false);
    let manager = put(&cluster, object("Kustomization", "bank", "apps"));
    let found = crate::ownership::observe(&cluster).managers(&ObjectRef::new("", "ConfigMap", "bank", "a"));
    assert_eq!(Vec::from_iter(found.objects.iter().map(|it| it.id())), [&manager]);
    assert_eq!(details(&found.gaps), ["list kustomizations *"]);
}

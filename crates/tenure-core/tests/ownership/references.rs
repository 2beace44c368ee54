//! Resolving a reference, choosing the owner, and following controllers.

use serde_json::Value;
use tenure_core::Reason;
use tenure_core::ownership::Decision::{Denied, Undecided};
use tenure_core::ownership::{End, Outcome, Owner, View};

use crate::cluster::Cluster;
use crate::objects::*;
use crate::policy::Policy;

fn word(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Found(_) => "Found".to_owned(),
        Outcome::Unknown(gap) => format!("{:?}", gap.reason),
        other => format!("{other:?}"),
    }
}

/// Resolves a reference in a cluster with the ConfigMap, Widget and Secret `a/x` and the Node `x`.
fn outcomes<const N: usize>(holder: Draft, references: [Value; N]) -> Vec<String> {
    let holder = holder.with_references(references);
    let owners = [CONFIG_MAP.at("a", "x"), WIDGET.at("a", "x"), SECRET.at("a", "x"), NODE.at("", "x")];
    let mut cluster = Cluster::of(owners.iter().chain([&holder]));
    cluster.get_gaps = vec![APPLICATION.gap("a", Reason::ReadFailed)];
    let policy = Policy::of(&[(SECRET, "a", Denied), (HELM_RELEASE, "a", Undecided)]);
    let resolved = View::new(&cluster, &policy).references(&holder.id).found.unwrap();
    resolved.iter().map(|resolved| word(&resolved.outcome)).collect()
}

fn to(kind: Kind) -> Value {
    kind.at("", "x").reference()
}

fn altered(key: &str, value: &str) -> Value {
    CONFIG_MAP.at("a", "x").reference_with(key, value)
}

fn pod() -> Draft {
    POD.at("a", "pod")
}

#[test]
fn references_keep_their_order_and_each_has_its_outcome() {
    let references = [
        to(WIDGET),
        to(POD),
        altered("uid", "old"),
        to(SECRET),
        to(APPLICATION),
        to(HELM_RELEASE),
        to(EVENT),
    ];
    let expected = ["Found", "Absent", "Replaced", "Withheld", "ReadFailed", "AccessUndecided", "Excluded"];
    assert_eq!(outcomes(pod(), references), expected);
}

#[test]
fn a_uid_under_another_name_or_namespace_is_absent() {
    assert_eq!(outcomes(pod(), [altered("name", "y")]), ["Absent"]);
    assert_eq!(outcomes(POD.at("b", "pod"), [to(CONFIG_MAP), to(NODE)]), ["Absent", "Found"]);
}

#[test]
fn a_cluster_scoped_object_cannot_name_a_namespaced_kind() {
    assert_eq!(outcomes(CLUSTER_ROLE.at("", "role"), [to(CONFIG_MAP), to(NODE)]), ["Invalid", "Found"]);
}

#[test]
fn a_malformed_reference_is_invalid() {
    let faults = [
        ("uid", ""),
        ("kind", ""),
        ("name", ""),
        ("name", "../x"),
        ("apiVersion", ""),
        ("apiVersion", "a/b/c"),
    ];
    assert_eq!(outcomes(pod(), faults.map(|(key, value)| altered(key, value))), ["Invalid"; 6]);
}

#[test]
fn any_served_version_will_do_and_no_other() {
    let versions = ["example.com/v2", "example.com/v0", "dead.example.com/v1"];
    let references = versions.map(|version| WIDGET.at("a", "x").reference_with("apiVersion", version));
    assert_eq!(outcomes(pod(), references), ["Found", "KindUnknown", "KindUnknown"]);
}

#[test]
fn a_kind_is_spelled_exactly_or_in_lower_case() {
    let references = ["configmap", "CONFIGMAP", "configMap"].map(|kind| altered("kind", kind));
    assert_eq!(outcomes(pod(), references), ["Found", "KindUnknown", "KindUnknown"]);
}

#[test]
fn a_list_kind_is_absent_and_has_the_scope_of_its_items() {
    let lists = || ["ConfigMapList", "NodeList", "configmapList"].map(|kind| altered("kind", kind));
    assert_eq!(outcomes(pod(), lists()), ["Absent", "Absent", "KindUnknown"]);
    assert_eq!(outcomes(CLUSTER_ROLE.at("", "role"), lists()), ["Invalid", "Absent", "KindUnknown"]);
}

#[test]
fn the_owner_is_the_controller_whatever_its_outcome_or_else_the_only_reference() {
    let (widget, secret) = (WIDGET.at("a", "widget"), SECRET.at("a", "secret"));
    let owner = |references: &[Value]| {
        let pod = pod().with_references(references.to_vec());
        let (cluster, policy) = (Cluster::of([&widget, &secret, &pod]), Policy::of(&[(SECRET, "a", Denied)]));
        let answer = View::new(&cluster, &policy).owner(&pod.id);
        match answer.found.unwrap() {
            Owner::One(resolved) => {
                (format!("{} {}", word(&resolved.outcome), resolved.target.name), answer.complete)
            }
            other => (format!("{other:?}"), answer.complete),
        }
    };
    let controller = |draft: Draft| draft.reference_with("controller", true);
    assert_eq!(owner(&[]), ("None".into(), true));
    assert_eq!(owner(&[widget.reference()]), ("Found widget".into(), true));
    assert_eq!(owner(&[widget.reference(), secret.reference()]), ("Several".into(), true));
    assert_eq!(owner(&[widget.reference(), controller(secret.clone())]), ("Withheld secret".into(), false));
    assert_eq!(
        owner(&[widget.reference(), controller(pod().with_uid("old"))]),
        ("Replaced pod".into(), true)
    );
}

/// The length and the end of the first object's chain.
fn chain(drafts: &[Draft]) -> (usize, End) {
    let chain = Cluster::of(drafts).view().chain(&drafts[0].id).found.unwrap();
    (chain.objects.len(), chain.end)
}

#[test]
fn a_chain_follows_controllers_only() {
    let owners = [WIDGET.at("a", "x"), NODE.at("", "x")];
    assert_eq!(chain(&[pod().with_references([to(WIDGET)]), owners[0].clone()]), (1, End::Root));
    assert_eq!(chain(&[pod().with_references(owners.iter().map(Draft::reference))]), (1, End::Several));
}

#[test]
fn a_node_stays_out_of_the_chain() {
    let node = NODE.at("", "node");
    let mirror = pod().controlled_by(&node);
    assert_eq!(chain(&[mirror.clone(), node.clone()]), (1, End::Root));
    assert_eq!(chain(&[mirror, node.with_uid("new")]), (1, End::Replaced));
}

#[test]
fn a_chain_that_stops_carries_the_reference() {
    let pod = pod().controlled_by(&WIDGET.at("a", "gone"));
    let chain = Cluster::of([&pod]).view().chain(&pod.id).found.unwrap();
    assert_eq!((chain.end, chain.last.unwrap().reference.name.as_str()), (End::Absent, "gone"));
}

#[test]
fn a_cycle_ends_a_chain_before_its_length_does() {
    let link = |index: usize| WIDGET.at("a", &index.to_string());
    let ring =
        |size| Vec::from_iter((0..size).map(|index| link(index).controlled_by(&link((index + 1) % size))));
    assert_eq!(chain(&ring(1)), (1, End::Cycle));
    assert_eq!(chain(&ring(17)), (17, End::Cycle));
    assert_eq!(chain(&ring(18)), (17, End::Truncated));
    assert_eq!(chain(&ring(18)[..17]), (17, End::Absent));
}

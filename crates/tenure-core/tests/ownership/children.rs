//! Which objects are children, which gaps count, and when the answer is narrowed.

use tenure_core::Reason::{self, KindUnknown, ReadFailed};
use tenure_core::ownership::Decision::{Denied, Undecided};
use tenure_core::ownership::{Access, Unrestricted, View};
use tenure_core::questions::tree;

use crate::cluster::Cluster;
use crate::objects::*;
use crate::policy::Policy;

#[test]
fn a_child_has_a_reference_that_is_found_and_not_merely_the_uid() {
    let owner = WIDGET.at("a", "owner");
    let cluster = Cluster::of(&[
        POD.at("a", "controlled").controlled_by(&owner),
        SECRET.at("a", "also-owned").with_references([owner.reference(), owner.reference()]),
        POD.at("a", "misnamed").with_references([owner.reference_with("name", "other")]),
        POD.at("b", "elsewhere").controlled_by(&owner),
        NODE.at("", "cluster-scoped").controlled_by(&owner),
        WIDGET.at("b", "owner"),
        owner.clone(),
    ]);
    let answer = cluster.view().children(&owner.id);
    assert!(answer.complete);
    assert_eq!(names(&answer.found.unwrap().objects), ["controlled", "also-owned"]);
}

#[test]
fn a_cluster_scoped_owner_is_searched_in_the_callers_namespaces_and_cluster_wide() {
    let node = NODE.at("", "node");
    let children = [POD.at("a", "mine"), POD.at("b", "theirs"), CLUSTER_ROLE.at("", "role")];
    let cluster = Cluster::of(children.map(|child| child.controlled_by(&node)).iter().chain([&node]));
    let found = View::new(&cluster, &Policy::default().within(&["a"])).children(&node.id).found.unwrap();
    assert_eq!(names(&found.objects), ["mine", "role"]);
}

/// Whether a failed search of that kind and namespace is a gap in the owner's children.
fn counts(owner: &Draft, kind: Kind, namespace: &str, policy: &Policy) -> bool {
    let mut cluster = Cluster::of([owner]);
    cluster.search_gaps = vec![kind.gap(namespace, ReadFailed)];
    let answer = View::new(&cluster, policy).children(&owner.id);
    assert_eq!(answer.found.unwrap().gaps.is_empty(), answer.complete);
    !answer.complete
}

#[test]
fn a_gap_without_a_kind_always_counts() {
    assert!(counts(&NODE.at("", "node"), ANY_KIND, "b", &Policy::default().within(&["a"])));
}

#[test]
fn a_gap_with_a_namespace_is_judged_there() {
    let policy = Policy::of(&[(POD, "", Denied), (POD, "b", Denied), (POD, "c", Undecided)]);
    assert_eq!(
        ["a", "b", "c"].map(|here| counts(&NODE.at("", "node"), POD, here, &policy)),
        [true, false, true]
    );
}

#[test]
fn a_gap_without_a_namespace_counts_if_a_searched_namespace_is_not_denied() {
    let (node, policy) = (NODE.at("", "node"), Policy::of(&[(POD, "", Denied), (POD, "b", Denied)]));
    assert!(counts(&WIDGET.at("a", "owner"), POD, "", &policy));
    assert!(!counts(&WIDGET.at("b", "owner"), POD, "", &policy));
    assert!(counts(&node, POD, "", &policy.clone().within(&["a", "b"])));
    assert!(!counts(&node, POD, "", &policy.within(&["b"])));
}

#[test]
fn a_gap_is_judged_cluster_wide_for_a_cluster_scoped_or_unlisted_kind_and_in_all_namespaces() {
    let (widget, unlisted) = (WIDGET.at("a", "owner"), Kind { kind: "Gadget", ..WIDGET });
    for (owner, kind) in [(&widget, CLUSTER_ROLE), (&widget, unlisted), (&NODE.at("", "node"), POD)] {
        assert!(counts(owner, kind, "", &Policy::of(&[(kind, "a", Denied)])), "{kind:?}");
        assert!(!counts(owner, kind, "", &Policy::of(&[(kind, "", Denied)])), "{kind:?}");
    }
}

#[test]
fn gaps_are_sorted_and_distinct() {
    let node = NODE.at("", "node");
    let mut cluster = Cluster::of([&node]);
    let failed = [(WIDGET, "a"), (POD, "b"), (POD, "a"), (POD, "b")];
    cluster.search_gaps = failed.map(|(kind, namespace)| kind.gap(namespace, ReadFailed)).to_vec();
    let gaps = cluster.view().children(&node.id).found.unwrap().gaps;
    assert_eq!(
        places(&gaps),
        [("Pod", "a", ReadFailed), ("Pod", "b", ReadFailed), ("Widget", "a", ReadFailed)]
    );
}

#[test]
fn a_candidate_captured_as_unavailable_is_a_gap_and_one_captured_as_absent_stays_absent() {
    let owner = WIDGET.at("a", "owner");
    let [failing, late] = [POD, SECRET].map(|kind| kind.at("a", "child").controlled_by(&owner));
    let mut cluster = Cluster::of([&owner, &failing]);
    cluster.get_gaps = vec![POD.gap("a", ReadFailed)];
    let mut view = cluster.view();
    view.read(&failing.id);
    view.read(&late.id);
    cluster.put(&late);
    let children = view.children(&owner.id).found.unwrap();
    assert_eq!((names(&children.objects), places(&children.gaps)), (vec![], vec![("Pod", "a", ReadFailed)]));
}

#[test]
fn an_unknown_reference_to_the_subject_is_a_gap_unless_another_is_found() {
    let owner = WIDGET.at("a", "owner");
    let unserved = owner.reference_with("apiVersion", "example.com/v0");
    for (references, children, gaps) in [
        (vec![unserved.clone()], vec![], vec![("Widget", "a", KindUnknown)]),
        (vec![owner.reference_with("kind", "WIDGET")], vec![], vec![("WIDGET", "a", KindUnknown)]),
        (vec![owner.reference_with("kind", "Gadget")], vec![], vec![]),
        (vec![unserved, owner.reference()], vec!["pod"], vec![]),
    ] {
        let cluster = Cluster::of([&owner, &POD.at("a", "pod").with_references(references)]);
        let found = cluster.view().children(&owner.id).found.unwrap();
        assert_eq!((names(&found.objects), places(&found.gaps)), (children, gaps));
    }
}

#[test]
fn any_restriction_narrows_which_leaves_children_whole_and_a_tree_incomplete() {
    let owner = WIDGET.at("a", "owner");
    let mut cluster = Cluster::of([&owner]);
    let verdicts = |cluster: &Cluster, access: &dyn Access| {
        let answer = View::new(cluster, access).children(&owner.id);
        let tree = tree(&mut cluster.inquiry(access), &owner.id);
        [answer.found.unwrap().narrowed, answer.complete, tree.heading.coverage.complete]
    };
    assert_eq!(verdicts(&cluster, &Unrestricted), [false, true, true]);
    assert_eq!(verdicts(&cluster, &Policy::of(&[(SECRET, "b", Denied)])), [true, true, false]);
    cluster.search_gaps = vec![SECRET.gap("a", Reason::Denied)];
    assert_eq!(verdicts(&cluster, &Unrestricted), [true, true, false]);
}

//! Which managers record an object, and what the search could not see.

use tenure_core::Gap;
use tenure_core::Reason::{NotCollected, NotSynced, ReadFailed};
use tenure_core::ownership::Decision::{Denied, Undecided};
use tenure_core::ownership::{Managers, View};

use crate::cluster::Cluster;
use crate::objects::*;
use crate::policy::Policy;

fn pod() -> Draft {
    POD.at("a", "pod")
}

/// The Pod's managers, and whether that answer is complete.
fn search(managers: &[Draft], gaps: &[Gap], policy: &Policy) -> (Managers, bool) {
    let mut cluster = Cluster::of(managers.iter().chain([&pod()]));
    cluster.search_gaps = gaps.to_vec();
    let answer = View::new(&cluster, policy).managers(&pod().id);
    (answer.found.unwrap(), answer.complete)
}

#[test]
fn readable_managers_are_recording_unreadable_or_remote() {
    let managers = [
        KUSTOMIZATION.at("a", "flux").listing([&pod()]),
        APPLICATION.at("a", "argo").listing([&pod()]),
        KUSTOMIZATION.at("a", "unrelated").listing([&POD.at("b", "pod")]),
        KUSTOMIZATION.at("b", "hidden").listing([&pod()]),
        HELM_RELEASE.at("a", "listless"),
        APPLICATION.at("a", "far").listing([&pod()]).remote(),
        APPLICATION.at("a", "far-and-unrelated").listing([]).remote(),
    ];
    let (found, complete) = search(&managers, &[], &Policy::of(&[(KUSTOMIZATION, "b", Denied)]));
    assert_eq!(names(&found.recording), ["argo", "flux"]);
    assert_eq!((names(&found.unreadable), names(&found.remote)), (vec!["listless"], vec!["far"]));
    assert!(!complete);
}

#[test]
fn only_gaps_that_the_caller_may_see_are_shown_but_all_are_unsearched() {
    let gaps = ["a", "b"].map(|namespace| KUSTOMIZATION.gap(namespace, ReadFailed));
    let (found, _) = search(&[], &gaps, &Policy::of(&[(KUSTOMIZATION, "b", Denied)]));
    assert_eq!(places(&found.gaps), [("Kustomization", "a", ReadFailed)]);
    assert_eq!(
        ["a", "b", "c"].map(|here| found.was_searched(&KUSTOMIZATION.at(here, "x").id)),
        [false, false, true]
    );
    assert!(found.was_searched(&HELM_RELEASE.at("a", "x").id));
}

#[test]
fn a_gap_that_is_not_shown_leaves_the_answer_incomplete_if_it_covers_the_callers_namespace() {
    let policy = Policy::of(&[(KUSTOMIZATION, "", Denied)]).within(&["a"]);
    for (namespace, expected) in [("", false), ("b", true)] {
        let (found, complete) = search(&[], &[KUSTOMIZATION.gap(namespace, ReadFailed)], &policy);
        assert_eq!((found.gaps, complete), (vec![], expected));
    }
}

#[test]
fn only_a_gap_for_uncollected_namespaces_spares_the_managers_that_the_source_holds() {
    let (held, other) = ([KUSTOMIZATION.at("a", "held").listing([])], KUSTOMIZATION.at("b", "other"));
    for (namespace, reason, expected) in
        [("", NotCollected, [true, false]), ("", NotSynced, [false, false]), ("a", ReadFailed, [false, true])]
    {
        let (found, _) = search(&held, &[KUSTOMIZATION.gap(namespace, reason)], &Policy::default());
        assert_eq!([&held[0], &other].map(|manager| found.was_searched(&manager.id)), expected, "{reason:?}");
    }
}

#[test]
fn an_undecided_check_is_flagged_whether_or_not_a_manager_is_there() {
    let policy = Policy::of(&[(KUSTOMIZATION, "b", Undecided)]).within(&["a", "b"]);
    for managers in [vec![], vec![KUSTOMIZATION.at("b", "hidden").listing([&pod()])]] {
        let (found, complete) = search(&managers, &[], &policy);
        assert_eq!((found.undecided, found.recording.len(), complete), (true, 0, false));
    }
}

#[test]
fn an_undecided_check_of_a_candidate_is_flagged_though_the_cluster_wide_one_was_decided() {
    let managers = [KUSTOMIZATION.at("b", "hidden").listing([&pod()])];
    assert!(search(&managers, &[], &Policy::of(&[(KUSTOMIZATION, "b", Undecided)])).0.undecided);
}

#[test]
fn a_manager_captured_as_unavailable_absent_or_another_becomes_a_gap() {
    let managers =
        ["absent", "failing", "replaced"].map(|here| KUSTOMIZATION.at(here, "x").listing([&pod()]));
    let mut cluster = Cluster::of([&pod(), &managers[2].clone().with_uid("old")]);
    cluster.get_gaps = vec![KUSTOMIZATION.gap("failing", ReadFailed)];
    let mut view = cluster.view();
    for manager in &managers {
        view.read(&manager.id);
        cluster.put(manager);
    }
    let found = view.managers(&pod().id).found.unwrap();
    let expected = [("absent", NotSynced), ("failing", ReadFailed), ("replaced", NotSynced)];
    assert_eq!(places(&found.gaps), expected.map(|(namespace, reason)| ("Kustomization", namespace, reason)));
    assert!(found.recording.is_empty());
}

#[test]
fn managers_are_searched_once_and_judged_by_their_lists_of_that_moment() {
    let manager = KUSTOMIZATION.at("a", "apps").listing([]);
    let cluster = Cluster::of([&pod(), &manager]);
    let mut view = cluster.view();
    view.read(&manager.id);
    for now in [manager.clone().listing([&pod()]), manager] {
        cluster.put(&now);
        assert_eq!(names(&view.managers(&pod().id).found.unwrap().recording), ["apps"]);
    }
}

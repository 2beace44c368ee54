//! How the entries of a list are read and counted.

use tenure_core::Reason::{AccessUndecided, NotSynced, ReadFailed};
use tenure_core::ownership::Decision::{Denied, Undecided};
use tenure_core::ownership::{ListState, View};

use crate::cluster::Cluster;
use crate::objects::*;
use crate::policy::Policy;

#[test]
fn present_entries_are_listed_and_the_rest_counted() {
    let present = ["a", "denied", "undecided", "failing"].map(|namespace| POD.at(namespace, namespace));
    let others = [POD.at("a", "a"), POD.at("a", "gone"), EVENT.at("a", "event")];
    let manager = KUSTOMIZATION.at("a", "apps").listing(present.iter().chain(&others));
    let mut cluster = Cluster::of(present.iter().chain([&manager]));
    cluster.get_gaps = vec![POD.gap("failing", ReadFailed)];
    let policy = Policy::of(&[(POD, "denied", Denied), (POD, "undecided", Undecided)]);
    let answer = View::new(&cluster, &policy).members(&manager.id);
    let members = answer.found.unwrap();
    assert_eq!((members.list, answer.complete), (Some(ListState::Recorded), false));
    assert_eq!(names(&members.objects), ["a"]);
    assert_eq!((members.missing, members.withheld, members.unknown), (1, 1, 2));
    assert_eq!(
        places(&members.gaps),
        [("Pod", "failing", ReadFailed), ("Pod", "undecided", AccessUndecided)]
    );
    assert!(!format!("{members:?}").contains("denied"));
}

#[test]
fn any_other_kind_has_no_members() {
    let pod = POD.at("a", "pod");
    let widget = WIDGET.at("a", "widget").listing([&pod]);
    let answer = Cluster::of([&pod, &widget]).view().members(&widget.id);
    let members = answer.found.unwrap();
    assert_eq!((members.list, members.objects.len(), answer.complete), (None, 0, true));
}

#[test]
fn a_list_is_read_afresh_each_time() {
    let (first, second) = (POD.at("a", "first"), POD.at("a", "second"));
    let manager = HELM_RELEASE.at("a", "apps").listing([&first]);
    let cluster = Cluster::of([&first, &second, &manager]);
    let mut view = cluster.view();
    assert_eq!(names(&view.members(&manager.id).found.unwrap().objects), ["first"]);
    cluster.put(&manager.clone().listing([&second]));
    assert_eq!(names(&view.members(&manager.id).found.unwrap().objects), ["second"]);
}

#[test]
fn a_manager_that_the_source_lacks_or_cannot_read_gives_just_a_gap() {
    let pod = POD.at("a", "pod");
    for (namespace, reason) in [("replaced", NotSynced), ("deleted", NotSynced), ("failing", ReadFailed)] {
        let manager = KUSTOMIZATION.at(namespace, "apps").listing([&pod]);
        let mut cluster = Cluster::of([&pod]);
        cluster.get_gaps = vec![KUSTOMIZATION.gap("failing", ReadFailed)];
        let mut view = cluster.view();
        view.supply(manager.object());
        view.read(&manager.id);
        cluster.put(&KUSTOMIZATION.at("replaced", "apps").with_uid("new").listing([&pod]));
        let members = view.members(&manager.id).found.unwrap();
        assert_eq!((members.list, members.objects.len()), (None, 0));
        assert_eq!(places(&members.gaps), [("Kustomization", namespace, reason)]);
    }
}

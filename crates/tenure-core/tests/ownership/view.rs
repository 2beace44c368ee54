//! Reads, access, capture and supplying.

use tenure_core::Reason;
use tenure_core::ownership::Decision::{Allowed, Denied, Undecided};
use tenure_core::ownership::{End, Kinds, Object, Read, Scope, Source, Unrestricted, View};

use crate::cluster::Cluster;
use crate::objects::*;
use crate::policy::Policy;

/// The uid of the object that a read finds, or why it finds none.
fn seen(view: &mut View<'_>, draft: &Draft) -> String {
    match view.read(&draft.id) {
        Read::Present(object) => object.uid().to_owned(),
        Read::Unavailable(gap) => format!("{:?}", gap.reason),
        other => format!("{other:?}"),
    }
}

#[test]
fn what_a_source_does_not_implement_is_unavailable() {
    struct Bare(Kinds);
    impl Source for Bare {
        fn kinds(&self) -> &Kinds {
            &self.0
        }
    }
    let mut source = Bare(Kinds::default());
    source.0.add("v1", "Pod", "pods", Scope::Namespaced);
    let (mut view, supplied) = (View::new(&source, &Unrestricted), POD.at("a", "supplied"));
    view.supply(supplied.object());
    assert_eq!(seen(&mut view, &POD.at("a", "pod")), "NotCollected");
    assert_eq!(places(&view.children(&supplied.id).found.unwrap().gaps), [("", "a", Reason::NotCollected)]);
    assert!(!view.managers(&supplied.id).complete);
}

#[test]
fn the_source_is_not_asked_unless_access_is_allowed() {
    let pods = ["a", "b", "c", "unlisted"].map(|namespace| POD.at(namespace, "pod"));
    let cluster = Cluster::of(&pods);
    let policy = Policy::of(&[(POD, "b", Denied), (POD, "c", Undecided)]).within(&["a", "b", "c"]);
    let mut view = View::new(&cluster, &policy);
    assert_eq!(
        pods.each_ref().map(|pod| seen(&mut view, pod)),
        ["pod", "Withheld", "AccessUndecided", "Withheld"]
    );
    assert_eq!(
        pods.each_ref().map(|pod| view.read(&pod.id).decision()),
        [Allowed, Denied, Undecided, Denied]
    );
    assert_eq!(cluster.asked.take(), [pods[0].id.clone()]);
}

#[test]
fn a_place_in_the_wrong_scope_is_absent_without_asking_the_source() {
    let cluster = Cluster::of([]);
    assert_eq!(seen(&mut cluster.view(), &NODE.at("a", "node")), "Absent");
    assert_eq!(seen(&mut cluster.view(), &POD.at("", "pod")), "Absent");
    assert_eq!(cluster.asked.take(), []);
}

#[test]
fn events_of_both_groups_are_excluded() {
    let pod = POD.at("a", "pod");
    let events = [CORE_EVENT, EVENT].map(|kind| kind.at("a", "event").controlled_by(&pod));
    let cluster = Cluster::of(events.iter().chain([&pod]));
    let mut view = cluster.view();
    assert!(view.children(&pod.id).found.unwrap().objects.is_empty());
    assert_eq!(events.map(|event| seen(&mut view, &event)), ["Excluded", "Excluded"]);
}

#[test]
fn an_answer_without_a_present_subject_says_nothing_else() {
    let hidden = POD.at("b", "hidden");
    let (cluster, policy) = (Cluster::of([&hidden]), Policy::of(&[(POD, "b", Denied)]));
    for subject in [hidden, POD.at("a", "absent")] {
        let answer = View::new(&cluster, &policy).chain(&subject.id);
        assert!(answer.found.is_none() && !answer.complete, "{answer:?}");
    }
}

#[test]
fn the_first_read_is_kept_by_its_view_and_by_no_other() {
    let (pod, late) = (POD.at("a", "pod"), POD.at("a", "late"));
    let cluster = Cluster::of([&pod]);
    let both = |view: &mut View<'_>| [seen(view, &pod), seen(view, &late)];
    let mut view = cluster.view();
    assert_eq!(both(&mut view), ["pod", "Absent"]);
    cluster.put(&pod.clone().with_uid("new"));
    cluster.put(&late);
    assert_eq!(both(&mut view), ["pod", "Absent"]);
    assert_eq!(both(&mut cluster.view()), ["new", "late"]);
}

#[test]
fn a_sight_in_a_search_is_kept_and_dependents_are_searched_once() {
    let owner = WIDGET.at("a", "owner");
    let pod = POD.at("a", "pod").controlled_by(&owner);
    let cluster = Cluster::of([&owner, &pod]);
    let mut view = cluster.view();
    view.children(&owner.id);
    cluster.delete(&pod);
    cluster.put(&POD.at("a", "late").controlled_by(&owner));
    assert_eq!(names(&view.chain(&pod.id).found.unwrap().objects), ["pod", "owner"]);
    assert_eq!(names(&view.children(&owner.id).found.unwrap().objects), ["pod"]);
}

#[test]
fn a_later_search_does_not_change_captured_references() {
    let (old, new) = (WIDGET.at("a", "old"), WIDGET.at("a", "new"));
    let pod = POD.at("a", "pod").controlled_by(&old);
    let mut cluster = Cluster::of([&old, &new, &pod]);
    cluster.unindexed = true;
    let mut view = cluster.view();
    view.read(&pod.id);
    cluster.put(&pod.controlled_by(&new));
    assert!(view.children(&new.id).found.unwrap().objects.is_empty());
    assert_eq!(names(&view.children(&old.id).found.unwrap().objects), ["pod"]);
}

#[test]
fn a_supplied_object_replaces_only_an_absent_or_unavailable_read() {
    let mut cluster = Cluster::of([&POD.at("present", "pod")]);
    cluster.get_gaps = vec![
        POD.gap("failing", Reason::ReadFailed),
        POD.gap("refused", Reason::Denied),
        POD.gap("source-undecided", Reason::AccessUndecided),
    ];
    let policy = Policy::of(&[(POD, "denied", Denied), (POD, "undecided", Undecided)]);
    for (kind, namespace, expected) in [
        (POD, "absent", "supplied"),
        (POD, "failing", "supplied"),
        (POD, "present", "pod"),
        (POD, "denied", "Withheld"),
        (POD, "refused", "Withheld"),
        (POD, "undecided", "AccessUndecided"),
        (POD, "source-undecided", "AccessUndecided"),
        (EVENT, "absent", "Excluded"),
    ] {
        let (mut view, draft) =
            (View::new(&cluster, &policy), kind.at(namespace, "pod").with_uid("supplied"));
        view.supply(draft.object());
        assert_eq!(seen(&mut view, &draft), expected, "{}", draft.id);
    }
}

#[test]
fn supplying_after_asking_changes_no_answer() {
    let owner = WIDGET.at("a", "owner");
    let pod = POD.at("a", "pod").controlled_by(&owner);
    let cluster = Cluster::of([&pod]);
    let mut view = cluster.view();
    view.chain(&pod.id);
    view.supply(owner.object());
    assert_eq!(view.chain(&pod.id).found.unwrap().end, End::Absent);
}

#[test]
fn finish_fails_once_the_source_has_changed_too_much() {
    let cluster = Cluster::of([]);
    assert!(cluster.view().finish().is_ok());
    let view = cluster.view();
    cluster.changed.set(true);
    assert!(view.finish().is_err());
}

#[test]
fn malformed_text_is_refused_without_being_quoted() {
    for json in ["hunter2", r#"{"metadata": "hunter2"}"#, r#"{"metadata": {"uid": "hunter2"}}"#] {
        let error = Object::from_json(&SECRET.group_kind(), json).unwrap_err();
        assert_eq!(error.to_string(), "the object's metadata cannot be read");
    }
}

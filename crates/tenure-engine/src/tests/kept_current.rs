//! A [`Drift`] that is told of each change has the findings of a fresh `compare`.

use std::collections::HashSet;

use tenure_cluster::fake::Fake;
use tenure_core::ObjectRef;
use tenure_core::drift::{DriftReport, Policy};

use super::fixtures::*;
use crate::{Baseline, DiffOptions, Drift, observed};

/// A cluster, and a `Drift` that follows it.
struct Followed<'r> {
    cluster: &'r Fake,
    baseline: &'r Baseline,
    drift: Drift<'r>,
}

impl<'r> Followed<'r> {
    fn new(cluster: &'r Fake, baseline: &'r Baseline, policy: &'r Policy) -> Self {
        Self { cluster, baseline, drift: Drift::new(cluster, baseline, policy).unwrap() }
    }

    /// Tells the `Drift` of these changes, checks that its whole report is that of `compare`, and gives its findings.
    #[track_caller]
    fn after<const N: usize>(&mut self, changed: [ObjectRef; N]) -> Vec<String> {
        self.drift.update(&HashSet::from(changed)).unwrap();
        let report = |findings| {
            serde_json::to_value(DriftReport::new(observed(self.cluster), findings, &Policy::default()))
                .unwrap()
        };
        let fresh = findings(self.cluster, self.baseline);
        assert_eq!(lines(&self.drift.findings()), lines(&fresh));
        assert_eq!(report(self.drift.findings()), report(fresh));
        lines(&self.drift.findings())
    }
}

#[test]
fn a_kept_diff_equals_a_fresh_one_as_objects_change_come_and_go() {
    let (cluster, policy) = (cluster(), Policy::default());
    let [a, b, old] = ["a", "b", "old"].map(|name| config_map("shop", name, "1"));
    let baseline = set_baseline(&[a.clone(), b.clone()], DiffOptions::default());
    let a_id = put(&cluster, member(a.clone()));
    let old_id = put(&cluster, member(old.clone()));
    let mut followed = Followed::new(&cluster, &baseline, &policy);

    assert_eq!(followed.after([]), ["shop/a InSync", "shop/b Missing"]);
    assert_eq!(
        followed.after([put(&cluster, set_parent(&["shop"]))]),
        ["shop/a InSync", "shop/b Missing", "shop/old Extra"]
    );
    assert_eq!(
        followed.after([put(&cluster, edited(member(a))), put(&cluster, member(b))]),
        ["shop/a Drifted", "shop/b InSync", "shop/old Extra"]
    );
    assert_eq!(
        followed.after([remove(&cluster, &a_id), remove(&cluster, &old_id)]),
        ["shop/a Missing", "shop/b InSync"]
    );
    assert_eq!(
        followed.after([put(&cluster, member(old))]),
        ["shop/a Missing", "shop/b InSync", "shop/old Extra"]
    );
}

#[test]
fn with_owned_both_leave_out_an_object_until_the_set_marks_it() {
    let (cluster, policy, a) = (cluster(), Policy::default(), config_map("shop", "a", "1"));
    let baseline =
        set_baseline(std::slice::from_ref(&a), DiffOptions { owned: true, ..DiffOptions::default() });
    put(&cluster, a.clone());
    let mut followed = Followed::new(&cluster, &baseline, &policy);

    assert_eq!(followed.after([]), ["shop/a Unobserved Filtered"]);
    assert_eq!(followed.after([put(&cluster, member(a.clone()))]), ["shop/a InSync"]);
    assert_eq!(followed.after([put(&cluster, edited(a))]), ["shop/a Unobserved Filtered"]);
}

#[test]
fn a_kept_scan_equals_a_fresh_one_as_applied_objects_change_come_and_go() {
    let (cluster, policy) = (cluster(), Policy::default());
    let baseline = Baseline::Records { all_namespaces: false };
    let a = applied(config_map("shop", "a", "1"));
    let a_id = put(&cluster, a.clone());
    let mut followed = Followed::new(&cluster, &baseline, &policy);

    assert_eq!(followed.after([]), ["shop/a InSync"]);
    assert_eq!(followed.after([put(&cluster, edited(a))]), ["shop/a Drifted"]);
    let [here, elsewhere] =
        ["shop", "bank"].map(|namespace| put(&cluster, applied(config_map(namespace, "b", "1"))));
    assert_eq!(followed.after([here, elsewhere]), ["shop/a Drifted", "shop/b InSync"]);
    assert_eq!(followed.after([remove(&cluster, &a_id)]), ["shop/b InSync"]);
}

#[test]
fn a_kept_scan_or_release_diff_follows_an_upgrade() {
    for baseline in [Baseline::Records { all_namespaces: true }, release_baseline("app")] {
        let (cluster, policy) = (cluster(), Policy::default());
        install(&cluster, "shop", "app");
        let mut followed = Followed::new(&cluster, &baseline, &policy);
        assert_eq!(followed.after([]), ["shop/app InSync"]);

        let upgraded = [config_map("shop", "app", "2"), config_map("shop", "new", "2")];
        assert_eq!(
            followed.after([put(&cluster, release_record("shop", "app", 2, &upgraded))]),
            ["shop/app Drifted", "shop/new Missing"]
        );
        assert_eq!(
            followed.after(upgraded.map(|object| put(&cluster, of_release("app", object)))),
            ["shop/app InSync", "shop/new InSync"]
        );
    }
}

#[test]
fn a_new_namespace_that_may_not_be_listed_opens_a_gap_in_a_kept_scan() {
    let (cluster, policy) = (cluster().listing_only(&NAMESPACES, true), Policy::default());
    let baseline = Baseline::Records { all_namespaces: true };
    let mut followed = Followed::new(&cluster, &baseline, &policy);
    let gap = "gap: list configmaps *".to_owned();
    assert!(!followed.after([]).contains(&gap));
    assert!(followed.after([put(&cluster, object("Namespace", "", "vault"))]).contains(&gap));
}

#[test]
fn a_change_to_an_undeclared_object_judges_nothing_again() {
    let (cluster, policy) = (cluster(), Policy::default());
    let baseline = set_baseline(&[config_map("shop", "a", "1")], DiffOptions::default());
    let mut drift = Drift::new(&cluster, &baseline, &policy).unwrap();
    let mut update =
        |name| drift.update(&HashSet::from([put(&cluster, config_map("shop", name, "1"))])).unwrap();
    assert_eq!(update("stranger"), None);
    assert_eq!(update("a"), Some(HashSet::from([ObjectRef::new("", "ConfigMap", "shop", "a")])));
}

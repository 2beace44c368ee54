//! A member that is not declared is extra, or is pruned, only when the whole set is declared.

use tenure_cluster::fake::Fake;
use tenure_core::Reason;
use tenure_core::apply::Action;
use tenure_core::deployers::apply_set::Subset;
use tenure_core::drift::Policy;

use super::fixtures::*;
use crate::apply::{ApplyOptions, Plan, plan};
use crate::{DiffOptions, Error};

/// The set has `shop/a`, `shop/old` and `bank/old`. Only `shop/a` is still declared.
fn cluster_with_set() -> Fake {
    let cluster = cluster();
    put(&cluster, set_parent(&["bank", "shop"]));
    put(&cluster, config_map("shop", "stranger", "1"));
    for (namespace, name) in [("shop", "a"), ("shop", "old"), ("bank", "old")] {
        put(&cluster, member(config_map(namespace, name, "1")));
    }
    cluster
}

fn diff(cluster: &Fake, subset: Subset) -> Vec<String> {
    let options = DiffOptions { subset, ..DiffOptions::default() };
    lines(&findings(cluster, &set_baseline(&[config_map("shop", "a", "1")], options)))
}

fn planned(cluster: &Fake, prune: bool, subset: Subset) -> Result<Plan<'_>, Error> {
    let options = ApplyOptions { prune, subset, ..ApplyOptions::default() };
    plan(cluster, manifests(&[config_map("shop", "a", "1")]), &set_name(), &Policy::default(), options)
}

fn subsets() -> [Subset; 4] {
    let whole = Subset::default();
    [
        Subset { has_selector: true, ..whole },
        Subset { is_part_of_build: true, ..whole },
        Subset { is_release: true, ..whole },
        Subset { replaces_environment: true, ..whole },
    ]
}

#[test]
fn an_undeclared_member_is_extra_in_each_namespace_that_the_parent_records() {
    let cluster = cluster_with_set();
    put(&cluster, member(config_map("lab", "unrecorded", "1")));
    assert_eq!(diff(&cluster, Subset::default()), ["bank/old Extra", "shop/a InSync", "shop/old Extra"]);
}

#[test]
fn a_subset_has_no_extras() {
    for subset in subsets() {
        assert_eq!(diff(&cluster_with_set(), subset), ["shop/a InSync"], "{subset:?}");
    }
}

#[test]
fn with_an_unreadable_parent_extras_are_sought_among_the_declared_kinds_and_there_is_a_gap() {
    let cluster = cluster_with_set().failing(|request| request.contains("secrets").then_some(Reason::Denied));
    assert_eq!(
        diff(&cluster, Subset::default()),
        ["shop/a InSync", "shop/old Extra", "gap: get secrets shop/web"]
    );
}

#[test]
fn a_plan_refuses_to_prune_a_subset_before_any_request() {
    let cluster = cluster_with_set();
    for subset in subsets() {
        assert!(matches!(planned(&cluster, true, subset), Err(Error::PartialSet(_))), "{subset:?}");
    }
    assert_eq!(cluster.requests(), [""; 0]);
}

#[test]
fn a_plan_names_undeclared_members_only_for_the_whole_set() {
    let cluster = cluster_with_set();
    let actions = |prune, subset| {
        Vec::from_iter(
            planned(&cluster, prune, subset).unwrap().report.objects.iter().map(|step| step.action),
        )
    };
    assert_eq!(actions(true, Subset::default()), [Action::Unchanged, Action::Prune, Action::Prune]);
    assert_eq!(actions(false, subsets()[0]), [Action::Unchanged]);
}

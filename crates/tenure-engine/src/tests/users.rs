//! The guard's `EditRecord`s name the users who made edits. Doing without them is a gap only for `--by`.

use tenure_core::Reason;
use tenure_core::drift::Policy;

use super::fixtures::*;
use crate::{Baseline, DiffOptions, compare};

/// `diff` of a ConfigMap that declares the value `1`, for a user who may not read `EditRecord`s.
fn diff(live_value: &str, by: &[&str]) -> Vec<String> {
    let cluster = cluster().failing(|request| request.contains("editrecords").then_some(Reason::Denied));
    put(&cluster, config_map("shop", "a", live_value));
    let baseline = Baseline::Sources(manifests(&[config_map("shop", "a", "1")]), DiffOptions::default());
    let policy = Policy { by: by.iter().map(|name| name.to_string().into()).collect(), ..Policy::default() };
    lines(&compare(&cluster, baseline, &policy, &|_, _| {}).unwrap())
}

#[test]
fn unreadable_edit_records_are_a_gap_only_where_by_must_select_among_drift() {
    assert_eq!(diff("2", &["alice"]), ["shop/a Drifted", "gap: list editrecords *"]);
    assert_eq!(diff("2", &[]), ["shop/a Drifted"]);
    assert_eq!(diff("1", &["alice"]), ["shop/a InSync"]);
}

//! A Helm release is found, absent, ambiguous or unreadable, and never the wrong one of these.

use tenure_cluster::fake::Fake;
use tenure_core::Reason;

use super::fixtures::*;
use crate::Baseline;

fn diff(cluster: &Fake, release: &str) -> Vec<String> {
    lines(&findings(cluster, &release_baseline(release)))
}

#[test]
fn a_release_is_absent_only_if_every_list_succeeded() {
    assert_eq!(diff(&cluster(), "app"), ["/app Missing"]);
    assert_eq!(diff(&cluster().listing_only(&NAMESPACES, true), "app"), ["/app Missing"]);
    assert_eq!(diff(&cluster().listing_only(&["shop"], true), "shop/app"), ["shop/app Missing"]);
    assert_eq!(diff(&cluster().listing_only(&["shop"], true), "app"), ["/app Unobserved Denied"]);
}

#[test]
fn a_bare_name_is_found_in_any_namespace_and_is_ambiguous_in_two() {
    let cluster = cluster();
    install(&cluster, "bank", "app");
    assert_eq!(diff(&cluster, "app"), ["bank/app InSync"]);

    install(&cluster, "shop", "app");
    assert_eq!(diff(&cluster, "app"), ["/app Unobserved Ambiguous"]);
    assert_eq!(diff(&cluster, "shop/app"), ["shop/app InSync"]);
}

#[test]
fn a_corrupt_record_marks_only_its_own_release() {
    let (cluster, mut corrupt) = (cluster(), release_record("shop", "broken", 1, &[]));
    corrupt["data"]["release"] = "AAAA".into();
    put(&cluster, corrupt);
    install(&cluster, "shop", "app");
    assert_eq!(diff(&cluster, "broken"), ["shop/broken Unobserved ReadFailed"]);
    assert_eq!(
        lines(&findings(&cluster, &Baseline::Records { all_namespaces: false })),
        ["shop/app InSync", "shop/broken Unobserved ReadFailed"]
    );
}

#[test]
fn a_record_that_cannot_be_fetched_is_unobserved_and_not_absent() {
    let cluster =
        cluster().failing(|request| request.starts_with("get secrets").then_some(Reason::Unreachable));
    install(&cluster, "shop", "app");
    assert_eq!(diff(&cluster, "app"), ["shop/app Unobserved Unreachable"]);
}

#[test]
fn the_objects_of_a_release_are_unobserved_for_a_user_who_may_not_read_secrets() {
    let cluster = cluster().failing(|request| request.contains("secrets").then_some(Reason::Denied));
    install(&cluster, "shop", "app");
    assert_eq!(
        lines(&findings(&cluster, &Baseline::Records { all_namespaces: false })),
        ["shop/app Unobserved Denied", "gap: list secrets shop"]
    );
}

//! No answer depends on an object that the caller may not read.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use tenure_core::Namespaces;
use tenure_core::ObjectRef;
use tenure_core::ownership::{Access, Decision};
use tenure_core::questions::{Below, impact, orphans, status, tree, why};

use crate::cluster::Cluster;
use crate::policy::Policy;
use crate::random;

fn may_read(policy: &Policy, object: &ObjectRef) -> bool {
    let is_listed = policy.namespaces().is_none_or(|namespaces| namespaces.contains(&object.namespace));
    (is_listed || object.namespace.is_empty())
        && policy.decide(&object.group_kind(), &object.namespace) == Decision::Allowed
}

/// One view answers every question, so that anything it captures for one question could leak into the next.
fn answers(cluster: &Cluster, policy: &Policy, subjects: &[ObjectRef]) -> Vec<String> {
    let inquiry = &mut cluster.inquiry(policy);
    let mut answers = Vec::new();
    for subject in subjects {
        let view = &mut inquiry.view;
        let managers = view.managers(subject);
        let searched =
            managers.found.iter().flat_map(|found| subjects.iter().map(|it| found.was_searched(it)));
        answers.extend([
            format!("references of {subject}: {:?}", view.references(subject)),
            format!("owner of {subject}: {:?}", view.owner(subject)),
            format!("chain of {subject}: {:?}", view.chain(subject)),
            format!("children of {subject}: {:?}", view.children(subject)),
            format!("members of {subject}: {:?}", view.members(subject)),
            format!("managers of {subject}: {managers:?}, {:?}", Vec::from_iter(searched)),
            format!("why: {}", json!(why(inquiry, subject))),
            format!("tree: {}", json!(tree(inquiry, subject))),
            format!("impact: {}", json!(impact(inquiry, subject))),
        ]);
        for below in [Below::Tree, Below::RuntimeChildren] {
            answers.push(format!("status: {}", json!(status(inquiry, &[(subject.clone(), None)], below))));
        }
    }
    answers.extend(["", "a", "b"].map(|namespace| {
        format!("orphans: {}", json!(orphans(inquiry, Namespaces::from_api(namespace), true)))
    }));
    answers
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_the_caller_may_not_read_changes_no_answer_and_is_never_fetched(
        objects in random::objects(),
        others in random::objects(),
        policy in random::policy(),
        (search_gaps, get_gaps, unindexed) in (random::gaps(), random::gaps(), any::<bool>()),
        places in Just(random::every_place()).prop_shuffle(),
    ) {
        let subjects: Vec<ObjectRef> = places.into_iter().map(|place| place.id).collect();
        let mut first_answers = None;
        // The hidden objects as they are, then with some added, changed and removed, then all removed.
        for hidden in [&objects, &others, &Vec::new()] {
            let readable = objects.iter().filter(|draft| may_read(&policy, &draft.id));
            let mut cluster = Cluster::of(readable.chain(hidden.iter().filter(|draft| !may_read(&policy, &draft.id))));
            (cluster.search_gaps, cluster.get_gaps) = (search_gaps.clone(), get_gaps.clone());
            cluster.unindexed = unindexed;

            let answers = answers(&cluster, &policy, &subjects);
            for (first, answer) in first_answers.get_or_insert_with(|| answers.clone()).iter().zip(&answers) {
                prop_assert_eq!(first, answer);
            }
            prop_assert_eq!(cluster.asked.take().into_iter().find(|asked| !may_read(&policy, asked)), None);
        }
    }
}

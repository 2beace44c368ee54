//! The cluster changes while a plan waits at its prompt.

use serde_json::Value;

use super::manifests::{config, namespace, object, within};
use super::project::Project;
use crate::ownership::objects::volume_claim;

#[test]
fn a_namespace_stays_if_it_has_gained_what_the_plan_did_not_show() {
    let project = Project::new();
    let annex = format!("{}-annex", project.admin.namespace);
    project.declare(&[config("kept"), namespace(&annex)]);
    project.apply("").exits(0);
    project.declare(&[config("kept")]);
    let run = project.apply_answering("--prune --allow-prune namespaces,volumes", || {
        project.admin.create(&within(&annex, volume_claim("data")));
        "y\n"
    });
    assert!(run.exits(0).reason(&annex).ends_with("would go with it, which the plan did not show"));
    assert!(project.live(&namespace(&annex))["metadata"]["deletionTimestamp"].is_null());
}

#[test]
fn a_plan_that_a_newer_apply_has_overtaken_writes_nothing() {
    let (kept, old, robot) = (config("kept"), config("old"), object("v1", "ServiceAccount", "robot"));
    // What was applied before the plan, if anything, and what the newer apply declares.
    let stories: [(&[&[&Value]], &[&Value]); 3] = [
        (&[], &[&robot]),
        (&[&[&kept, &old]], &[&kept, &old, &robot]),
        // The newer apply writes no member: it only declares a leftover again.
        (&[&[&kept, &old], &[&kept]], &[&kept, &old]),
    ];
    for (earlier, newer) in stories {
        let project = Project::new();
        let apply = |objects: &[&Value]| {
            project.declare(&Vec::from_iter(objects.iter().copied().cloned()));
            project.apply("").exits(0);
        };
        earlier.iter().for_each(|objects| apply(objects));
        project.declare(&[kept.clone(), config("late")]);
        let mut writes = 0;
        let run = project.apply_answering("--prune", || {
            apply(newer);
            // As if the newer apply had run from another checkout.
            project.declare(&[kept.clone(), config("late")]);
            writes = project.real_writes().len();
            "y\n"
        });
        assert_eq!(run.exits(1).reason("shop"), "another apply has changed the set since this plan was made");
        assert_eq!(project.real_writes().len(), writes);
    }
}

/// The look at the parent and its write are two requests, so the write itself must be bound too.
#[test]
fn the_server_refuses_a_parent_that_was_read_before_another_write() {
    let project = Project::applied(&[config("a")]);
    let set =
        tenure_core::deployers::apply_set::ApplySet::new(&"shop".parse().unwrap(), &project.admin.namespace);
    let live = project.live(&super::project::parent());
    let read = set.read_parent(&serde_json::value::to_raw_value(&live).unwrap()).unwrap();
    project.declare(&[config("a"), config("b")]);
    project.apply("").exits(0);
    let path = format!("{}?fieldManager=tenure:shop&force=true", project.admin.path(&live));
    for stale in [read, Default::default()] {
        let object = serde_json::from_str(&set.write_parent(&stale)).unwrap();
        assert_eq!(project.admin.api().apply(&path, &object).unwrap_err().code, 409);
    }
}

#[test]
fn a_plan_whose_sources_were_reverted_meanwhile_writes_nothing() {
    let project = Project::applied(&[config("kept"), config("old")]);
    project.declare(&[config("kept")]);
    let run = project.apply_answering("--prune", || {
        project.declare(&[config("kept"), config("old")]);
        "y\n"
    });
    run.refuses_for("the sources declare other objects");
    assert!(project.admin.has(&config("old")));
}

//! The examples of the composites, on a real server.

use std::collections::BTreeSet;

use super::manifests::definition;
use super::project::Project;
use crate::cli::Tenure;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/composites");

#[test]
fn every_example_is_accepted_under_strict_validation_and_is_then_in_sync() {
    let project = Project::new();
    let ray = ["RayCluster", "RayJob", "RayService"].map(|kind| definition("ray.io", kind));
    project.declare(&[&ray[..], &[definition("cert-manager.io", "Certificate")]].concat());
    // An earlier run on the same lab left them in another set.
    project.apply("--force-conflicts").exits(0);
    std::os::unix::fs::symlink(EXAMPLES, project.admin.folder().join("examples")).unwrap();
    let run = |command| project.user.tenure(&format!("{command} -f examples/ -o json")).exits(0);

    let built = run("build").json()["items"].as_array().unwrap().len();
    assert_eq!(run("apply --yes -n demo --set examples").steps().len(), built);
    let lax: Vec<_> =
        project.real_writes().into_iter().filter(|it| !it.contains("fieldValidation=Strict")).collect();
    assert_eq!(lax, [""; 0]);

    let diff = run("diff -n demo --set examples");
    assert_eq!(diff.json()["summary"]["inSync"], built);
    let kinds: BTreeSet<_> = diff.objects().into_iter().map(|object| object.kind).collect();
    for kind in ["Certificate", "DaemonSet", "RayCluster", "RayJob", "RayService", "StatefulSet"] {
        assert!(kinds.contains(kind), "no {kind} among {kinds:?}");
    }
    let writes = project.user.writes().len();
    run("apply --yes -n demo --set examples");
    assert_eq!(project.user.writes().len(), writes);
    run("check --server");
}

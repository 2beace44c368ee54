//! An object that Helm, Flux or Argo CD has too.

use serde_json::{Value, json};
use tenure_lab::Grant;

use super::manifests::{config, with};
use super::project::{PART_OF, Project};
use crate::cli::Tenure;
use crate::ownership::labs::still_namespace;
use crate::ownership::objects::{Manifest, application, kustomization, owner};

fn install_chart(project: &Project, object: &Value) {
    project.admin.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    project.admin.write("chart/templates/all.yaml", object.to_string());
    project.admin.helm("upgrade --install web ./chart --take-ownership --force-conflicts");
}

#[test]
fn what_another_deployer_has_adopted_stays_and_leaves_the_set() {
    let project = Project::within(still_namespace());
    let (here, names) = (project.admin.namespace.as_str(), ["helm", "flux", "unrecorded", "argo"]);
    project.declare(&[&names.map(config)[..], &[config("kept")]].concat());
    project.apply("").exits(0);
    install_chart(&project, &config("helm"));
    project.admin.create(&kustomization("apps", here, &["ConfigMap/flux"]));
    // Flux writes an object before it records it.
    for name in ["flux", "unrecorded"] {
        let path = format!("{}?fieldManager=kustomize-controller", project.admin.path(&config(name)));
        project.admin.api().apply(&path, &config(name).claiming(here, "apps")).unwrap();
    }
    project.admin.create(&application("apps", here, "argo"));

    project.declare(&[config("kept")]);
    let run = project.apply("--prune").exits(0);
    for (name, deployer) in
        names.into_iter().zip(["Release", "Kustomization", "Kustomization", "Application"])
    {
        assert!(run.reason(name).starts_with(deployer), "{run:?}");
        let live = project.live(&config(name));
        assert_eq!(
            (&live["data"], &live["metadata"]["labels"][PART_OF]),
            (&config(name)["data"], &Value::Null)
        );
        assert!(!live.to_string().contains("tenure"), "{live}");
    }
    assert_eq!(project.run("diff").exits(0).verdicts(), ["ConfigMap/kept in-sync"]);
}

#[test]
fn the_owner_of_what_a_flux_in_another_cluster_deploys_is_never_pruned() {
    let project = Project::applied(&[config("kept"), config("owner"), config("adopted")]);
    let adopted = config("adopted").claiming("hub", "apps").under(owner(&project.live(&config("owner"))));
    let path = format!("{}?fieldManager=kustomize-controller", project.admin.path(&adopted));
    project.admin.api().apply(&path, &adopted).unwrap();

    project.declare(&[config("kept")]);
    // The first run takes the adopted object out of the set, so the second has only its labels to go by.
    for _ in 0..2 {
        let run = project.apply("--prune").exits(0);
        assert!(run.reason("owner").contains("adopted would go with it"), "{run:?}");
    }
}

#[test]
fn taking_another_deployers_object_comes_with_a_warning() {
    let project = Project::new();
    install_chart(&project, &config("shared"));
    project.declare(&[config("shared"), config("own")]);
    let here = &project.admin.namespace;
    let warning = format!("Warning: Release {here}/web also deploys ConfigMap {here}/shared. Two deployers");
    for _ in 0..2 {
        let text = project.user.tenure("apply -e dev --yes").exits(0).stdout;
        assert!(text.contains(&warning), "{text}");
    }
}

#[test]
fn marks_that_came_with_the_manifest_name_no_other_deployer() {
    let project = Project::new();
    let marks = json!({"meta.helm.sh/release-name": "web", "meta.helm.sh/release-namespace": "elsewhere"});
    project.declare(&[config("kept"), with(config("exported"), json!({"metadata": {"annotations": marks}}))]);
    project.apply("").exits(0);
    project.declare(&[config("kept")]);
    let local = project.admin.user_with(&[Grant::new(&["*"], &["*"]).within(&project.admin.namespace)]);
    let steps = local.tenure("apply -e dev --yes --prune -o json").exits(0).steps();
    assert_eq!(steps, ["ConfigMap/exported prune done", "ConfigMap/kept unchanged done"]);
}

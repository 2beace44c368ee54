//! How a declared chart finds its release.

use super::project::Project;

const TEMPLATE: &str = "
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-settings
data:
  colour: {{ .Values.colour }}
";

#[test]
fn a_chart_takes_the_named_release_then_its_namesake_then_its_only_one_and_never_guesses() {
    let project = Project::new();
    project.admin.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    project.admin.write("chart/templates/settings.yaml", TEMPLATE);
    project.admin.write("dev.yaml", "colour: red");
    let declare =
        |more| project.set_sources(&format!("charts = [{{chart = 'chart', values = ['dev.yaml']{more}}}]"));
    let install = |name| project.admin.helm(&format!("install {name} ./chart -f dev.yaml"));
    let diff = |code| project.run("diff").exits(code).verdicts();

    declare("");
    assert_eq!(diff(1), ["ConfigMap/web-settings missing"]);
    install("blue");
    assert_eq!(diff(0), ["ConfigMap/blue-settings in-sync"]);

    install("green");
    assert_eq!(diff(3), ["Release/web unobserved ambiguous"]);
    project.apply("").refuses_for("release is not known");
    project.assert_untouched();

    install("web");
    assert_eq!(diff(0), ["ConfigMap/web-settings in-sync"]);
    declare(", release = 'green'");
    assert_eq!(diff(0), ["ConfigMap/green-settings in-sync"]);
    project.admin.write("dev.yaml", "colour: yellow");
    assert_eq!(diff(1), ["ConfigMap/green-settings drifted"]);
}

#[test]
fn a_chart_whose_tests_have_random_names_builds_the_same_each_time() {
    let project = Project::new();
    project.admin.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    project.admin.write("chart/templates/settings.yaml", TEMPLATE);
    project.admin.write(
        "chart/templates/tests/probe.yaml",
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: probe-{{ randAlpha 5 | lower }}\n  annotations: {helm.sh/hook: test}",
    );
    project.set_sources("charts = [{chart = 'chart'}]");
    let [first, second] = [(); 2].map(|()| project.run("build").exits(0).stdout);
    assert!(first == second && first.contains("web-settings"), "{first}{second}");
}

//! Admission denies a Secret, and quotes it.

use serde_json::json;
use tenure_lab::eventually;

use super::manifests::{config, object, with};
use super::project::Project;
use crate::cli::Tenure;

#[test]
fn a_denial_names_the_policy_and_its_cause_and_neither_the_new_value_nor_the_old() {
    let secret = |pin: &str| with(object("v1", "Secret", "db"), json!({"stringData": {"pin": pin}}));
    let project = Project::applied(&[config("kept"), secret("swordfish-old")]);
    let (name, api) = (&project.admin.namespace, "admissionregistration.k8s.io/v1");
    let rule = json!({
        "apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "resourceNames": ["db"],
        "operations": ["UPDATE", "DELETE"],
    });
    let message = r#"'the pin "' + oldObject.data.pin + '" cannot become ' + (object == null ? 'nothing' : object.data.pin)"#;
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}},
        "validations": [{"expression": "false", "messageExpression": message, "reason": "Forbidden"}],
    });
    project.admin.create(&with(object(api, "ValidatingAdmissionPolicy", name), json!({"spec": policy})));
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    project
        .admin
        .create(&with(object(api, "ValidatingAdmissionPolicyBinding", name), json!({"spec": binding})));
    eventually("the policy", || {
        project.admin.api().delete(&(project.admin.path(&secret("")) + "?dryRun=All")).err()
    });

    let denied = format!(
        r#"ValidatingAdmissionPolicy '{name}' with binding '{name}' denied the request: the pin "…" cannot become"#
    );
    project.declare(&[config("kept"), secret("halibut-new")]);
    assert_eq!(project.apply("").exits(1).reason("db"), format!("{denied} …"));
    assert_eq!(
        project.run("check --server").exits(1).json()["findings"][0]["message"],
        format!("{denied} …")
    );

    project.declare(&[config("kept")]);
    let text = project.user.tenure("apply -e dev --yes --prune").exits(1).stdout;
    assert!(text.contains(&format!("{denied} nothing")) && !text.contains("Run it again"), "{text}");
}

//! Deletes a Namespace and a CustomResourceDefinition, which take objects that do not name them.

use serde_json::{Value, json};
use tenure_lab::{Lab, Options, Session, eventually};

use super::settling::{catch_up, settled};
use crate::cli::Tenure;
use crate::ownership::objects::{Manifest, cluster_role, config_map, object, owner};
use crate::ownership::reports::{label, lines};

/// Deletes the subject, and checks that just `going` goes with it.
#[track_caller]
fn assert_takes(admin: &Session, subject: &Value, going: &[Value], staying: &[Value]) {
    catch_up(admin);
    admin.delete(subject);
    for object in going.iter().chain([subject]) {
        eventually(&format!("{} to go", label(object)), || (!admin.has(object)).then_some(()));
    }
    let lost = || Vec::from_iter(staying.iter().filter(|object| !admin.has(object)).map(label));
    assert_eq!(settled(admin, lost), [""; 0]);
}

#[test]
fn a_namespace_takes_its_contents_whoever_owns_them_and_its_own_dependents() {
    let [admin, doomed] = ["bystander", "doomed"].map(|topic| Lab::shared().namespace(topic));
    let name = &doomed.namespace;
    let namespace = admin.api().get(&format!("/api/v1/namespaces/{name}")).unwrap();
    let keeper = admin.create(&cluster_role(&format!("{name}-keeper")));
    let inside = doomed.create(&config_map("inside").under(owner(&keeper)));
    let role = admin.create(&cluster_role(&format!("{name}-role")).under(owner(&namespace)));
    let outside = admin.create(&config_map("outside").under(owner(&role)));
    let shared = admin.create(&config_map("shared").under(owner(&role)).under(owner(&keeper)));
    let invalid = admin.create(&cluster_role(&format!("{name}-invalid")).under(owner(&inside)));
    let root_certificate = config_map("kube-root-ca.crt");
    eventually("the root certificate", || doomed.has(&root_certificate).then_some(()));

    let report = admin.reader().tenure(&format!("impact ns/{name} -o json")).exits(0).json();
    let mut deleted = lines(&report["deleted"], &["/via"]);
    deleted.sort();
    let expected = [
        &format!("ClusterRole/{name}-role owner"),
        "ConfigMap/inside namespace",
        "ConfigMap/kube-root-ca.crt namespace",
        "ConfigMap/outside owner",
        "ServiceAccount/default namespace",
    ];
    assert_eq!(deleted, expected);
    assert_eq!(report["possible"], json!([]));
    assert_takes(&admin, &namespace, &[inside, role, outside], &[keeper, shared, invalid]);
}

#[test]
fn a_definition_takes_its_objects_in_every_namespace_and_their_dependents() {
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com")
        .with(json!({"spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        }}));
    // A kind that vanishes would be a gap in the answers of other tests.
    let lab = Lab::private_serving(Options::default(), std::slice::from_ref(&definition));
    let [admin, far] = ["near", "far"].map(|topic| lab.namespace(topic));
    let keeper = admin.create(&config_map("keeper"));
    let near = admin.create(&object("example.com/v1", "Widget", "near").under(owner(&keeper)));
    let widget = far.create(&object("example.com/v1", "Widget", "far"));
    let part = far.create(&config_map("part").under(owner(&widget)));
    let shared = admin.create(&config_map("shared").under(owner(&near)).under(owner(&keeper)));

    let report = admin.reader().tenure("impact crd/widgets.example.com -o json").exits(0).json();
    let deleted = lines(&report["deleted"], &["/via"]);
    assert_eq!(deleted, ["ConfigMap/part owner", "Widget/far definition", "Widget/near definition"]);
    assert_eq!(report["possible"], json!([]));
    // The definition goes only after its objects.
    assert_takes(&admin, &definition, &[part], &[keeper, shared]);
}

//! An aggregated API that is down hides its own kinds and nothing else.

use tenure_lab::{Lab, Options, eventually};

use crate::cli::Tenure;

const AGGREGATED_DISCOVERY: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";

const DEAD_API: &str = "
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.dead.example.com}
spec:
  group: dead.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 10
  service: {namespace: nowhere, name: nothing}
";

#[test]
fn a_kind_of_a_dead_api_is_unobserved_and_not_missing() {
    let lab = Lab::private(Options { bare: true, ..Options::default() });
    let admin = lab.namespace("dead");
    admin.apply("api.yaml", DEAD_API);
    admin.apply("settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}");
    admin.write("widget.yaml", "apiVersion: dead.example.com/v1\nkind: Widget\nmetadata: {name: one}");
    eventually("discovery to list the dead API", || {
        let groups = lab.api().get_as("/apis", AGGREGATED_DISCOVERY).unwrap();
        groups.to_string().contains("dead.example.com").then_some(())
    });

    let reader = admin.reader();
    reader.tenure("snapshot --out dead.snapshot").exits(3);
    for source in ["", "--from dead.snapshot"] {
        reader.tenure(&format!("diff -f settings.yaml {source}")).exits(0);
        let run = reader.tenure(&format!("diff -f settings.yaml -f widget.yaml -o json {source}")).exits(3);
        let objects = run.objects();
        let verdicts: Vec<_> = objects.iter().map(|object| (&*object.kind, &*object.verdict)).collect();
        assert_eq!(verdicts, [("ConfigMap", "in-sync"), ("Widget", "unobserved")]);
        assert_eq!(run.json()["gaps"][0]["group"], "dead.example.com");
    }
}

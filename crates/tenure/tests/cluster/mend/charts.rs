//! `keep` on a chart.

use tenure_lab::Session;

use super::{namespace, read};
use crate::cli::Tenure;

const DEFAULTS: &str = "\
replicaCount: 1
worker: {replicaCount: 1}
image: {repository: example.invalid/app, tag: ''}
resources: {}
extraEnv: []
# podAnnotations: {}
";

const TEMPLATE: &str = r#"
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, annotations: {random: {{ randAlpha 8 | quote }} }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {{ toJson .Values.podAnnotations }} }
    spec:
      containers:
        - name: app
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          resources: {{ toJson .Values.resources }}
          env: {{ toJson .Values.extraEnv }}
"#;

pub fn write_chart(admin: &Session, folder: &str) {
    admin.write(
        &format!("{folder}/Chart.yaml"),
        "{apiVersion: v2, name: shop, version: 1.0.0, appVersion: v1}",
    );
    admin.write(&format!("{folder}/values.yaml"), DEFAULTS);
    let test = "{apiVersion: v1, kind: ConfigMap, metadata: {name: test-{{ randNumeric 6 }}, annotations: {helm.sh/hook: test}}}";
    admin.write(&format!("{folder}/templates/test.yaml"), format!("# A test.\n{test}"));
    admin.write(&format!("{folder}/templates/web.yaml"), TEMPLATE);
}

#[test]
fn the_value_that_yields_a_field_goes_into_the_last_values_file() {
    let admin = namespace();
    write_chart(&admin, "chart");
    admin.write("common.yaml", "replicaCount: 2\n");
    admin.write("prod.yaml", "# Production.\n");
    let charts = "charts = [{chart = 'chart', values = ['common.yaml', 'prod.yaml']}]";
    admin.write(
        "tenure.toml",
        format!("[environments.prod]\ncontext = 'lab'\nnamespace = '{}'\n{charts}", admin.namespace),
    );
    admin.bash(
        "helm install shop chart -f common.yaml; kubectl scale deploy/web --replicas=7; kubectl set env deploy/web A=b
         kubectl set image deploy/web app=example.invalid/app:v2; kubectl set resources deploy/web --limits=cpu=200m
         kubectl patch deploy/web -p 'spec: {minReadySeconds: 5, template: {metadata: {annotations: {team: shop}}}}'",
    );
    let lines = admin.reader().tenure("keep -e prod --write -o json").exits(1).mended();
    let skipped = "Deployment/web spec.minReadySeconds skipped no value of the chart sets this field alone; see chart/templates/web.yaml";
    assert_eq!(Vec::from_iter(lines.iter().filter(|line| !line.ends_with("done"))), [skipped]);
    assert_eq!(
        read(&admin, "prod.yaml"),
        "# Production.\nreplicaCount: 7\npodAnnotations:\n  team: shop\nextraEnv:\n- name: A\n  value: b\nimage:\n  tag: v2\nresources:\n  limits:\n    cpu: 200m\n"
    );
    assert_eq!(
        [read(&admin, "common.yaml"), read(&admin, "chart/values.yaml")],
        ["replicaCount: 2\n", DEFAULTS]
    );

    admin.bash("helm upgrade shop chart -f prod.yaml --force-conflicts; kubectl set env deploy/web A-");
    admin.tenure("accept -e prod --path spec.minReadySeconds --reason known").exits(0);
    admin.reader().tenure("keep -e prod --path *env* --write").exits(0);
    assert!(!read(&admin, "prod.yaml").contains("name: A"));
}

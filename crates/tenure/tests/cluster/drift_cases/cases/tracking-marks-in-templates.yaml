about: kapp, Tilt and Spinnaker mark templates at any depth, and kapp marks selectors. A label beside the marks is drift.
apply: [client]
applied: |
  apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: kapp
    labels: &kapp {kapp.k14s.io/app: "17", kapp.k14s.io/association: v1.0a}
    annotations: {kapp.k14s.io/identity: v1;x, kapp.k14s.io/original: "{}", kapp.k14s.io/original-diff-md5: 0a}
  spec:
    replicas: 0
    serviceName: kapp
    selector: {matchLabels: {app: db, kapp.k14s.io/app: "17"}}
    template:
      metadata: {labels: {<<: *kapp, app: db}}
      spec: {containers: [{name: app, image: example.invalid/app:1}]}
    volumeClaimTemplates:
    - metadata: {name: data, labels: *kapp}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  ---
  apiVersion: v1
  kind: Service
  metadata: {name: kapp, labels: {kapp.k14s.io/app: "17"}}
  spec: {selector: {app: db, kapp.k14s.io/app: "17"}, ports: [{port: 80}]}
  ---
  apiVersion: batch/v1
  kind: CronJob
  metadata: {name: tilt, labels: &tilt {app.kubernetes.io/managed-by: tilt}}
  spec:
    schedule: 0 0 1 1 *
    jobTemplate:
      metadata: {labels: *tilt}
      spec:
        template:
          metadata: {labels: {<<: *tilt, tilt.dev/pod-template-hash: 0a}}
          spec: {restartPolicy: Never, containers: [{name: app, image: example.invalid/app:1}]}
  ---
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: spinnaker
    labels: {app.kubernetes.io/managed-by: spinnaker, app.kubernetes.io/name: shop}
    annotations: {artifact.spinnaker.io/name: spinnaker, moniker.spinnaker.io/application: shop}
then: |
  kubectl label configmap/spinnaker hotfix=true
declared: |
  apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: kapp}
  spec:
    replicas: 0
    serviceName: kapp
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec: {containers: [{name: app, image: example.invalid/app:1}]}
    volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  ---
  apiVersion: v1
  kind: Service
  metadata: {name: kapp}
  spec: {selector: {app: db}, ports: [{port: 80}]}
  ---
  apiVersion: batch/v1
  kind: CronJob
  metadata: {name: tilt, labels: {app.kubernetes.io/managed-by: Helm}}
  spec:
    schedule: 0 0 1 1 *
    jobTemplate:
      spec:
        template:
          spec: {restartPolicy: Never, containers: [{name: app, image: example.invalid/app:1}]}
  ---
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: spinnaker}
expect:
  StatefulSet/kapp:
    verdict: in-sync
  Service/kapp:
    verdict: in-sync
  CronJob/tilt:
    verdict: in-sync
  ConfigMap/spinnaker:
    verdict: drifted
    fields:
    - at: metadata.labels.hotfix
      change: added
      origin: cluster
      by: kubectl-label

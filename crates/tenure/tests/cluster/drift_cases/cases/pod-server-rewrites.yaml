about: A null volume source becomes an emptyDir, and a Pod's label keys are merged into its selectors.
# On 1.30, `matchLabelKeys` of an affinity is behind a feature gate.
since: 34
apply: [client, server, create]
declared: |
  apiVersion: v1
  kind: Pod
  metadata:
    name: spread
    labels: {app: web, version: "1"}
  spec:
    volumes: [{name: tmp, emptyDir: null}]
    containers: [{name: app, image: example.invalid/app:1}]
    topologySpreadConstraints:
    - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [version]}
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: web}}, mismatchLabelKeys: [version]}
expect:
  Pod/spread:
    verdict: in-sync

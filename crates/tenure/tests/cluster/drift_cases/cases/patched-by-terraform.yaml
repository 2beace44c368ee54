about: Terraform also patches objects that others deployed, so owning one declared value does not make it the applier.
apply: [server]
declared: |
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
  data: {a: one, b: two, c: three}
then: |
  echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: other}}' > patch.yaml
  kubectl apply --server-side --force-conflicts --field-manager=Terraform -f patch.yaml
expect:
  ConfigMap/settings:
    verdict: drifted
    fields:
    - at: data.a
      change: changed
      origin: cluster
      by: Terraform

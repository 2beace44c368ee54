about: A person who put a value back still owns it, but the last-applied annotation shows that the source has moved.
apply: [client]
applied: |
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
  data: {color: blue, size: small, kept: same}
then: |
  kubectl patch configmap/settings -p '{"data":{"color":"red","size":"large"}}'
  kubectl patch configmap/settings -p '{"data":{"color":"blue"}}'
declared: |
  apiVersion: v1
  kind: ConfigMap
  metadata:
    name: settings
  data: {color: green, size: medium, kept: same}
expect:
  ConfigMap/settings:
    verdict: drifted
    fields:
    - at: data.color
      change: changed
      origin: source
    - at: data.size
      change: changed
      origin: cluster
      by: kubectl-patch

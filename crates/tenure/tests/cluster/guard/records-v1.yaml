apiVersion: guard.tenure.dev/v1
kind: EditRecord
metadata: {name: first-format}
spec:
  object: {group: apps, kind: Deployment, namespace: $NS, name: web}
  uid: $UID
  user: carol
  time: $NOW
  written: "2020-01-01T00:00:00Z"
  fields: [{path: spec.replicas, digest: 7902699be42c8a8e46fbbb45}]
  reason: an outage
  undone: false
---
apiVersion: guard.tenure.dev/v1
kind: EditRecord
metadata: {name: long-ago}
spec:
  object: {group: "", kind: ConfigMap, namespace: $NS, name: old}
  uid: gone
  user: carol
  time: "2020-01-01T00:00:00Z"
---
apiVersion: guard.tenure.dev/v1
kind: BreakGlass
metadata: {name: first-format, namespace: $NS}
spec: {user: admin, reason: an outage, minutes: 1}

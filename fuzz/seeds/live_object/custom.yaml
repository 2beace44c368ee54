apiVersion: example.com/v1
kind: NightlyBackup
metadata: {name: db, namespace: shop, uid: "1"}
spec:
  type: object
  properties:
    ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: {type: object, default: {}}}
status: {phase: NotYetReady, replicas: 2, readyReplicas: 1, parts: [{state: IN_PROGRESS}]}

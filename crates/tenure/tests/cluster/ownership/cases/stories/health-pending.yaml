about: Three things are Pending, and only the Pod that the scheduler turned down is failing.
setup: |
  node
  unbound=yes deployment homeless 1
  deployment starting 1
  waiting $(pods starting) Pending ContainerCreating
  create -f - <<'YAML'
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data}
  spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  ---
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: $NS}
  provisioner: kubernetes.io/no-provisioner
  volumeBindingMode: WaitForFirstConsumer
  YAML
  await pod/$(pods homeless) '.status.conditions[0].reason' Unschedulable
checks:
- {ask: health, of: Deployment/homeless, expect: {state: failing, reason: Unschedulable}}
- {ask: health, of: Deployment/starting, expect: {state: progressing}}
- {ask: health, of: PersistentVolumeClaim/data, expect: {state: progressing}}

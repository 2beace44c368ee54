about: A StatefulSet's claims are its dependents only when its retention policy says to delete them.
setup: |
  node
  claims='volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]'
  workload StatefulSet keeps "replicas: 1, $claims"
  workload StatefulSet drops "replicas: 1, $claims, persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}"
  await_count 2 pods
  await pvc/data-drops-0 '.metadata.ownerReferences[*].name' drops
checks:
- {ask: why, of: Pod/keeps-0, expect: {chain: [Pod/keeps-0, StatefulSet/keeps], end: root}}
- {ask: why, of: PersistentVolumeClaim/data-keeps-0, expect: {chain: [PersistentVolumeClaim/data-keeps-0], end: root}}
- {ask: impact, of: StatefulSet/keeps, expect: {deleted: [Pod/keeps-0, ControllerRevision/keeps-*]}}
- ask: impact
  of: StatefulSet/drops
  expect: {deleted: [Pod/drops-0, ControllerRevision/drops-*, PersistentVolumeClaim/data-drops-0]}

about: A Deployment that was rolled once owns both ReplicaSets and their Pods, but not a Pod that only shares its label and prefix.
setup: |
  node
  deployment web 2 'strategy: {type: Recreate}'
  kubectl set image deployment/web app=example.invalid/app:2
  await_count 2 replicasets
  await pods '.items[*].spec.containers[0].image' 'example.invalid/app:2 example.invalid/app:2'
  kubectl run web-debug --image=example.invalid/app:1 --labels=app=web
checks:
- ask: why
  of: Pod/$(kubectl get pods -l pod-template-hash -o 'jsonpath={.items[0].metadata.name}')
  expect: {chain: [Pod/web-*, ReplicaSet/web-*, Deployment/web], end: root, manager: null}
- {ask: why, of: Pod/web-debug, expect: {chain: [Pod/web-debug], end: root, manager: null}}
- ask: tree
  of: Deployment/web
  expect: {descendants: [ReplicaSet/web-*, ReplicaSet/web-*, Pod/web-*-*, Pod/web-*-*], complete: true}
- ask: impact
  of: Deployment/web
  expect: {deleted: [ReplicaSet/web-*, ReplicaSet/web-*, Pod/web-*-*, Pod/web-*-*]}

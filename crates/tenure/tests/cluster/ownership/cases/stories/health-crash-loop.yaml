about: One of two Pods crash-loops while its phase is Running, and the Deployment beside it is sound.
setup: |
  node
  deployment sick 2
  deployment well 1
  set -- $(pods sick)
  ready $1
  waiting $2 Running CrashLoopBackOff
  ready $(pods well)
  await deployment/sick .status.availableReplicas 1
  await deployment/well .status.availableReplicas 1
checks:
- ask: health
  of: Pod/$(kubectl get pods -l app=sick -o 'jsonpath={.items[1].metadata.name}')
  expect: {state: failing, reason: CrashLoopBackOff}
- {ask: health, of: Deployment/sick, expect: {state: failing, reason: CrashLoopBackOff}}
- {ask: health, of: Deployment/well, expect: {state: healthy}}

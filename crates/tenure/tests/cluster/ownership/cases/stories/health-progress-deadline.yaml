about: A Deployment ran out of time while its Pod shows nothing worse than an ordinary start.
setup: |
  node
  workload Deployment slow 'replicas: 1, progressDeadlineSeconds: 1'
  await_count 1 pods
  waiting $(pods slow) Pending ContainerCreating
  await deployment/slow '.status.conditions[?(@.type=="Progressing")].reason' ProgressDeadlineExceeded
checks:
- {ask: health, of: Deployment/slow, expect: {state: failing, reason: ProgressDeadlineExceeded}}

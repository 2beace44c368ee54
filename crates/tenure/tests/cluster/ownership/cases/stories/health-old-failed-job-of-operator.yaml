about: A Ready custom resource keeps the Jobs that it ran, and one that failed was followed by one that succeeded.
setup: |
  node
  crd Schedule
  object $NS.example.com/v1 Schedule nightly
  set_status schedules.$NS.example.com/nightly "{conditions: [$(condition Ready True Scheduled)]}"
  job nightly-1 'backoffLimit: 0'
  await_count 1 pods -l app=nightly-1
  exited $(pods nightly-1) Failed 1 Error
  await job/nightly-1 '.status.conditions[?(@.type=="Failed")].status' True
  sleep 2
  job nightly-2 'backoffLimit: 0'
  await_count 1 pods -l app=nightly-2
  exited $(pods nightly-2) Succeeded 0 Completed
  await job/nightly-2 '.status.conditions[?(@.type=="Complete")].status' True
  for name in nightly-1 nightly-2; do own job/$name "$(controller schedules.$NS.example.com/nightly)"; done
checks:
- {ask: health, of: schedules.$NS.example.com/nightly, expect: {state: healthy}}

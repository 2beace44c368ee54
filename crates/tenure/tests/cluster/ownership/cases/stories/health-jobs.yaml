about: A Job that gave up is failing, and a Job that completed is healthy although one of its Pods failed.
setup: |
  node
  job gave-up 'backoffLimit: 0'
  job retried 'backoffLimit: 3'
  await_count 1 pods -l app=gave-up
  await_count 1 pods -l app=retried
  first=$(pods retried)
  exited $(pods gave-up) Failed 1 Error
  exited $first Failed 1 Error
  await_count 2 pods -l app=retried
  for pod in $(pods retried); do [[ $pod == "$first" ]] || exited $pod Succeeded 0 Completed; done
  await job/gave-up '.status.conditions[?(@.type=="Failed")].reason' BackoffLimitExceeded
  await job/retried '.status.conditions[?(@.type=="Complete")].status' True
checks:
- {ask: health, of: Job/gave-up, expect: {state: failing, reason: BackoffLimitExceeded}}
- {ask: health, of: Job/retried, expect: {state: healthy}}

about: A cloud resource is still Ready from before, while its provider refuses the current spec.
setup: |
  crd Function Namespaced lambda.aws.upbound.io
  for name in refused current; do object lambda.aws.upbound.io/v1 Function $name; done
  set_status functions.lambda.aws.upbound.io/refused "{conditions: [$(condition Ready True Available), $(condition Synced False ReconcileError)]}"
  set_status functions.lambda.aws.upbound.io/current "{conditions: [$(condition Ready True Available), $(condition Synced True ReconcileSuccess)]}"
checks:
- {ask: health, of: functions.lambda.aws.upbound.io/refused, expect: {state: failing, reason: ReconcileError}}
- {ask: health, of: functions.lambda.aws.upbound.io/current, expect: {state: healthy}}

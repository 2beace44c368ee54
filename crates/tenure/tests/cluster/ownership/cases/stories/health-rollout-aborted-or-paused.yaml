about: A canary stays Available on its old Pods when it is aborted or waits at a step, and writes its observed generation as text.
setup: |
  crd Rollout Namespaced argoproj.io
  rollout() {
    object argoproj.io/v1 Rollout $1
    set_status rollouts.argoproj.io/$1 "{observedGeneration: '1', phase: $2, conditions: [$(condition Available True AvailableReason), $3]}"
  }
  rollout done Healthy "$(condition Progressing True NewReplicaSetAvailable), $(condition Healthy True RolloutHealthy)"
  rollout aborted Degraded "$(condition Progressing False RolloutAborted), $(condition Healthy False RolloutHealthy)"
  rollout held Paused "$(condition Progressing Unknown RolloutPaused), $(condition Healthy False RolloutHealthy), $(condition Paused True RolloutPaused)"
checks:
- {ask: health, of: rollouts.argoproj.io/done, expect: {state: healthy}}
- {ask: health, of: rollouts.argoproj.io/aborted, expect: {state: failing}}
- {ask: health, of: rollouts.argoproj.io/held, expect: {state: suspended}}

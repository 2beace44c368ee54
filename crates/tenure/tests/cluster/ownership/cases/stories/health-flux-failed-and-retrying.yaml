about: Flux keeps Reconciling true while it retries a build that failed, which is not the same as a run in progress.
setup: |
  for name in broken busy; do inventory Kustomization $name; done
  set_status kustomization/broken "{conditions: [$(condition Reconciling True ProgressingWithRetry 'observedGeneration: 1'),
    $(condition Ready False BuildFailed 'observedGeneration: 1')]}"
  set_status kustomization/busy "{conditions: [$(condition Reconciling True Progressing 'observedGeneration: 1'),
    $(condition Ready Unknown Progressing 'observedGeneration: 1')]}"
checks:
- {ask: health, of: Kustomization/broken, expect: {state: failing, reason: BuildFailed}}
- {ask: health, of: Kustomization/busy, expect: {state: progressing}}

about: The controller is followed wherever it stands in the list, no owner is picked without one, and any living owner keeps a dependent.
setup: |
  config left
  config right
  secret shared "$(owner configmap/left)" "$(owner configmap/right)"
  secret below-shared "$(controller secret/shared)"
  secret steered "$(owner configmap/left)" "$(controller configmap/right)"
  secret only-right "$(owner configmap/right)"
checks:
- {ask: why, of: Secret/below-shared, expect: {chain: [Secret/below-shared, Secret/shared], end: several}}
- {ask: why, of: Secret/steered, expect: {chain: [Secret/steered, ConfigMap/right], end: root}}
- ask: tree
  of: ConfigMap/right
  expect: {descendants: [Secret/shared, Secret/below-shared, Secret/steered, Secret/only-right], complete: true}
- {ask: impact, of: ConfigMap/right, expect: {deleted: [Secret/only-right]}}

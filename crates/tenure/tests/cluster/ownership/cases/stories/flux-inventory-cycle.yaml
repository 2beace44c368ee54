about: Two Kustomizations list each other, and the tree still ends, with the dependents of a member in it once.
setup: |
  config member
  secret below-member "$(controller configmap/member)"
  inventory Kustomization first $NS_second_kustomize.toolkit.fluxcd.io_Kustomization
  inventory Kustomization second $NS_first_kustomize.toolkit.fluxcd.io_Kustomization $NS_member__ConfigMap $NS_missing__ConfigMap
checks:
- {ask: tree, of: Kustomization/first, expect: {descendants: [Secret/below-member], complete: true}}
- ask: why
  of: Kustomization/first
  expect: {chain: [Kustomization/first], end: root, manager: {kind: Kustomization, name: second, evidence: recorded}}
- {ask: impact, of: Kustomization/second, expect: {deleted: []}}

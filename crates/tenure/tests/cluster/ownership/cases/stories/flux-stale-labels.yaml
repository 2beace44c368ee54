about: An inventory outweighs labels, labels that no inventory confirms are only a claim, and an inventory of another cluster says nothing here.
setup: |
  config moved
  config dropped
  config namesake
  inventory Kustomization before
  inventory Kustomization after $NS_moved__ConfigMap
  spec='kubeConfig: {secretRef: {name: edge}}' inventory Kustomization edge $NS_namesake__ConfigMap
  flux_labels kustomize before configmap/moved configmap/dropped
checks:
- {ask: why, of: ConfigMap/moved, expect: {manager: {kind: Kustomization, name: after, evidence: recorded}}}
- {ask: why, of: ConfigMap/dropped, expect: {manager: {kind: Kustomization, name: before, evidence: claimed}}}
- {ask: why, of: ConfigMap/namesake, expect: {manager: null}}

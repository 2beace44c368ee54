about: A manager in a closed namespace takes no part, one in the caller's own is still found, and its unreadable members are counted without being named.
setup: |
  kubectl create namespace $NS-closed
  config theirs
  config ours
  secret samarkand
  namespace=$NS-closed inventory Kustomization valparaiso $NS_theirs__ConfigMap
  inventory Kustomization team $NS_ours__ConfigMap $NS_samarkand__Secret
  grant some get,list configmaps,kustomizations.kustomize.toolkit.fluxcd.io
checks:
- {ask: why, of: ConfigMap/theirs, expect: {manager: {kind: Kustomization, name: valparaiso, evidence: recorded}}}
- {ask: why, of: ConfigMap/theirs, as: alice, expect: {end: root, manager: null, never: [valparaiso]}}
- {ask: why, of: ConfigMap/ours, as: alice, expect: {manager: {kind: Kustomization, name: team, evidence: recorded}}}
- {ask: tree, of: Kustomization/team, as: alice, expect: {complete: false, never: [samarkand]}}

about: An owner that the caller may not read is withheld whether or not it exists, and a weaker readable owner does not stand in for it.
setup: |
  secret zanzibar
  secret present "$(controller secret/zanzibar)"
  secret removed
  config weaker
  config of-present "$(owner configmap/weaker)" "$(controller secret/present)"
  finalizer=example.com/hold config of-removed "$(controller secret/removed)"
  kubectl delete secret removed
  await configmap/of-removed .metadata.deletionTimestamp '?*'
  grant configs get,list configmaps
checks:
- {ask: why, of: ConfigMap/of-present, expect: {chain: [ConfigMap/of-present, Secret/present, Secret/zanzibar], end: root}}
- {ask: why, of: ConfigMap/of-removed, expect: {end: absent}}
- {ask: why, of: ConfigMap/of-present, as: alice, expect: {chain: [ConfigMap/of-present], end: withheld, never: [zanzibar]}}
- {ask: why, of: ConfigMap/of-removed, as: alice, expect: {chain: [ConfigMap/of-removed], end: withheld}}

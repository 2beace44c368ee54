about: A reference with the uid of a living object in another namespace finds nothing, and the collector deletes its holder at once.
setup: |
  kubectl create namespace $NS-far
  namespace=$NS-far config far-owner
  config near-owner
  finalizer=example.com/hold secret near-copy "$(controller configmap/far-owner -n $NS-far)"
  finalizer=example.com/hold namespace=$NS-far secret far-copy "$(controller configmap/near-owner)"
  secret original "$(controller configmap/near-owner)"
  await secret/near-copy .metadata.deletionTimestamp '?*'
  await secret/far-copy .metadata.deletionTimestamp '?*' -n $NS-far
checks:
- {ask: why, of: Secret/near-copy, expect: {chain: [Secret/near-copy], end: absent}}
- {ask: tree, of: ConfigMap/near-owner, expect: {descendants: [Secret/original], complete: true}}
- {ask: impact, of: ConfigMap/near-owner, expect: {deleted: [Secret/original]}}

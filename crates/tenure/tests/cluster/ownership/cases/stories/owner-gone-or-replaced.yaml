about: One owner was deleted, and another was deleted and made again under the same name, so its uid differs.
setup: |
  config gone
  config again
  finalizer=example.com/hold secret of-gone "$(controller configmap/gone)"
  finalizer=example.com/hold secret of-first "$(controller configmap/again)"
  kubectl delete configmap gone again
  await secret/of-gone .metadata.deletionTimestamp '?*'
  await secret/of-first .metadata.deletionTimestamp '?*'
  config again
  secret of-second "$(controller configmap/again)"
checks:
- {ask: why, of: Secret/of-gone, expect: {chain: [Secret/of-gone], end: absent}}
- {ask: why, of: Secret/of-first, expect: {chain: [Secret/of-first], end: replaced}}
- {ask: tree, of: ConfigMap/again, expect: {descendants: [Secret/of-second], complete: true}}
- {ask: impact, of: ConfigMap/again, expect: {deleted: [Secret/of-second]}}
- {ask: health, of: Secret/of-gone, expect: {state: terminating}}

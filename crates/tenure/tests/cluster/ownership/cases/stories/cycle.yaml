about: Two objects control each other, and a third hangs from one of them.
setup: |
  config ping
  config pong "$(controller configmap/ping)"
  own configmap/ping "$(controller configmap/pong)"
  secret leaf "$(controller configmap/pong)"
checks:
- {ask: why, of: Secret/leaf, expect: {chain: [Secret/leaf, ConfigMap/pong, ConfigMap/ping], end: cycle}}
- {ask: tree, of: ConfigMap/ping, expect: {descendants: [ConfigMap/pong, Secret/leaf], complete: true}}
- {ask: impact, of: ConfigMap/ping, expect: {deleted: [ConfigMap/pong, Secret/leaf]}}

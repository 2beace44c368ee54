about: A dependent that carries the orphan finalizer is deleted, but releases its own dependents.
setup: |
  config top
  finalizer=orphan config releasing "$(controller configmap/top)"
  secret released "$(controller configmap/releasing)"
  config plain "$(controller configmap/top)"
  secret doomed "$(controller configmap/plain)"
checks:
- ask: tree
  of: ConfigMap/top
  expect: {descendants: [ConfigMap/releasing, Secret/released, ConfigMap/plain, Secret/doomed], complete: true}
- {ask: impact, of: ConfigMap/top, expect: {deleted: [ConfigMap/releasing, ConfigMap/plain, Secret/doomed]}}

about: What a Flux HelmRelease installed is also a Helm release, but the HelmRelease is its manager, and is itself recorded by a Kustomization.
setup: |
  with_chart helm install cache <<'YAML'
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: cache-settings}
  YAML
  inventory HelmRelease cache $NS_cache-settings__ConfigMap
  flux_labels helm cache configmap/cache-settings
  inventory Kustomization platform $NS_cache_helm.toolkit.fluxcd.io_HelmRelease
  flux_labels kustomize platform helmrelease/cache
checks:
- ask: why
  of: ConfigMap/cache-settings
  expect: {chain: [ConfigMap/cache-settings], end: root, manager: {kind: HelmRelease, name: cache, evidence: recorded}}
- {ask: why, of: HelmRelease/cache, expect: {manager: {kind: Kustomization, name: platform, evidence: recorded}}}

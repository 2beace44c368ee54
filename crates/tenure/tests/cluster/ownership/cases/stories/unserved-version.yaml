about: A reference at a version that is no longer served, or to a kind that is not installed, cannot be judged and is never collected.
setup: |
  deployment legacy 0
  await_count 1 replicasets
  config old-style "$(reference apps/v1beta1 Deployment legacy "$(uid deployment/legacy)")"
  config uninstalled "$(reference $NS.example.com/v1 Relic first 00000000-0000-0000-0000-000000000001)"
checks:
- {ask: why, of: ConfigMap/old-style, expect: {chain: [ConfigMap/old-style], end: unknown}}
- {ask: why, of: ConfigMap/uninstalled, expect: {chain: [ConfigMap/uninstalled], end: unknown}}
- {ask: tree, of: Deployment/legacy, expect: {descendants: [ReplicaSet/legacy-*], complete: false}}
- {ask: impact, of: Deployment/legacy, expect: {deleted: [ReplicaSet/legacy-*]}}

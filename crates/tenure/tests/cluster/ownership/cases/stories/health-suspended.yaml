about: A suspended Job, CronJob and Kustomization are suspended, even the one whose controller never observed it.
setup: |
  job later 'suspend: true'
  cron_job nightly 'suspend: true'
  create -f - <<<'{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: frozen}, spec: {suspend: true}}'
  await job/later '.status.conditions[0].type' Suspended
checks:
- {ask: health, of: Job/later, expect: {state: suspended}}
- {ask: health, of: CronJob/nightly, expect: {state: suspended}}
- {ask: health, of: Kustomization/frozen, expect: {state: suspended}}

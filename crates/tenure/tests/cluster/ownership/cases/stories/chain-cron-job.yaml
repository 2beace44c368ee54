about: A Job started from a CronJob belongs to it, and a Job made by hand with a similar name does not.
setup: |
  node
  cron_job backup
  kubectl create job backup-now --from=cronjob/backup
  job backup-manual 'backoffLimit: 0'
  await_count 2 pods
checks:
- ask: why
  of: Pod/$(kubectl get pods -l app=backup -o 'jsonpath={.items[0].metadata.name}')
  expect: {chain: [Pod/backup-now-*, Job/backup-now, CronJob/backup], end: root}
- {ask: why, of: Job/backup-manual, expect: {chain: [Job/backup-manual], end: root}}
- {ask: tree, of: CronJob/backup, expect: {descendants: [Job/backup-now, Pod/backup-now-*], complete: true}}
- {ask: impact, of: CronJob/backup, expect: {deleted: [Job/backup-now, Pod/backup-now-*]}}

about: The flux command is a person's tool. It suspends by a patch under its own name, here of a kind that is built in.
declared: |
  apiVersion: batch/v1
  kind: CronJob
  metadata:
    name: report
  spec:
    schedule: 0 0 1 1 *
    jobTemplate:
      spec:
        template:
          spec: {restartPolicy: Never, containers: [{name: app, image: example.invalid/app:1}]}
then: |
  kubectl patch cronjob/report --field-manager=flux -p '{"spec":{"suspend":true}}'
expect:
  CronJob/report:
    verdict: drifted
    fields:
    - at: spec.suspend
      change: added
      origin: cluster
      by: flux

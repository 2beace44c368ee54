about: An empty string is a blank that a controller may fill in. A false and a variable's empty value are declared values.
declared: |
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
  spec:
    paused: false
    selector: {matchLabels: {app: web}}
    template:
      metadata:
        labels: {app: web}
      spec:
        priorityClassName: ""
        containers:
        - {name: app, image: example.invalid/app:1, env: [{name: PROXY, value: ""}]}
then: |
  kubectl patch deployment/web --field-manager=some-controller -p '
  spec:
    paused: true
    template: {spec: {priorityClassName: high, containers: [{name: app, env: [{name: PROXY, value: a}]}]}}'
expect:
  Deployment/web:
    verdict: drifted
    fields:
    - at: spec.paused
      change: changed
      origin: cluster
      by: some-controller
    - at: spec.template.spec.containers[name=app].env[name=PROXY].value
      change: changed
      origin: cluster
      by: some-controller

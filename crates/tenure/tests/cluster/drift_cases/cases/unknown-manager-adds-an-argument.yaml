about: An argument that a client of unknown name appends changes what runs, and is drift.
declared: |
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: app, image: example.invalid/app:1, args: [--auth=true]}]
then: |
  kubectl patch deployment/web --field-manager=rancher --type=json -p '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--auth=false"}]'
expect:
  Deployment/web:
    verdict: drifted
    fields:
    - at: spec.template.spec.containers[name=app].args
      change: changed
      origin: cluster
      by: rancher

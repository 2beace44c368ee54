about: Skaffold labels what it hands to kubectl with the id of its run, in the Pod template too, and that is no leftover.
applied: |
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    labels: {skaffold.dev/run-id: 0b9d6c1e}
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata:
        labels: {app: web, skaffold.dev/run-id: 0b9d6c1e}
      spec:
        containers:
        - name: app
          image: example.invalid/app:1
declared: |
  apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
  spec:
    selector: {matchLabels: {app: web}}
    template:
      metadata:
        labels: {app: web}
      spec:
        containers:
        - name: app
          image: example.invalid/app:1
expect:
  Deployment/web:
    verdict: in-sync

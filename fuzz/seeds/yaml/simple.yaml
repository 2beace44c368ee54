apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
data:
  web.conf: |
    workers = 4
    timeout = 30s
    cache = on
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags
  namespace: shop
data:
  checkout: new
---
apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
stringData:
  password: only-a-demo
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: $APP, namespace: $NAMESPACE, labels: {app: $APP}}
spec:
  replicas: 2
  selector: {matchLabels: {app: $APP}}
  template:
    metadata: {labels: {app: $APP}}
    spec:
      serviceAccountName: $APP
      containers:
        - name: web
          image: example.invalid/web:1
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: $APP}}]
          readinessProbe: {httpGet: {path: /ready, port: http}}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 256Mi}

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
---
apiVersion: v1
kind: Service
metadata: {name: $APP, namespace: $NAMESPACE, labels: {app: $APP}}
spec:
  selector: {app: $APP}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: $APP, namespace: $NAMESPACE, labels: {app: $APP}}
data: {LOG_LEVEL: info, QUEUE: $APP}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: $APP, namespace: $NAMESPACE, labels: {app: $APP}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: $APP, namespace: $NAMESPACE, labels: {app: $APP}}
spec:
  podSelector: {matchLabels: {app: $APP}}
  ingress:
    - from: [{podSelector: {}}]
      ports: [{port: http, protocol: TCP}]

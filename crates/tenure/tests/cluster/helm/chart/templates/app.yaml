apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app.kubernetes.io/managed-by: the-chart} # Helm overwrites this in the live object only
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: # renders as null
    spec:
      containers:
      - name: web
        image: example.invalid/web:{{ .Values.color }}
        resources: {requests: {cpu: 0.5, memory: 1024Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: login{{ with .Values.label }}, labels: {tier: {{ quote . }}}{{ end }}}
stringData: {password: {{ .Values.password }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {color: {{ .Values.color }}}
---
# With notes off, this document holds a comment and nothing else.
{{- if .Values.notes }}
apiVersion: v1
kind: ConfigMap
metadata: {name: notes}
data: {text: hello}
{{- end }}

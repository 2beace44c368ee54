{{- define "metadata" -}}
{name: {{ .Release.Name }}, labels: {app.kubernetes.io/managed-by: Helm}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{ include "metadata" . }}
spec:
  replicas: 2
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers:
      - name: web
        image: example.invalid/web:{{ .Release.Revision }}
        ports: [{containerPort: 8080}]
        resources: {requests: {cpu: 500m, memory: 1Gi}}
---
apiVersion: v1
kind: Service
metadata: {{ include "metadata" . }}
spec: {selector: {app: {{ .Release.Name }}}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ include "metadata" . }}
data: {revision: "{{ .Release.Revision }}"}
---
apiVersion: v1
kind: Secret
metadata: {{ include "metadata" . }}
data: {password: {{ b64enc "example" }}}

{{- define "tenure-serve.rules" -}}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
{{- end }}

{{- with .Values.serve }}{{ if .enabled }}
{{- $size := int .storeGi }}
{{- $flags := list }}
{{- if $size }}
{{- $flags = list "--store=/var/lib/tenure/history.db" (printf "--store-size=%dMi" (mul $size 512)) }}
{{- end }}
{{- if .notifySecret }}
{{- if not $size }}{{ fail "serve.notifySecret needs serve.storeGi" }}{{ end }}
{{- $flags = append $flags "--notify=env:TENURE_NOTIFY_URL" }}
{{- end }}
{{- $serve := dict "root" $ "name" "tenure-serve" "component" "server" "command" "serve" "flags" $flags
  "ready" "/readyz" "live" "/healthz" "storeGi" $size "notifySecret" .notifySecret }}
{{- include "tenure.account" $serve }}
{{- include "tenure.certificate" $serve }}
{{- include "tenure.workload" $serve }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "tenure.dev:metrics", labels: {app.kubernetes.io/name: tenure-serve}}
rules: [{nonResourceURLs: [/tenure/metrics], verbs: [get]}]
{{- if $size }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: tenure-serve
  namespace: {{ quote $.Release.Namespace }}
  labels: {app.kubernetes.io/name: tenure-serve}
  annotations: {helm.sh/resource-policy: keep}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ mul $size 1024 }}Mi}}}
{{- end }}
{{- end }}{{ end }}

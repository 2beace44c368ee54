{{- define "tenure-guard.rules" -}}
- {apiGroups: [admissionregistration.k8s.io], resourceNames: [tenure-guard], resources: [validatingwebhookconfigurations], verbs: [patch]}
- {apiGroups: [guard.tenure.dev], resources: [editrecords], verbs: [create, delete, patch]}
{{- end }}

{{- with .Values.guard }}{{ if .enabled }}
{{- $flags := list }}
{{- range .deployers }}{{ $flags = append $flags (print "--deployer=" .) }}{{ end }}
{{- range .deployerGroups }}{{ $flags = append $flags (print "--deployer-group=" .) }}{{ end }}
{{- with .clusterScoped }}{{ $flags = append $flags (print "--cluster-scoped=" .) }}{{ end }}
{{- $env := fromYamlArray "[{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}, {name: ROLE, value: admission}]" }}
{{- $guard := dict "root" $ "name" "tenure-guard" "component" "admission" "command" "guard" "flags" $flags "env" $env
  "ready" "/healthz" "live" "/livez" }}
{{- include "tenure.account" $guard }}
{{- include "tenure.certificate" $guard }}
{{- include "tenure.workload" $guard }}

{{- range $.Files.Get "files/definitions.json" | fromJsonArray }}
{{- if eq .kind "CustomResourceDefinition" }}
{{- $_ := set .metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
---
{{ toYaml . }}
{{- end }}

{{- $built := $.Files.Get "files/guard.yaml" | fromYaml }}
{{- $users := concat .deployers $built.exemptUsers | toRawJson }}
{{- $groups := append .deployerGroups "system:nodes" | toRawJson }}
{{- $user := "request.userInfo.username" }}
{{- $isController := printf "%s.startsWith('system:serviceaccount:kube-system:') && %s.endsWith('-controller')" $user $user }}
{{- $isMember := printf "has(request.userInfo.groups) && request.userInfo.groups.exists(group, group in %s)" $groups }}
{{- $others := printf "!(%s in %s || %s || %s)" $user $users $isController $isMember }}
{{- $spared := list "kube-node-lease" "kube-system" $.Release.Namespace | uniq | sortAlpha }}
{{- $notSpared := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $spared | toJson }}
{{- $labelled := "{key: tenure.dev/guard, operator: In, values: [warn, deny]}" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: tenure-guard
  labels: {app.kubernetes.io/name: tenure-guard}
  {{- if $.Values.certManager }}
  annotations: {cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/tenure-guard}
  {{- end }}
# The guard itself adds the rules of the second.
webhooks:
  {{- range $prefix := list "" "declared." "unlabelling." }}
  - name: {{ $prefix }}tenure-guard.guard.tenure.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: tenure-guard, namespace: {{ quote $.Release.Namespace }}, path: /validate}
      {{- with $guard.authority }}
      caBundle: {{ . }}
      {{- end }}
    failurePolicy: Ignore
    sideEffects: NoneOnDryRun
    timeoutSeconds: 3
    matchConditions: [{name: not-exempt, expression: {{ quote $others }}}]
    {{- if eq $prefix "unlabelling." }}
    namespaceSelector: {matchExpressions: [{{ $notSpared }}]}
    objectSelector: {matchExpressions: [{{ $labelled }}]}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [UPDATE]}]
    {{- else }}
    namespaceSelector: {matchExpressions: [{{ $notSpared }}, {{ $labelled }}]}
    {{- end }}
    {{- if not $prefix }}
    rules:
      {{- range $built.resources }}
      - apiGroups: [{{ quote .group }}]
        apiVersions: [{{ .version }}]
        resources: [{{ .resource }}]
        operations: {{ hasSuffix "/scale" .resource | ternary "[UPDATE]" "[CREATE, DELETE, UPDATE]" }}
        scope: "*"
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}{{ end }}

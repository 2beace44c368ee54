{{/* What the server and the guard share. Each takes `name`, `component`, and the chart's context as `root`. */}}

{{- define "tenure.metadata" -}}
{name: {{ .own | default .name | quote }}, namespace: {{ .root.Release.Namespace | quote }}, labels: {app.kubernetes.io/name: {{ .name }}}}
{{- end }}

{{- define "tenure.labels" -}}
{app.kubernetes.io/name: {{ .name }}, app.kubernetes.io/component: {{ .component }}}
{{- end }}

{{/* The template `NAME.rules` adds to the right to read. */}}
{{- define "tenure.account" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{ include "tenure.metadata" . }}
automountServiceAccountToken: true
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "tenure.dev:{{ .name }}", labels: {app.kubernetes.io/name: {{ .name }}}}
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}
  {{- include (print .name ".rules") . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: "tenure.dev:{{ .name }}", labels: {app.kubernetes.io/name: {{ .name }}}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "tenure.dev:{{ .name }}"}
subjects: [{kind: ServiceAccount, name: {{ .name }}, namespace: {{ .root.Release.Namespace | quote }}}]
{{- end }}

{{/* Without cert-manager, it sets `authority` to the CA's certificate in base64. */}}
{{- define "tenure.certificate" }}
{{- $host := printf "%s.%s.svc" .name .root.Release.Namespace }}
{{- if .root.Values.certManager }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{ include "tenure.metadata" (merge (dict "own" (print .name "-root")) .) }}
spec: {selfSigned: {}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{ include "tenure.metadata" (merge (dict "own" (print .name "-ca")) .) }}
spec: {commonName: {{ .name }}-ca, duration: 87600h, isCA: true, issuerRef: {name: {{ .name }}-root}, secretName: {{ .name }}-ca}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {{ include "tenure.metadata" (merge (dict "own" (print .name "-ca")) .) }}
spec: {ca: {secretName: {{ .name }}-ca}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {{ include "tenure.metadata" . }}
spec: {dnsNames: [{{ $host }}], issuerRef: {name: {{ .name }}-ca}, secretName: {{ .name }}-tls}
{{- else }}
{{- $data := (lookup "v1" "Secret" .root.Release.Namespace (print .name "-tls")).data }}
{{- if not $data }}
{{- $ca := genCA (print .name "-ca") 3650 }}
{{- $own := genSignedCert $host nil (list $host) 3650 $ca }}
{{- $data = dict "ca.crt" (b64enc $ca.Cert) "tls.crt" (b64enc $own.Cert) "tls.key" (b64enc $own.Key) }}
{{- end }}
{{- $_ := set . "authority" (index $data "ca.crt") }}
---
apiVersion: v1
kind: Secret
metadata: {{ include "tenure.metadata" (merge (dict "own" (print .name "-tls")) .) }}
type: kubernetes.io/tls
data: {{ toJson $data }}
{{- end }}
{{- end }}

{{/* Also takes `command`, `flags`, `env`, the paths `ready` and `live`, and perhaps `storeGi` and `notifySecret`. */}}
{{- define "tenure.workload" }}
{{- $metadata := include "tenure.metadata" (merge (dict "own" (print .name "-" .component)) .) }}
{{- $labels := include "tenure.labels" . }}
{{- $sources := .root.Values.sources }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{ $metadata }}
spec:
  {{- if .storeGi }}
  replicas: 1
  strategy: {type: Recreate}
  {{- else }}
  replicas: 2
  {{- if eq .command "serve" }}
  {{- /* Left to its default, this would stay when a store is turned on, and the server would refuse `Recreate`. */}}
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}
  {{- end }}
  {{- end }}
  selector: {matchLabels: {{ $labels }}}
  template:
    metadata: {labels: {{ $labels }}}
    spec:
      serviceAccountName: {{ .name }}
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        {{- if .storeGi }}
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: {{ $labels }}}
      containers:
        - name: {{ .component }}
          image: {{ .root.Values.image | default (print "tenure:" .root.Chart.AppVersion) | quote }}
          args:
            - {{ .command }}
            - --listen=$(ADDR)
            - --tls-cert=$(TLS_CERT)
            - --tls-key=$(TLS_KEY)
            {{- if $sources }}
            - --filename=/etc/tenure/sources
            {{- end }}
            {{- range .flags }}
            - {{ replace "$" "$$" . | quote }}
            {{- end }}
          env:
            - {name: ADDR, value: "0.0.0.0:3000"}
            - {name: TLS_CERT, value: /etc/tls/tls.crt}
            - {name: TLS_KEY, value: /etc/tls/tls.key}
            {{- range .env }}
            - {{ toJson . }}
            {{- end }}
          {{- with .notifySecret }}
          envFrom: [{secretRef: {name: {{ quote . }}}}]
          {{- end }}
          ports: [{name: https, containerPort: 3000}]
          readinessProbe: {httpGet: {path: {{ .ready }}, port: https, scheme: HTTPS}, periodSeconds: 5, timeoutSeconds: 3}
          livenessProbe: {httpGet: {path: {{ .live }}, port: https, scheme: HTTPS}, periodSeconds: 5, timeoutSeconds: 3}
          lifecycle: {preStop: {sleep: {seconds: 5}}}
          resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {memory: 512Mi}}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: tls, mountPath: /etc/tls, readOnly: true}
            {{- if .storeGi }}
            - {name: store, mountPath: /var/lib/tenure}
            {{- end }}
            {{- if $sources }}
            - {name: sources, mountPath: /etc/tenure/sources, readOnly: true}
            {{- end }}
      volumes:
        - {name: tls, secret: {secretName: {{ .name }}-tls}}
        {{- if .storeGi }}
        - {name: store, persistentVolumeClaim: {claimName: {{ .name }}}}
        {{- end }}
        {{- with $sources }}
        - {name: sources, configMap: {name: {{ quote . }}}}
        {{- end }}
{{- if not .storeGi }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{ $metadata }}
spec: {maxUnavailable: 1, selector: {matchLabels: {{ $labels }}}, unhealthyPodEvictionPolicy: AlwaysAllow}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{ include "tenure.metadata" . }}
spec:
  selector: {{ $labels }}
  ports: [{name: https, port: 443, targetPort: https}]
{{- end }}

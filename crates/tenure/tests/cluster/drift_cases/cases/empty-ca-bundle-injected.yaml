about: A CA bundle is declared as an empty string. An injector fills in one, and a person another.
declared: |
  apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata:
    name: $NS
  webhooks:
  - name: fill.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig:
      service: {namespace: $NS, name: nothing}
      caBundle: ""
    rules:
    - {apiGroups: [$NS.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}
  ---
  apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata:
    name: $NS-by-hand
  webhooks:
  - name: fill.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    clientConfig:
      service: {namespace: $NS, name: nothing}
      caBundle: ""
    rules:
    - {apiGroups: [$NS.example.com], apiVersions: [v1], operations: [CREATE], resources: [nothings]}
then: |
  kubectl patch mutatingwebhookconfiguration/$NS --type=json --field-manager=cert-manager-cainjector -p '[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "bm90IGEgY2VydGlmaWNhdGU="}]'
  kubectl patch mutatingwebhookconfiguration/$NS-by-hand --type=json -p '[{"op": "add", "path": "/webhooks/0/clientConfig/caBundle", "value": "bm90IGEgY2VydGlmaWNhdGU="}]'
expect:
  MutatingWebhookConfiguration/$NS:
    verdict: in-sync
  MutatingWebhookConfiguration/$NS-by-hand:
    verdict: drifted
    fields:
    - at: webhooks[name=fill.example.com].clientConfig.caBundle
      change: changed
      origin: cluster
      by: kubectl-patch

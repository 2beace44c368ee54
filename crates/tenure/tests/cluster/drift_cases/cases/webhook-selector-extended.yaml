about: AKS appends to the selectors of webhooks, which is not drift. Replacing a declared expression is, and so is a person's addition.
declared: |
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata:
    name: $NS
  webhooks:
  - &hook
    name: expressions.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: $NS, name: nothing}}
    namespaceSelector:
      matchExpressions: [{key: skip, operator: DoesNotExist}]
  - {<<: *hook, name: labels.example.com, namespaceSelector: {}, objectSelector: {matchLabels: {a: b}}}
  - {<<: *hook, name: replaced.example.com}
  - {<<: *hook, name: by-hand.example.com}
then: |
  aks='{key: kubernetes.azure.com/managedby, operator: NotIn, values: [aks]}'
  kubectl patch validatingwebhookconfiguration/$NS --type=json --field-manager=admissionsenforcer -p "
  - {op: add, path: /webhooks/0/namespaceSelector/matchExpressions/-, value: $aks}
  - {op: add, path: /webhooks/1/namespaceSelector/matchExpressions, value: [$aks]}
  - {op: add, path: /webhooks/1/objectSelector/matchExpressions, value: [$aks]}
  - {op: add, path: /webhooks/2/namespaceSelector/matchExpressions, value: [$aks]}"
  kubectl patch validatingwebhookconfiguration/$NS --type=json -p "
  - {op: add, path: /webhooks/3/namespaceSelector/matchExpressions/-, value: $aks}"
expect:
  ValidatingWebhookConfiguration/$NS:
    verdict: drifted
    fields:
    - at: webhooks[name=replaced.example.com].namespaceSelector
      change: changed
      origin: cluster
      by: admissionsenforcer
    - at: webhooks[name=by-hand.example.com].namespaceSelector
      change: changed
      origin: cluster
      by: kubectl-patch

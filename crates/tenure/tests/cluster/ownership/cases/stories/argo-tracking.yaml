about: An Application records a Deployment, while a copied tracking id, the common instance label and another cluster's list name no manager.
setup: |
  node
  kubectl create namespace $NS-argocd
  deployment store 1
  secret copied
  config labelled
  config namesake
  namespace=$NS-argocd application store '{group: apps, version: v1, kind: Deployment, namespace: $NS, name: store}'
  namespace=$NS-argocd cluster="server: 'https://edge.example.invalid'" \
    application edge '{version: v1, kind: ConfigMap, namespace: $NS, name: namesake}'
  kubectl annotate deployment/store secret/copied argocd.argoproj.io/tracking-id=store:apps/Deployment:$NS/store
  kubectl label configmap/labelled app.kubernetes.io/instance=store
  await replicasets '.items[0].metadata.annotations.argocd\.argoproj\.io/tracking-id' '?*'
checks:
- ask: why
  of: Pod/$(kubectl get pods -o 'jsonpath={.items[0].metadata.name}')
  expect: {end: root, manager: {kind: Application, name: store, evidence: recorded}}
- {ask: why, of: Secret/copied, expect: {manager: null}}
- {ask: why, of: ConfigMap/labelled, expect: {manager: null}}
- {ask: why, of: ConfigMap/namesake, expect: {manager: null}}

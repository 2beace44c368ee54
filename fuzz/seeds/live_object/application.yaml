apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd, uid: "1"}
spec:
  destination: {server: "https://kubernetes.default.svc", namespace: shop}
  ignoreDifferences:
  - {group: apps, kind: "*", jsonPointers: [/spec/a~1b/0], jqPathExpressions: ['.webhooks[]?."a b"["c"] | .d[2]']}
status:
  health: {status: Degraded}
  resources: [{group: apps, version: v1, kind: Deployment, namespace: shop, name: web}]
data:
  resource.customizations.ignoreDifferences.all: "managedFieldsManagers: [keda]"

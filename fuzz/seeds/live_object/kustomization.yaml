apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system, uid: "1", generation: 2}
spec:
  prune: true
  sourceRef: {kind: GitRepository, name: shop}
  ignore: [{paths: [/spec/replicas], target: {kind: Deploy.*, labelSelector: "a in (b, c),!d"}}]
status:
  conditions: [{type: Ready, status: "False", reason: BuildFailed, observedGeneration: 2}]
  inventory: {entries: [{id: shop_system__web_rbac.authorization.k8s.io_Role, v: v1}]}

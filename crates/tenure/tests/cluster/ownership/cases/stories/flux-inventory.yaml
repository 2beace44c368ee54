about: A Kustomization in another namespace records a Deployment, hence its Pod, and a ClusterRole whose colon the inventory spells as two underscores.
setup: |
  node
  kubectl create namespace $NS-flux
  deployment shop 1
  cluster_role $NS:viewer
  config shop
  namespace=$NS-flux inventory Kustomization apps $NS_shop_apps_Deployment _$NS__viewer_rbac.authorization.k8s.io_ClusterRole
  namespace=$NS-flux flux_labels kustomize apps deployment/shop clusterrole/$NS:viewer
checks:
- ask: why
  of: Pod/$(kubectl get pods -o 'jsonpath={.items[0].metadata.name}')
  expect:
    chain: [Pod/shop-*, ReplicaSet/shop-*, Deployment/shop]
    end: root
    manager: {kind: Kustomization, name: apps, evidence: recorded}
- {ask: why, of: 'ClusterRole/$NS:viewer', expect: {manager: {kind: Kustomization, name: apps, evidence: recorded}}}
- {ask: why, of: ConfigMap/shop, expect: {manager: null}}

about: Two levels of cluster-scoped owners lead to dependents in two namespaces.
setup: |
  crd Provider Cluster
  object $NS.example.com/v1 Provider $NS
  cluster_role $NS-revision "$(controller provider/$NS)"
  kubectl create namespace $NS-far
  config near "$(controller clusterrole/$NS-revision)"
  namespace=$NS-far config far "$(controller clusterrole/$NS-revision)"
  namespace=$NS-far secret farther "$(controller configmap/far -n $NS-far)"
checks:
- {ask: why, of: ConfigMap/near, expect: {chain: [ConfigMap/near, ClusterRole/$NS-revision, Provider/$NS], end: root}}
- ask: tree
  of: Provider/$NS
  expect: {descendants: [ClusterRole/$NS-revision, ConfigMap/near, ConfigMap/far, Secret/farther], complete: true}
- ask: impact
  of: Provider/$NS
  expect: {deleted: [ClusterRole/$NS-revision, ConfigMap/near, ConfigMap/far, Secret/farther]}

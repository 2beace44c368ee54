about: A dependent that is a Namespace takes everything in it along, although nothing there names an owner.
setup: |
  cluster_role $NS-tenant
  object v1 Namespace $NS-team "$(controller clusterrole/$NS-tenant)"
  namespace=$NS-team secret unowned
  await_count 1 serviceaccounts -n $NS-team
  await_count 1 configmaps -n $NS-team
checks:
- ask: impact
  of: ClusterRole/$NS-tenant
  expect: {deleted: [Namespace/$NS-team, Secret/unowned, ServiceAccount/default, ConfigMap/kube-root-ca.crt]}

about: A cluster-scoped object that names a namespaced owner has an invalid reference, and outlives that owner.
setup: |
  config tenant
  cluster_role $NS-tenant "$(controller configmap/tenant)"
  secret under-role "$(controller clusterrole/$NS-tenant)"
  secret under-tenant "$(controller configmap/tenant)"
checks:
- {ask: why, of: Secret/under-role, expect: {chain: [Secret/under-role, ClusterRole/$NS-tenant], end: invalid}}
- {ask: tree, of: ConfigMap/tenant, expect: {descendants: [Secret/under-tenant], complete: true}}
- {ask: impact, of: ConfigMap/tenant, expect: {deleted: [Secret/under-tenant]}}

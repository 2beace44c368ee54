about: An operator's custom resource owns another custom resource, built-in workloads, and a Secret that it does not control.
setup: |
  node
  crd Database
  crd Shard
  object $NS.example.com/v1 Database orders
  object $NS.example.com/v1 Shard orders-a "$(controller database/orders)"
  object $NS.example.com/v1 Shard loose
  secret orders-login "$(owner database/orders)"
  deployment proxy 1
  own deployment/proxy "$(controller shard/orders-a)"
checks:
- ask: why
  of: Pod/$(kubectl get pods -o 'jsonpath={.items[0].metadata.name}')
  expect: {chain: [Pod/proxy-*, ReplicaSet/proxy-*, Deployment/proxy, Shard/orders-a, Database/orders], end: root}
- ask: tree
  of: Database/orders
  expect: {descendants: [Shard/orders-a, Secret/orders-login, Deployment/proxy, ReplicaSet/proxy-*, Pod/proxy-*], complete: true}
- ask: impact
  of: Database/orders
  expect: {deleted: [Shard/orders-a, Secret/orders-login, Deployment/proxy, ReplicaSet/proxy-*, Pod/proxy-*]}

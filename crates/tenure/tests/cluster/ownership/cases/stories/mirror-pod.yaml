about: A mirror Pod is the top of its own chain, yet its Node owns it and its Lease, and not the other Pods placed there.
setup: |
  node
  create -f - <<YAML
  apiVersion: v1
  kind: Pod
  metadata:
    name: etcd-$NS
    annotations: {kubernetes.io/config.mirror: abc}
    ownerReferences: [$(controller node/$NS)]
  spec: {nodeName: $NS, containers: [{name: app, image: 'example.invalid/app:1'}]}
  YAML
  namespace=kube-node-lease object coordination.k8s.io/v1 Lease $NS "$(owner node/$NS)"
  deployment guest 1
checks:
- {ask: why, of: Pod/etcd-$NS, expect: {chain: [Pod/etcd-$NS], end: root, manager: null}}
- {ask: tree, of: Node/$NS, expect: {descendants: [Pod/etcd-$NS, Lease/$NS], complete: true}}

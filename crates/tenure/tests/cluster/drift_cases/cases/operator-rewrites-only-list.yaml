about: Whoever respells a quantity in the only declared list owns all of it, but is not the applier. An operator's finalizer is then no leftover, and a person's is an edit.
setup: |
  kubectl create -f - <<'EOF'
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: nodepools.$NS.example.com
  spec:
    group: $NS.example.com
    scope: Namespaced
    names: {kind: NodePool, plural: nodepools}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                sets:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      memory: {anyOf: [{type: integer}, {type: string}], x-kubernetes-int-or-string: true,
                        pattern: '^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$'}
  EOF
  kubectl wait --for=condition=Established crd/nodepools.$NS.example.com --timeout=60s
declared: |
  apiVersion: $NS.example.com/v1
  kind: NodePool
  metadata:
    name: one
  spec:
    sets: [{name: hot, memory: 2048Mi}]
  ---
  apiVersion: $NS.example.com/v1
  kind: NodePool
  metadata:
    name: by-hand
  spec:
    sets: [{name: hot, memory: 2048Mi}]
then: |
  kubectl patch nodepools.$NS.example.com/one --type=merge --field-manager=pool-operator -p '{"metadata":{"finalizers":["example.com/pool"]},"spec":{"sets":[{"name":"hot","memory":"2Gi"}]}}'
  kubectl patch nodepools.$NS.example.com/by-hand --type=merge -p '{"metadata":{"finalizers":["example.com/pool"]},"spec":{"sets":[{"name":"hot","memory":"2Gi"}]}}'
expect:
  NodePool/one:
    verdict: in-sync
  NodePool/by-hand:
    verdict: drifted
    fields:
    - at: metadata.finalizers
      change: added
      origin: cluster
      by: kubectl-patch

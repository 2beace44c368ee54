about: An operator that adds its finalizer drops a false and an empty list, which have no default. A person drops them from another object.
setup: |
  kubectl create -f - <<'EOF'
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: databases.$NS.example.com
  spec:
    group: $NS.example.com
    scope: Namespaced
    names: {kind: Database, plural: databases}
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
                engine: {type: string}
                dropPublicSchema: {type: boolean}
                extensions: {type: array, items: {type: string}}
  EOF
  kubectl wait --for=condition=Established crd/databases.$NS.example.com --timeout=60s
declared: |
  apiVersion: $NS.example.com/v1
  kind: Database
  metadata:
    name: one
  spec: {engine: postgres, dropPublicSchema: false, extensions: []}
  ---
  apiVersion: $NS.example.com/v1
  kind: Database
  metadata:
    name: by-hand
  spec: {engine: postgres, dropPublicSchema: false, extensions: []}
then: |
  kubectl patch databases.$NS.example.com/one --type=merge --field-manager=db-operator -p '{"metadata":{"finalizers":["example.com/database"]},"spec":{"dropPublicSchema":null,"extensions":null}}'
  kubectl patch databases.$NS.example.com/by-hand --type=merge -p '{"spec":{"dropPublicSchema":null,"extensions":null}}'
expect:
  Database/one:
    verdict: in-sync
  Database/by-hand:
    verdict: drifted
    fields:
    - at: spec.dropPublicSchema
      change: removed
      origin: {client: cluster, server: unknown}
    - at: spec.extensions
      change: removed
      origin: {client: cluster, server: unknown}

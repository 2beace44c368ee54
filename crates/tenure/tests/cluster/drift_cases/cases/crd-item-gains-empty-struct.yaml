about: A container in an unkeyed list gains an empty struct, from a controller in one object and from a person in another.
setup: |
  kubectl create -f - <<'EOF'
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: canaries.$NS.example.com
  spec:
    group: $NS.example.com
    scope: Namespaced
    names: {kind: Canary, plural: canaries}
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
                containers:
                  type: array
                  items:
                    type: object
                    properties:
                      name: {type: string}
                      image: {type: string}
                      resources: {type: object, properties: {limits: {type: object, additionalProperties: {type: string}}}}
                      env:
                        type: array
                        items: {type: object, properties: {name: {type: string}, value: {type: string}}}
  EOF
  kubectl wait --for=condition=Established crd/canaries.$NS.example.com --timeout=60s
declared: |
  apiVersion: $NS.example.com/v1
  kind: Canary
  metadata:
    name: web
  spec:
    containers:
    - name: app
      image: example.invalid/app:1
      env: [{name: MODE, value: live}]
  ---
  apiVersion: $NS.example.com/v1
  kind: Canary
  metadata:
    name: by-hand
  spec:
    containers:
    - name: app
      image: example.invalid/app:1
      env: [{name: MODE, value: live}]
then: |
  kubectl patch canaries.$NS.example.com/web --type=json --field-manager=rollouts-controller -p '[{"op": "add", "path": "/spec/containers/0/resources", "value": {}}]'
  kubectl patch canaries.$NS.example.com/by-hand --type=json -p '[{"op": "add", "path": "/spec/containers/0/resources", "value": {}}]'
expect:
  Canary/web:
    verdict: in-sync
  Canary/by-hand:
    verdict: drifted
    fields:
    - at: spec.containers[name=app].resources
      change: added
      origin: cluster
      by: kubectl-patch

about: As in a Pod, the order of a custom resource's containers, variables and volumes means nothing, and that of its init containers does.
setup: |
  kubectl create -f - <<'EOF'
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: widgets.$NS.example.com
  spec:
    group: $NS.example.com
    scope: Namespaced
    names: {kind: Widget, plural: widgets}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
  EOF
  kubectl wait --for=condition=Established crd/widgets.$NS.example.com --timeout=60s
declared: |
  apiVersion: $NS.example.com/v1
  kind: Widget
  metadata:
    name: one
  spec:
    initContainers: [{name: unpack}, {name: check}]
    containers: [{name: proxy}, {name: app, env: [{name: B}, {name: A}]}]
    volumes: [{name: tmp}, {name: data}]
then: |
  kubectl patch widgets.$NS.example.com/one --type=merge --field-manager=widget-operator -p '
  spec:
    initContainers: [{name: check}, {name: unpack}]
    containers: [{name: app, env: [{name: A}, {name: B}]}, {name: proxy}]
    volumes: [{name: data}, {name: tmp}]'
expect:
  Widget/one:
    verdict: drifted
    fields:
    - at: spec.initContainers
      change: changed
      origin: cluster
      by: widget-operator

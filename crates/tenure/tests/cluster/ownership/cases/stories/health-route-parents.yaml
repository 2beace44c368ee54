about: A route reports under each of its parents, and one whose backend is missing or that no listener admits serves nothing.
setup: |
  kubectl apply --server-side -f - <<'YAML'
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: httproutes.gateway.networking.k8s.io, annotations: {api-approved.kubernetes.io: 'unapproved, a stand-in'}}
  spec:
    group: gateway.networking.k8s.io
    scope: Namespaced
    names: {kind: HTTPRoute, plural: httproutes}
    versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}},
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
  YAML
  eventually kubectl get httproutes.gateway.networking.k8s.io
  route() {
    object gateway.networking.k8s.io/v1 HTTPRoute $1
    set_status httproute/$1 "{parents: [{parentRef: {name: edge}, controllerName: example.com/gateway, conditions: [$2, $3]}]}"
  }
  route sound "$(condition Accepted True Accepted)" "$(condition ResolvedRefs True ResolvedRefs)"
  route dangling "$(condition Accepted True Accepted)" "$(condition ResolvedRefs False BackendNotFound)"
  route refused "$(condition Accepted False NotAllowedByListeners)" "$(condition ResolvedRefs True ResolvedRefs)"
checks:
- {ask: health, of: HTTPRoute/sound, expect: {state: healthy}}
- {ask: health, of: HTTPRoute/dangling, expect: {state: failing, reason: BackendNotFound}}
- {ask: health, of: HTTPRoute/refused, expect: {state: failing, reason: NotAllowedByListeners}}

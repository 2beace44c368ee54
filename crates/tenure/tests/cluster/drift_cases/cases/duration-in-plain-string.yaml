about: A duration in a plain string may be respelled by an operator, but not shortened, and not respelled by a person.
setup: |
  kubectl create -f - <<'EOF'
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata:
    name: certificates.$NS.example.com
  spec:
    group: $NS.example.com
    scope: Namespaced
    names: {kind: Certificate, plural: certificates}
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
                secretName: {type: string}
                duration: {type: string}
                renewBefore: {type: string}
  EOF
  kubectl wait --for=condition=Established crd/certificates.$NS.example.com --timeout=60s
declared: |
  apiVersion: $NS.example.com/v1
  kind: Certificate
  metadata:
    name: same
  spec: {secretName: same, duration: 2160h, renewBefore: 90m}
  ---
  apiVersion: $NS.example.com/v1
  kind: Certificate
  metadata:
    name: shorter
  spec: {secretName: shorter, duration: 2160h}
  ---
  apiVersion: $NS.example.com/v1
  kind: Certificate
  metadata:
    name: by-hand
  spec: {secretName: same, duration: 2160h, renewBefore: 90m}
then: |
  kubectl patch certificates.$NS.example.com/same --type=merge --field-manager=controller -p '{"spec":{"duration":"2160h0m0s","renewBefore":"1h30m0s"}}'
  kubectl patch certificates.$NS.example.com/shorter --type=merge --field-manager=controller -p '{"spec":{"duration":"720h0m0s"}}'
  kubectl patch certificates.$NS.example.com/by-hand --type=merge -p '{"spec":{"duration":"2160h0m0s","renewBefore":"1h30m0s"}}'
expect:
  Certificate/same:
    verdict: in-sync
  Certificate/shorter:
    verdict: drifted
    fields:
    - at: spec.duration
      change: changed
      origin: cluster
      by: controller
  Certificate/by-hand:
    verdict: drifted
    fields:
    - at: spec.duration
      change: changed
      origin: cluster
      by: kubectl-patch
    - at: spec.renewBefore
      change: changed
      origin: cluster
      by: kubectl-patch

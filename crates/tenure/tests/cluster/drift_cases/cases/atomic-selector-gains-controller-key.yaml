about: A rollout controller adds its hash to one Service's selector, which is not drift, and a person adds a key to another's, which is.
declared: |
  apiVersion: v1
  kind: Service
  metadata:
    name: stable
  spec:
    selector: {app: web}
    ports: [{port: 80}]
  ---
  apiVersion: v1
  kind: Service
  metadata:
    name: narrowed
  spec:
    selector: {app: web}
    ports: [{port: 80}]
then: |
  kubectl patch service/stable --field-manager=rollouts-controller -p '{"spec":{"selector":{"rollouts-pod-template-hash":"6cb88c6bcf"}}}'
  kubectl patch service/narrowed -p '{"spec":{"selector":{"track":"blue"}}}'
expect:
  Service/stable:
    verdict: in-sync
  Service/narrowed:
    verdict: drifted
    fields:
    - at: spec.selector
      change: changed
      origin: cluster
      by: kubectl-patch

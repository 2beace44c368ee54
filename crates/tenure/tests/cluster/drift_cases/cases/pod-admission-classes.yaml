about: A bare Pod gets a priority, an overhead, node labels, tolerations and a pull secret from its classes and its account. A person then gives one Pod a toleration.
apply: [client, server, create]
setup: |
  kubectl create -f - <<'EOF'
  apiVersion: v1
  kind: ServiceAccount
  metadata: {name: puller}
  imagePullSecrets: [{name: registry}]
  ---
  apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata: {name: $NS}
  value: 7
  preemptionPolicy: Never
  ---
  apiVersion: node.k8s.io/v1
  kind: RuntimeClass
  metadata: {name: $NS}
  handler: sandbox
  overhead: {podFixed: {cpu: 100m}}
  scheduling:
    nodeSelector: {sandbox: "true"}
    tolerations: [{key: sandbox, operator: Exists}]
  EOF
  until kubectl run probe --image=a --dry-run=server --overrides='{"spec": {"priorityClassName": "$NS"}}'; do
    ((++tries < 100)); sleep 0.2
  done
declared: |
  apiVersion: v1
  kind: List
  items:
  - apiVersion: v1
    kind: Pod
    metadata: {name: plain}
    spec: &plain
      serviceAccountName: puller
      priorityClassName: $NS
      runtimeClassName: $NS
      containers: [{name: app, image: example.invalid/app:1}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: placed}
    spec: &placed
      <<: *plain
      nodeSelector: {disk: ssd}
      tolerations: [{key: spot, operator: Exists}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: covered}
    spec:
      <<: *plain
      tolerations: [{key: sandbox, operator: Equal, value: strict, effect: NoSchedule}, {key: spot, operator: Exists}]
  - apiVersion: v1
    kind: Pod
    metadata: {name: blank}
    spec: {<<: *plain, nodeSelector: {}, tolerations: [], imagePullSecrets: []}
  - apiVersion: v1
    kind: Pod
    metadata: {name: by-hand}
    spec: *placed
then: |
  kubectl patch pod/by-hand --type=json -p '[{op: add, path: /spec/tolerations/-, value: {key: gpu, operator: Exists}}]'
expect:
  Pod/plain:
    verdict: in-sync
  Pod/placed:
    verdict: in-sync
  Pod/covered:
    verdict: in-sync
  Pod/blank:
    verdict: in-sync
  Pod/by-hand:
    verdict: drifted
    fields:
    - at: spec.tolerations
      change: changed
      origin: cluster
      by: kubectl-patch

about: Helm's release Secret records a Deployment, and a caller who may not read Secrets has only the annotations to go by.
setup: |
  with_chart helm install blog <<YAML
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: site}
  spec: {replicas: 0, selector: {matchLabels: {app: site}}, template: $(template site)}
  YAML
  await_count 1 replicasets
  grant workloads get,list deployments,replicasets
checks:
- ask: why
  of: ReplicaSet/$(kubectl get replicasets -o 'jsonpath={.items[0].metadata.name}')
  expect: {chain: [ReplicaSet/site-*, Deployment/site], end: root, manager: {kind: Release, name: blog, evidence: recorded}}
- ask: why
  of: Deployment/site
  as: alice
  expect: {end: root, manager: {kind: Release, name: blog, evidence: claimed}, never: [sh.helm.release.v1.blog.v1]}

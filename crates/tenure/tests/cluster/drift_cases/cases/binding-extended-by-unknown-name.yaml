about: A subject grants rights, so adding one is drift unless the field manager is known to be a controller.
declared: |
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    name: by-operator
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nothing}
  subjects: [{kind: User, name: alice}]
  ---
  apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata:
    name: by-script
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nothing}
  subjects: [{kind: User, name: alice}]
then: |
  patch='[{op: add, path: /subjects/-, value: {kind: User, name: bob}}]'
  kubectl patch rolebinding/by-operator --type=json --field-manager=team-operator -p "$patch"
  kubectl patch rolebinding/by-script --type=json --field-manager=OpenAPI-Generator -p "$patch"
expect:
  RoleBinding/by-operator:
    verdict: in-sync
  RoleBinding/by-script:
    verdict: drifted
    fields:
    - at: subjects
      change: changed
      origin: cluster
      by: OpenAPI-Generator

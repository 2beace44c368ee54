# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: GkeWorkloadIdentityServiceAccount
metadata:
  name: bucket-reader
  namespace: demo
spec:
  gcpServiceAccountEmail: bucket-reader@example-project.iam.gserviceaccount.com
  rbacRules:
    - apiGroups: [""]
      resources: [configmaps]
      verbs: [get]

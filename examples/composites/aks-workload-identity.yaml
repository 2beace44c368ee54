# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: AksWorkloadIdentityServiceAccount
metadata:
  name: vault-reader
  namespace: demo
spec:
  clientId: 00000000-0000-0000-0000-000000000000

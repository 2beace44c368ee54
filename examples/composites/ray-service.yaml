# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: RayService
metadata:
  name: inference
  namespace: demo
spec:
  serveConfigV2: |
    applications:
      - name: classifier
        import_path: classifier:app
  cluster:
    image: rayproject/ray:2.47.1
    head:
      resources: {cpu: 1, memory: 4Gi}
    workerGroups:
      - groupName: cpu
        replicas: 2
        resources: {cpu: 1.5, memory: 4Gi}

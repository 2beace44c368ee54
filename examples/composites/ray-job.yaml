# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: RayJob
metadata:
  name: training
  namespace: demo
spec:
  entrypoint: python train.py
  runtimeEnvYAML: |
    pip: [scikit-learn==1.6.0]
  cluster:
    image: rayproject/ray:2.47.1
    head:
      resources: {cpu: 1, memory: 4Gi}
    workerGroups:
      - groupName: cpu
        replicas: 2
        resources: {cpu: 1.5, memory: 4Gi}

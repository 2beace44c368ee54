# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: RayCluster
metadata:
  name: research
  namespace: demo
spec:
  enableAutoscaler: true
  spilloverBucket: example-spill
  sharedStorage: {storageClass: shared-files, size: 100Gi}
  cluster:
    image: rayproject/ray:2.47.1-py311-gpu
    head:
      resources: {cpu: 2, memory: 8Gi}
      reserveHead: true
    workerGroups:
      - groupName: gpu
        replicas: 1
        minReplicas: 0
        maxReplicas: 4
        resources: {cpu: 4, memory: 16Gi, gpu: 1}
        gpuTolerations: true

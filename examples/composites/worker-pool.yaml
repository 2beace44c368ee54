# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: WorkerPool
metadata:
  name: mailer
  namespace: demo
spec:
  image: registry.example.com/mailer:2.4.1
  command: [mailer]
  args: [--concurrency, "4"]
  config: {QUEUE: outgoing}
  autoscaling: {minReplicas: 2, maxReplicas: 10, targetCPUPercent: 60}
  minAvailable: 1

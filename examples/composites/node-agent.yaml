# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: NodeAgent
metadata:
  name: log-agent
  namespace: demo
spec:
  image: fluent/fluent-bit:3.2.2
  port: 2020
  hostPaths:
    - {name: logs, hostPath: /var/log, mountPath: /var/log}
  config:
    agent.conf: |
      [SERVICE]
          Flush 5
  rbacRules:
    - apiGroups: [""]
      resources: [pods, namespaces]
      verbs: [get, list, watch]

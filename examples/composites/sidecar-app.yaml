# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: SidecarApp
metadata:
  name: gateway
  namespace: demo
spec:
  image: nginx:1.27.3
  sidecars:
    - name: log-shipper
      image: fluent/fluent-bit:3.2.2
      ports:
        - {name: metrics, containerPort: 2020}
      resources:
        limits: {cpu: 0.1, memory: 64Mi}
  sharedVolumes:
    - {name: logs, mountPath: /var/log/nginx}

# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: WebApp
metadata:
  name: shop
  namespace: demo
spec:
  image: nginx:1.27.3
  replicas: 3
  minAvailable: 50%
  cpuLimit: 1
  ingressHost: shop.example.com
  ingressTlsSecret: shop-tls
  defaults:
    deployment:
      spec: {revisionHistoryLimit: 3}

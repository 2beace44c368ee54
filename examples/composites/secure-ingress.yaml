# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: SecureIngress
metadata:
  name: edge
  namespace: demo
spec:
  clusterIssuer: letsencrypt
  ingressClassName: nginx
  hosts:
    - hostname: www.example.com
      paths:
        - {path: /, serviceName: shop, servicePort: 80}
        - {path: /api, serviceName: gateway, servicePort: http}

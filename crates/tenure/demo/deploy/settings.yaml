apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
data:
  web.conf: |
    workers = 4
    timeout = 30s
    cache = on
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags
  namespace: shop
data:
  checkout: new
---
apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
stringData:
  password: only-a-demo

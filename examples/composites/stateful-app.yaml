# yaml-language-server: $schema=../../schema/composites.json
apiVersion: tenure.dev/v1
kind: StatefulApp
metadata:
  name: orders-db
  namespace: demo
spec:
  image: postgres:17.2
  storageSize: 20Gi
  mountPath: /var/lib/postgresql/data
  minAvailable: 1
  env:
    - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
    - name: POSTGRES_PASSWORD
      valueFrom:
        secretKeyRef: {name: orders-db, key: password}

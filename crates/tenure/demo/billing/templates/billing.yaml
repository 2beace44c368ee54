apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      nodeName: node-1
      containers:
        - name: app
          image: example.com/shop/billing:2.3.0

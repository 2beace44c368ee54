apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: shop
  uid: "1"
  annotations: {argocd.argoproj.io/tracking-id: "shop:/Pod:shop/web", note: "kind: Secret\ndata: {a: Yg==}"}
spec:
  containers: [{name: app, envFrom: [{secretRef: {name: db}}]}]
status:
  phase: Running
  containerStatuses: [{name: app, restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}}]

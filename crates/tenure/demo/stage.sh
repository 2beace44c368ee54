#!/usr/bin/env bash
# What happened to the cluster that `tenure demo` shows. `cargo xtask demo` runs this and records the result.
set -euo pipefail
deploy=$(dirname "$0")/deploy
k() { kubectl --namespace shop "$@"; }

kubectl create namespace shop
k wait --for=create serviceaccount/default

# The pipeline last ran before the image was raised in git.
sed 's/web:1.4.2/web:1.4.1/' "$deploy/web.yaml" | k apply --server-side -f - -f "$deploy/settings.yaml"

# Then somebody had a bad night.
k scale deployment/web --replicas=7
k set env deployment/web DEBUG=1
KUBE_EDITOR="sed -i '/^ *timeout/s/30s/300s/'" k edit configmap/web
k delete configmap/flags

# Beside it runs a Helm release whose container keeps running out of memory. No kubelet is here to say so.
kubectl create -f - <<<'{apiVersion: v1, kind: Node, metadata: {name: node-1}}'
HELM_DRIVER=configmap helm install billing "$(dirname "$0")/billing" --namespace shop
k wait deployment/billing --for=jsonpath='{.status.replicas}'=1
k patch "$(k get pod -l app=billing -o name)" --subresource=status --type=merge --patch '
status:
  phase: Running
  containerStatuses:
    - name: app
      image: example.com/shop/billing:2.3.0
      imageID: ""
      ready: false
      restartCount: 6
      state: {waiting: {reason: CrashLoopBackOff}}
      lastState: {terminated: {exitCode: 137, reason: OOMKilled}}'

# The lab has no Node that takes Pods, and the scheduler's warnings about that are not part of the story. It repeats them for a while.
sleep 10
k delete events --all >/dev/null

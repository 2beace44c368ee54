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

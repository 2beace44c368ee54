about: The new Pod of a rollout cannot pull its image, while the old one keeps the Deployment Available.
setup: |
  node
  deployment web 1
  old=$(pods web)
  ready $old
  await deployment/web .status.availableReplicas 1
  kubectl set image deployment/web app=example.invalid/app:typo
  await_count 2 pods
  for pod in $(pods web); do [[ $pod == "$old" ]] || waiting $pod Pending ImagePullBackOff; done
  await deployment/web .status.replicas 2
checks:
- {ask: health, of: Deployment/web, expect: {state: failing, reason: ImagePullBackOff}}

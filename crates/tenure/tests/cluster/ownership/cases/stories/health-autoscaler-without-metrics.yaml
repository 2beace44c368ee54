about: An autoscaler that can read no metric scales nothing, while one that rests because its target is at zero is sound.
setup: |
  autoscaler() {
    create -f - <<<"{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: $1},
      spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: $1}}}"
  }
  node
  deployment blind 1
  deployment resting 0
  ready $(pods blind)
  autoscaler blind
  autoscaler resting
  await hpa/blind '.status.conditions[?(@.type=="ScalingActive")].reason' FailedGetResourceMetric
  await hpa/resting '.status.conditions[?(@.type=="ScalingActive")].reason' ScalingDisabled
checks:
- {ask: health, of: HorizontalPodAutoscaler/blind, expect: {state: failing, reason: FailedGetResourceMetric}}
- {ask: health, of: HorizontalPodAutoscaler/resting, expect: {state: healthy}}

about: Conditions that name a fault are good when False and bad when True, on a Node and on a custom resource.
setup: |
  for name in calm full; do
    create -f - <<<"{apiVersion: v1, kind: Node, metadata: {name: $NS-$name}, spec: {taints: [{key: $NS, effect: NoSchedule}]}}"
  done
  both="$(condition Ready True KubeletReady), $(condition MemoryPressure False KubeletHasSufficientMemory)"
  set_status node/$NS-calm "{conditions: [$both, $(condition DiskPressure False KubeletHasNoDiskPressure),
    $(condition NetworkUnavailable False RouteCreated), $(condition KernelDeadlock False KernelHasNoDeadlock)]}"
  set_status node/$NS-full "{conditions: [$both, $(condition DiskPressure True KubeletHasDiskPressure)]}"
  crd Broker
  object $NS.example.com/v1 Broker fine
  object $NS.example.com/v1 Broker limping
  set_status broker/fine "{conditions: [$(condition Available True AsExpected), $(condition Degraded False AsExpected),
    $(condition Progressing False AsExpected)]}"
  set_status broker/limping "{conditions: [$(condition Available True AsExpected), $(condition Degraded True QuorumAtRisk)]}"
checks:
- {ask: health, of: Node/$NS-calm, expect: {state: healthy}}
- {ask: health, of: Node/$NS-full, expect: {state: failing, reason: KubeletHasDiskPressure}}
- {ask: health, of: Broker/fine, expect: {state: healthy}}
- {ask: health, of: Broker/limping, expect: {state: failing, reason: QuorumAtRisk}}

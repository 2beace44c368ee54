about: A Ready condition, true or false, says nothing about a spec that its controller has not seen yet.
setup: |
  crd Certificate
  for name in current broken was-ready was-broken; do object $NS.example.com/v1 Certificate $name; done
  for name in current was-ready; do
    set_status certificate/$name "{observedGeneration: 1, conditions: [$(condition Ready True Issued)]}"
  done
  for name in broken was-broken; do
    set_status certificate/$name "{observedGeneration: 1, conditions: [$(condition Ready False IssuerNotFound)]}"
  done
  kubectl patch certificate/was-ready certificate/was-broken --type=merge -p '{"spec":{"issuer":"other"}}'
checks:
- {ask: health, of: Certificate/current, expect: {state: healthy}}
- {ask: health, of: Certificate/broken, expect: {state: failing, reason: IssuerNotFound}}
- {ask: health, of: Certificate/was-ready, expect: {state: progressing}}
- {ask: health, of: Certificate/was-broken, expect: {state: progressing}}

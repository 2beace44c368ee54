about: An operator reports failure with a condition named NotReady that is True.
setup: |
  crd KafkaTopic Namespaced kafka.strimzi.io
  for name in refused fine; do object kafka.strimzi.io/v1 KafkaTopic $name; done
  set_status kafkatopic/refused "{observedGeneration: 1, conditions: [$(condition NotReady True InvalidResourceException)]}"
  set_status kafkatopic/fine "{observedGeneration: 1, conditions: [$(condition Warning True DeprecatedField), $(condition Ready True Ready)]}"
checks:
- {ask: health, of: KafkaTopic/refused, expect: {state: failing, reason: InvalidResourceException}}
- {ask: health, of: KafkaTopic/fine, expect: {state: healthy}}

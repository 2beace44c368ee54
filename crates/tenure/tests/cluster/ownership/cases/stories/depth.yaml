about: The walk upward follows sixteen references and no more, while the collector has no such limit.
setup: |
  config d0
  for i in $(seq 18); do config d$i "$(controller configmap/d$((i - 1)))"; done
checks:
- ask: why
  of: ConfigMap/d16
  expect:
    chain: [ConfigMap/d16, '*/d15', '*/d14', '*/d13', '*/d12', '*/d11', '*/d10', '*/d9', '*/d8',
            '*/d7', '*/d6', '*/d5', '*/d4', '*/d3', '*/d2', '*/d1', ConfigMap/d0]
    end: root
- ask: why
  of: ConfigMap/d17
  expect:
    chain: [ConfigMap/d17, '*/d16', '*/d15', '*/d14', '*/d13', '*/d12', '*/d11', '*/d10', '*/d9',
            '*/d8', '*/d7', '*/d6', '*/d5', '*/d4', '*/d3', '*/d2', ConfigMap/d1]
    end: truncated
- ask: impact
  of: ConfigMap/d0
  expect:
    deleted: ['*/d1', '*/d2', '*/d3', '*/d4', '*/d5', '*/d6', '*/d7', '*/d8', '*/d9',
              '*/d10', '*/d11', '*/d12', '*/d13', '*/d14', '*/d15', '*/d16', '*/d17', '*/d18']

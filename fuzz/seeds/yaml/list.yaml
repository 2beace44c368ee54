# A comment
apiVersion: v1
items:
- &first
  metadata: {name: "a\té", labels: {on: 'yes'}}
  data:
    <<: {x: 0o17, y: 1_000, z: !!binary aGk=}
    text: |+
      two
       lines
    folded: >-
      one
      line
- *first
- {kind: List, items: [{kind: Pod, apiVersion: v1, metadata: {generateName: b-}}]}
kind: ConfigMapList
...
---
? key
: [~, -1.5e3, 0x1F, !!str 1]

# top
a:   1   # why
b: 'x'
c: &shared {b: 1, e: [x, "y"]}
d:
  <<: *shared
l:
  - name: a # first
    text: |
      one
  - name: c
---
a: {z: [1]}
c: {b: 1, e: [x, "y"]}
d: {b: 2, e: [x, "y"]}
l: [{name: c}, {name: a, text: "one\ntwo\n"}]

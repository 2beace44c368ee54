about: A caller without Secrets gets the readable part of a tree, marked as partial, and no promise about a dependent with a withheld second owner.
setup: |
  config top
  secret keeper
  config visible "$(controller configmap/top)"
  secret timbuktu "$(controller configmap/top)"
  config kept "$(controller configmap/top)" "$(owner secret/keeper)"
  grant configs get,list configmaps
checks:
- {ask: tree, of: ConfigMap/top, expect: {descendants: [ConfigMap/visible, ConfigMap/kept, Secret/timbuktu], complete: true}}
- {ask: impact, of: ConfigMap/top, expect: {deleted: [ConfigMap/visible, Secret/timbuktu]}}
- ask: tree
  of: ConfigMap/top
  as: alice
  expect: {descendants: [ConfigMap/visible, ConfigMap/kept], complete: false, never: [timbuktu]}
- {ask: impact, of: ConfigMap/top, as: alice, expect: {deleted: [ConfigMap/visible], never: [timbuktu]}}

about: A Service whose only Pod crash-loops answers nobody, unlike one with a ready Pod and one that is only a name.
setup: |
  node
  for name in down up; do
    deployment $name 1
    kubectl expose deployment/$name --port=80
  done
  waiting $(pods down) Running CrashLoopBackOff
  ready $(pods up)
  set_status pod/$(pods down) '{podIP: 192.0.2.21, podIPs: [{ip: 192.0.2.21}]}'
  set_status pod/$(pods up) '{podIP: 192.0.2.22, podIPs: [{ip: 192.0.2.22}]}'
  kubectl create service externalname alias --external-name=db.example.invalid
  await endpointslices '.items[0].endpoints[0].conditions.ready' false -l kubernetes.io/service-name=down
  await endpointslices '.items[0].endpoints[0].conditions.ready' true -l kubernetes.io/service-name=up
checks:
- {ask: health, of: Service/down, expect: {state: failing}}
- {ask: health, of: Service/up, expect: {state: healthy}}
- {ask: health, of: Service/alias, expect: {state: healthy}}

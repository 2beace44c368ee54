about: A Service owns its EndpointSlice, but neither the Pods that it selects nor its Endpoints object.
setup: |
  node
  deployment api 1
  kubectl expose deployment api --port=80
  await_count 1 endpointslices
  await_count 1 endpoints
checks:
- ask: why
  of: EndpointSlice/$(kubectl get endpointslices -o 'jsonpath={.items[0].metadata.name}')
  expect: {chain: [EndpointSlice/api-*, Service/api], end: root}
- {ask: tree, of: Service/api, expect: {descendants: [EndpointSlice/api-*], complete: true}}
- {ask: impact, of: Deployment/api, expect: {deleted: [ReplicaSet/api-*, Pod/api-*]}}

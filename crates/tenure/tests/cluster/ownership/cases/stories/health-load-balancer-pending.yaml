about: A LoadBalancer Service is not ready until it has an address, although its Pod is.
setup: |
  node
  deployment web 1
  ready $(pods web)
  for name in waiting served; do
    create -f - <<<"{apiVersion: v1, kind: Service, metadata: {name: $name},
      spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}}"
  done
  set_status pod/$(pods web) '{podIP: 192.0.2.20, podIPs: [{ip: 192.0.2.20}]}'
  set_status service/served '{loadBalancer: {ingress: [{ip: 192.0.2.10}]}}'
checks:
- {ask: health, of: Service/waiting, expect: {state: progressing}}
- {ask: health, of: Service/served, expect: {state: healthy}}

about: A Helm repository of the OCI type is only a record, and its status stays empty for good.
setup: |
  create -f - <<'YAML'
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: helmrepositories.source.toolkit.fluxcd.io}
  spec:
    group: source.toolkit.fluxcd.io
    scope: Namespaced
    names: {kind: HelmRepository, plural: helmrepositories}
    versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer}
                conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}
  YAML
  eventually kubectl get helmrepositories.source.toolkit.fluxcd.io
  create -f - <<<"{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts},
    spec: {type: oci, url: 'oci://example.invalid/charts'}}"
  set_status helmrepository/charts '{observedGeneration: null}'
  reads helmrepository/charts .status '{}'
checks:
- {ask: health, of: HelmRepository/charts, expect: {state: healthy}}

about: A certificate that is being issued is not Ready yet and has not failed, unlike one whose issuing gave up.
setup: |
  crd ServingCertificate
  for name in new refused; do object $NS.example.com/v1 ServingCertificate $name; done
  set_status servingcertificate/new "{conditions: [$(condition Ready False DoesNotExist), $(condition Issuing True DoesNotExist)]}"
  set_status servingcertificate/refused "{conditions: [$(condition Ready False DoesNotExist), $(condition Issuing False Failed)]}"
checks:
- {ask: health, of: ServingCertificate/new, expect: {state: progressing}}
- {ask: health, of: ServingCertificate/refused, expect: {state: failing}}

# By default, tenure:VERSION.
image: ""
# Have cert-manager issue the certificates. Otherwise Helm makes them once, and later upgrades keep them.
certManager: false
# A ConfigMap of manifests to compare with, instead of the cluster's own records.
sources: ""

serve:
  enabled: true
  # Record history on a volume of this many GiB, with one replica.
  storeGi: 0
  # With a store: post findings to the URL that this Secret has in TENURE_NOTIFY_URL.
  notifySecret: ""

guard:
  enabled: false
  # The users whose writes pass. A service account is system:serviceaccount:NAMESPACE:NAME.
  deployers: []
  deployerGroups: []
  # Guard cluster-scoped objects too: warn or deny.
  clusterScoped: ""

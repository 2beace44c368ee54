# What the general rules cannot know of much-used kinds. The keys are those of `[[health]]` in tenure.toml.

# Argo Rollouts. A rollout stays Available on its old Pods. `phase` sums it up, and older versions lack it.
- {kind: Rollout.argoproj.io, field: status.abort, failing: ["true"], reason: RolloutAborted, message: status.message}
- kind: Rollout.argoproj.io
  field: status.phase
  message: status.message
  failing: [Degraded]
  suspended: [Paused]
  progressing: [Progressing]
  healthy: [Healthy]
- {kind: Rollout.argoproj.io, field: status.pauseConditions.reason, suspended: ["?*"]}

# Cluster API. Remediation stops when too many Machines are unhealthy.
- {kind: MachineHealthCheck.cluster.x-k8s.io, condition: RemediationAllowed, failing: ["False"]}

# CloudNativePG. A cluster that cannot archive is still Ready, while its disk fills.
- {kind: Cluster.postgresql.cnpg.io, condition: cnpg.io/hibernation, suspended: ["True"]}
- {kind: Cluster.postgresql.cnpg.io, condition: ContinuousArchiving, failing: ["False"]}
- {kind: Cluster.postgresql.cnpg.io, field: status.phase, suspended: [Waiting for user action], message: status.phaseReason}
- {kind: "*.postgresql.cnpg.io", field: status.applied, failing: ["false"], healthy: ["true"], reason: Applied, message: status.message}

# Crossplane. Providers that work asynchronously stay Synced while the operation fails.
- {kind: "*", condition: LastAsyncOperation, failing: ["False"]}
# These only hold settings, and nothing writes a verdict on them.
- {kind: "*ProviderConfig", field: status.conditions.type, healthy: [""]}
- {kind: Composition*.apiextensions.crossplane.io, field: status.conditions.type, healthy: [""]}

# Flux. A repository of the OCI type is only a record.
- {kind: HelmRepository.source.toolkit.fluxcd.io, field: spec.type, healthy: [oci], reason: Static}

# Gateway API. A route that no Gateway has taken up has no parents.
- {kind: "*Route.gateway.networking.k8s.io", field: status.parents.controllerName, progressing: [""], reason: NoParent}

# KEDA. In fallback it scales to a fixed number, because the scaler fails.
- {kind: Scaled*.keda.sh, condition: Fallback, failing: ["True"]}
- {kind: "*TriggerAuthentication.keda.sh", field: status.conditions.type, healthy: [""]}

# KubeVirt. A machine that was stopped is not Ready.
- {kind: VirtualMachine.kubevirt.io, field: status.printableStatus, suspended: [Stopped, Paused], progressing: [Starting, Stopping, Provisioning]}

# Prometheus. The operator reports on monitors and rules only if a feature gate says so.
- {kind: "*Monitor.monitoring.coreos.com", field: status.bindings.name, healthy: [""]}
- {kind: PrometheusRule.monitoring.coreos.com, field: status.bindings.name, healthy: [""]}

# Strimzi. A connector can be Ready while its tasks have failed.
- {kind: KafkaConnector.kafka.strimzi.io, field: status.connectorStatus.tasks.state, failing: [FAILED]}
- {kind: KafkaConnector.kafka.strimzi.io, field: status.connectorStatus.connector.state, failing: [FAILED], suspended: [PAUSED, STOPPED]}

# Velero.
- {kind: "*.velero.io", field: status.phase, progressing: [New], failing: [Unavailable], message: status.message}

# Gloo's older API numbers its states.
- {kind: "*.solo.io", field: status.state, progressing: ["0"], healthy: ["1"], failing: ["2", "3"], reason: State, message: status.reason}

# Each of these gets a status from its controller, so one that has none is waiting for it.
- field: status
  progressing: [""]
  reason: NoStatus
  kind:
  - Rollout.argoproj.io
  - AnalysisRun.argoproj.io
  - Experiment.argoproj.io
  - ApplicationSet.argoproj.io
  - Certificate*.cert-manager.io
  - "*Issuer.cert-manager.io"
  - "*Secret.external-secrets.io"
  - "*SecretStore.external-secrets.io"
  - SealedSecret.bitnami.com
  - Gateway.gateway.networking.k8s.io
  - GatewayClass.gateway.networking.k8s.io
  - "*.gateway.solo.io"
  - "*.gloo.solo.io"
  - HTTPProxy.projectcontour.io
  - Scaled*.keda.sh
  - Node*.karpenter.sh
  - "*.aws.crossplane.io"
  - "*.upbound.io"
  - Provider.pkg.crossplane.io
  - Cluster.cluster.x-k8s.io
  - Machine*.cluster.x-k8s.io
  - Cluster.postgresql.cnpg.io
  - Kafka*.kafka.strimzi.io
  - "*.serving.knative.dev"
  - VolumeSnapshot.snapshot.storage.k8s.io
  - VolumeSnapshotContent.snapshot.storage.k8s.io

# Which fields name other objects. The keys of a rule are those of `[[references]]` in tenure.toml.

# Where each kind has the template of its Pods. A Pod is its own.
templates:
  Pod: []
  ReplicationController: [spec, template]
  Deployment.apps: [spec, template]
  StatefulSet.apps: [spec, template]
  DaemonSet.apps: [spec, template]
  ReplicaSet.apps: [spec, template]
  Job.batch: [spec, template]
  CronJob.batch: [spec, jobTemplate, spec, template]
  Rollout.argoproj.io: [spec, template]
  ScaledJob.keda.sh: [spec, jobTargetRef, template]
  Service.serving.knative.dev: [spec, template]

# The rules for each of those templates.
pods:
- {path: spec.containers|initContainers|ephemeralContainers.env.valueFrom.configMapKeyRef.name, to: ConfigMap, need: start}
- {path: spec.containers|initContainers|ephemeralContainers.env.valueFrom.secretKeyRef.name, to: Secret, need: start}
- {path: spec.containers|initContainers|ephemeralContainers.envFrom.configMapRef.name, to: ConfigMap, need: start}
- {path: spec.containers|initContainers|ephemeralContainers.envFrom.secretRef.name, to: Secret, need: start}
- {path: spec.volumes.configMap.name, to: ConfigMap, need: start}
- {path: spec.volumes.secret|azureFile.secretName, to: Secret, need: start}
- {path: spec.volumes.projected.sources.configMap.name, to: ConfigMap, need: start}
- {path: spec.volumes.projected.sources.secret.name, to: Secret, need: start}
- {path: spec.volumes.*.secretRef|nodePublishSecretRef.name, to: Secret, need: start}
- {path: spec.volumes.persistentVolumeClaim.claimName, to: PersistentVolumeClaim, need: start}
- {path: spec.serviceAccountName, to: ServiceAccount}
- {path: spec.imagePullSecrets.name, to: Secret, need: start, uncertain: true}
- {path: spec.priorityClassName, to: PriorityClass.scheduling.k8s.io, need: start}
- {path: spec.runtimeClassName, to: RuntimeClass.node.k8s.io, need: start}

kinds:
# Selectors.
- {kind: Service, path: spec.selector, to: Pod, selector: true}
- {kind: PodDisruptionBudget.policy, path: spec.selector, to: Pod, selector: true, need: optional}
- {kind: NetworkPolicy.networking.k8s.io, path: spec.podSelector, to: Pod, selector: true, need: optional}

# Ingress. Many controllers serve a class for which there is no object.
- {kind: Ingress.networking.k8s.io, path: spec.rules.http.paths.backend.service.name, to: Service}
- {kind: Ingress.networking.k8s.io, path: spec.defaultBackend.service.name, to: Service}
- {kind: Ingress.networking.k8s.io, path: spec.tls.secretName, to: Secret}
- {kind: Ingress.networking.k8s.io, path: spec.ingressClassName, to: IngressClass.networking.k8s.io, uncertain: true}

# Gateway API.
- kind: &routes
  - HTTPRoute.gateway.networking.k8s.io
  - GRPCRoute.gateway.networking.k8s.io
  - TLSRoute.gateway.networking.k8s.io
  - TCPRoute.gateway.networking.k8s.io
  - UDPRoute.gateway.networking.k8s.io
  path: spec.rules.backendRefs.name
  to: [Service, ServiceImport.multicluster.x-k8s.io]
  across-namespaces: true
- {kind: *routes, path: spec.rules.filters.requestMirror.backendRef.name, to: [Service, ServiceImport.multicluster.x-k8s.io], across-namespaces: true}
- {kind: *routes, path: spec.parentRefs.name, to: [Gateway.gateway.networking.k8s.io, Service], across-namespaces: true}
- {kind: Gateway.gateway.networking.k8s.io, path: spec.listeners.tls.certificateRefs.name, to: Secret, across-namespaces: true}
- {kind: Gateway.gateway.networking.k8s.io, path: spec.gatewayClassName, to: GatewayClass.gateway.networking.k8s.io}

# Autoscalers.
- {kind: [HorizontalPodAutoscaler.autoscaling, ScaledObject.keda.sh], path: spec.scaleTargetRef.name, to: [Deployment.apps, ReplicationController, "*"]}
- {kind: VerticalPodAutoscaler.autoscaling.k8s.io, path: spec.targetRef.name, to: [Deployment.apps, "*"]}

# Argo Rollouts.
- {kind: Rollout.argoproj.io, path: spec.workloadRef.name, to: [Deployment.apps, ReplicaSet.apps]}
- {kind: Rollout.argoproj.io, path: spec.strategy.*.activeService|previewService|stableService|canaryService, to: Service}

# Bindings and service accounts. A binding may well name an account that comes later.
- kind: &bindings [RoleBinding.rbac.authorization.k8s.io, ClusterRoleBinding.rbac.authorization.k8s.io]
  path: roleRef.name
  to: [Role.rbac.authorization.k8s.io, ClusterRole.rbac.authorization.k8s.io]
- {kind: *bindings, path: subjects.name, to: ServiceAccount, uncertain: true, across-namespaces: true}
- {kind: ServiceAccount, path: imagePullSecrets.name, to: Secret, need: start, uncertain: true}
- {kind: ServiceAccount, path: secrets.name, to: Secret, need: optional}

# Storage. A class with no object still pairs a claim with a volume that was made by hand.
- {kind: [PersistentVolumeClaim, PersistentVolume], path: spec.storageClassName, to: StorageClass.storage.k8s.io, uncertain: true}
- {kind: PersistentVolumeClaim, path: spec.dataSource|dataSourceRef.name, to: [PersistentVolumeClaim, VolumeSnapshot.snapshot.storage.k8s.io], need: optional}
- {kind: PersistentVolumeClaim, path: spec.volumeName, to: PersistentVolume}
- {kind: PersistentVolume, path: spec.csi.*.name, to: Secret, need: start, uncertain: true}
- {kind: StatefulSet.apps, path: spec.volumeClaimTemplates.spec.storageClassName, to: StorageClass.storage.k8s.io, need: start, uncertain: true}
- {kind: StatefulSet.apps, path: spec.serviceName, to: Service, uncertain: true}

# What the API server calls.
- kind: [MutatingWebhookConfiguration.admissionregistration.k8s.io, ValidatingWebhookConfiguration.admissionregistration.k8s.io]
  path: webhooks.clientConfig.service.name
  to: Service
- {kind: APIService.apiregistration.k8s.io, path: spec.service.name, to: Service}

# cert-manager. An issuer makes its own ACME account key.
- {kind: Certificate.cert-manager.io, path: spec.secretName, to: Secret, need: makes}
- {kind: Certificate.cert-manager.io, path: spec.issuerRef.name, to: [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io, "*"]}
- {kind: Certificate.cert-manager.io, path: spec.keystores.*.passwordSecretRef.name, to: Secret}
- {kind: &issuers [Issuer.cert-manager.io, ClusterIssuer.cert-manager.io], path: spec.ca.secretName, to: Secret}
- {kind: *issuers, path: spec.acme.privateKeySecretRef.name, to: Secret, need: makes}
- {kind: *issuers, path: spec.acme.solvers.dns01.*.*.name, to: Secret, uncertain: true}
- {kind: *issuers, path: spec.acme.externalAccountBinding.keySecretRef.name, to: Secret, uncertain: true}
- {kind: *issuers, path: spec.vault.auth.*.secretRef.name, to: Secret}
- {kind: *issuers, path: spec.vault.auth.tokenSecretRef.name, to: Secret}

# External Secrets and Sealed Secrets.
- {kind: ExternalSecret.external-secrets.io, path: spec.target.name, default: metadata.name, to: Secret, need: makes}
- {kind: ExternalSecret.external-secrets.io, path: spec.secretStoreRef.name, to: [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io]}
- {kind: &stores [SecretStore.external-secrets.io, ClusterSecretStore.external-secrets.io], path: spec.provider.*.auth.secretRef.*.name, to: Secret}
- {kind: ExternalSecret.external-secrets.io, path: spec.target.template.templateFrom.configMap.name, to: ConfigMap}
- {kind: ExternalSecret.external-secrets.io, path: spec.target.template.templateFrom.secret.name, to: Secret}
- {kind: *stores, path: spec.provider.*.authSecretRef.*.name, to: Secret}
- {kind: *stores, path: spec.provider.*.auth.tokenSecretRef.name, to: Secret}
- {kind: *stores, path: spec.provider.*.auth.*.secretRef.name, to: Secret}
- {kind: *stores, path: spec.provider.*.auth.*.serviceAccountRef.name, to: ServiceAccount}
- {kind: SealedSecret.bitnami.com, path: metadata.name, to: Secret, need: makes}

# KEDA.
- {kind: [ScaledObject.keda.sh, ScaledJob.keda.sh], path: spec.triggers.authenticationRef.name, to: [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh]}
- {kind: &authentications [TriggerAuthentication.keda.sh, ClusterTriggerAuthentication.keda.sh], path: spec.secretTargetRef.name, to: Secret}
- {kind: *authentications, path: spec.configMapTargetRef.name, to: ConfigMap}

# Prometheus.
- {kind: ServiceMonitor.monitoring.coreos.com, path: spec.selector, to: Service, selector: true, need: optional}
- {kind: PodMonitor.monitoring.coreos.com, path: spec.selector, to: Pod, selector: true, need: optional}
- {kind: &monitors [ServiceMonitor.monitoring.coreos.com, PodMonitor.monitoring.coreos.com], path: spec.endpoints|podMetricsEndpoints.bearerTokenSecret.name, to: Secret}
- {kind: *monitors, path: spec.endpoints|podMetricsEndpoints.basicAuth|authorization.*.name, to: Secret}
- {kind: *monitors, path: spec.endpoints|podMetricsEndpoints.tlsConfig.keySecret.name, to: Secret}
- {kind: *monitors, path: spec.endpoints|podMetricsEndpoints.tlsConfig.*.secret.name, to: Secret}
- {kind: *monitors, path: spec.endpoints|podMetricsEndpoints.tlsConfig.*.configMap.name, to: ConfigMap}
- {kind: &servers [Prometheus.monitoring.coreos.com, Alertmanager.monitoring.coreos.com], path: spec.secrets, to: Secret, need: start}
- {kind: *servers, path: spec.configMaps, to: ConfigMap, need: start}
- {kind: *servers, path: spec.serviceAccountName, to: ServiceAccount}
- {kind: *servers, path: spec.additionalScrapeConfigs.name, to: Secret}
- {kind: *servers, path: spec.remoteWrite|remoteRead.basicAuth|authorization.*.name, to: Secret}
- {kind: *servers, path: spec.thanos.objectStorageConfig.name, to: Secret, need: start}
- {kind: *servers, path: spec.configSecret, to: Secret, uncertain: true}

# Flux. It impersonates a service account, which needs no object.
- kind: &deployers [Kustomization.kustomize.toolkit.fluxcd.io, HelmRelease.helm.toolkit.fluxcd.io]
  path: spec.sourceRef|chartRef.name
  to: &sources
  - GitRepository.source.toolkit.fluxcd.io
  - OCIRepository.source.toolkit.fluxcd.io
  - HelmRepository.source.toolkit.fluxcd.io
  - HelmChart.source.toolkit.fluxcd.io
  - Bucket.source.toolkit.fluxcd.io
  - ExternalArtifact.source.toolkit.fluxcd.io
  across-namespaces: true
- {kind: HelmRelease.helm.toolkit.fluxcd.io, path: spec.chart.spec.sourceRef.name, to: *sources, across-namespaces: true}
- {kind: HelmChart.source.toolkit.fluxcd.io, path: spec.sourceRef.name, to: *sources}
- {kind: HelmRelease.helm.toolkit.fluxcd.io, path: spec.valuesFrom.name, to: [Secret, ConfigMap]}
- {kind: HelmRelease.helm.toolkit.fluxcd.io, path: spec.dependsOn.name, to: HelmRelease.helm.toolkit.fluxcd.io, across-namespaces: true}
- {kind: Kustomization.kustomize.toolkit.fluxcd.io, path: spec.postBuild.substituteFrom.name, to: [Secret, ConfigMap]}
- {kind: Kustomization.kustomize.toolkit.fluxcd.io, path: spec.dependsOn.name, to: Kustomization.kustomize.toolkit.fluxcd.io, across-namespaces: true}
- {kind: *deployers, path: spec.decryption|kubeConfig.secretRef.name, to: Secret}
- {kind: *deployers, path: spec.serviceAccountName, to: ServiceAccount, uncertain: true}
- {kind: *sources, path: spec.secretRef|certSecretRef|proxySecretRef.name, to: Secret}
- {kind: *sources, path: spec.verify.secretRef.name, to: Secret}
- {kind: [ImageRepository.image.toolkit.fluxcd.io, Provider.notification.toolkit.fluxcd.io, Receiver.notification.toolkit.fluxcd.io], path: spec.secretRef|certSecretRef.name, to: Secret}

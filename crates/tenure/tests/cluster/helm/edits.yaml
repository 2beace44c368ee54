# Hand edits of a release, by the name of the object. Each is a declaration, a merge patch, and what an upgrade then does:
# first client-side, and then server-side. `of` is a kind, or `container` or `pod` for that part of a Deployment.

# An edited key makes a new item, and the upgrade adds the declared one beside it.
port:
  of: Service
  declared: {spec: {ports: [{name: http, port: 80, targetPort: 8080}]}}
  edit: {spec: {ports: [{name: http, port: 81, targetPort: 8080}]}}
  upgrade: [conflict, conflict]
unnamed-port:
  of: Service
  declared: {spec: {ports: [{port: 80}]}}
  edit: {spec: {ports: [{port: 81}]}}
  upgrade: [conflict, conflict]
renamed-port:
  of: Service
  declared: {spec: {ports: [{name: http, port: 80}]}}
  edit: {spec: {ports: [{name: web, port: 81}]}}
  upgrade: [keep revert, keep revert]
protocol:
  of: Service
  declared: {spec: {ports: [{name: dns, port: 53, protocol: TCP}]}}
  edit: {spec: {ports: [{name: dns, port: 53, protocol: UDP}]}}
  upgrade: [revert, conflict]
default-protocol:
  of: Service
  declared: {spec: {ports: [{name: dns, port: 53}]}}
  edit: {spec: {ports: [{name: dns, port: 53, protocol: UDP}]}}
  upgrade: [keep, conflict]
container-port:
  of: container
  declared: {ports: [{name: http, containerPort: 80}]}
  edit: {ports: [{name: http, containerPort: 81}]}
  upgrade: [conflict, conflict]
unnamed-container-port:
  of: container
  declared: {ports: [{containerPort: 80}]}
  edit: {ports: [{containerPort: 81}]}
  upgrade: [keep revert, keep revert]
host-port:
  of: container
  declared: {ports: [{containerPort: 80, hostPort: 8080}]}
  edit: {ports: [{containerPort: 81, hostPort: 8080}]}
  upgrade: [conflict, conflict]
container-protocol:
  of: container
  declared: {ports: [{containerPort: 53, protocol: TCP}]}
  edit: {ports: [{containerPort: 53, protocol: UDP}]}
  upgrade: [revert, keep revert]
variable-name:
  of: container
  declared: {env: [{name: A, value: a}]}
  edit: {env: [{name: B, value: a}]}
  upgrade: [keep revert, keep revert]
container-name:
  of: container
  declared: {name: app}
  edit: {name: other}
  upgrade: [keep revert, keep revert]
container-with-host-port:
  of: container
  declared: {name: app, ports: [{containerPort: 80, hostPort: 8080}]}
  edit: {name: other, ports: [{containerPort: 80, hostPort: 8080}]}
  upgrade: [conflict, conflict]
mount-path:
  of: pod
  declared: {volumes: [{name: v, emptyDir: {}}], containers: [{name: app, image: a, volumeMounts: [{name: v, mountPath: /a}]}]}
  edit: {containers: [{name: app, image: a, volumeMounts: [{name: v, mountPath: /b}]}]}
  upgrade: [keep revert, keep revert]
device-path:
  of: pod
  declared:
    volumes: [{name: v, persistentVolumeClaim: {claimName: v}}]
    containers: [{name: app, image: a, volumeDevices: [{name: v, devicePath: /a}]}]
  edit: {containers: [{name: app, image: a, volumeDevices: [{name: v, devicePath: /b}]}]}
  upgrade: [conflict, conflict]
spread:
  of: pod
  declared: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]}
  edit: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]}
  upgrade: [revert, keep revert]
moved-name:
  of: Service
  declared: {spec: {ports: [{name: http, port: 80}]}}
  edit: {spec: {ports: [{name: old, port: 80}, {name: http, port: 81}]}}
  upgrade: [conflict keep, conflict keep]
repeated-variable:
  of: container
  declared: {env: [{name: A, value: a}]}
  edit: {env: [{name: A, value: a}, {name: A, value: b}]}
  upgrade: [keep, conflict]

# A client-side patch tells ports apart by their numbers alone.
second-protocol-removed:
  of: Service
  declared: &dns {spec: {ports: [{name: tcp, port: 53, protocol: TCP}, {name: udp, port: 53, protocol: UDP}]}}
  edit: {spec: {ports: [{name: tcp, port: 53}]}}
  upgrade: [keep, revert]
second-protocol-moved:
  of: Service
  declared: *dns
  edit: {spec: {ports: [{name: tcp, port: 53}, {name: udp, port: 54, protocol: UDP}]}}
  upgrade: [keep, conflict]

# An addition that is valid only beside an edited value.
request-over-limit:
  of: container
  declared: {resources: {limits: {cpu: 1}}}
  edit: {resources: {limits: {cpu: "4"}, requests: {cpu: 1500m}}}
  upgrade: [conflict, conflict]
source-ranges:
  of: Service
  declared: &internal {spec: {type: ClusterIP, ports: [{port: 80}]}}
  edit: {spec: {type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.0/8]}}
  upgrade: [conflict revert, conflict]
traffic-policy:
  of: Service
  declared: *internal
  edit: {spec: {type: NodePort, externalTrafficPolicy: Local}}
  upgrade: [revert, conflict revert]

# One choice was swapped for another.
variable-source:
  of: container
  declared: {env: [{name: A, valueFrom: {secretKeyRef: {name: a, key: a}}}]}
  edit: {env: [{name: A, value: a}]}
  upgrade: [conflict, conflict]
probe:
  of: container
  declared: {readinessProbe: {httpGet: {port: 80}}}
  edit: {readinessProbe: {tcpSocket: {port: 80}}}
  upgrade: [conflict, conflict]
volume-source:
  of: pod
  declared: {volumes: [{name: v, emptyDir: {}}]}
  edit: {volumes: [{name: v, hostPath: {path: /a}}]}
  upgrade: [revert, conflict]
strategy:
  of: Deployment
  declared: {spec: {strategy: {rollingUpdate: {maxSurge: 2}}}}
  edit: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}
  upgrade: [revert, conflict]
budget:
  of: PodDisruptionBudget
  declared: {spec: {minAvailable: 1}}
  edit: {spec: {minAvailable: null, maxUnavailable: 1}}
  upgrade: [conflict, conflict]

# Values that are owned as a whole, but not always patched as a whole.
selector-key:
  of: Service
  declared: {spec: {selector: {app: a}, ports: [{port: 80}]}}
  edit: {spec: {selector: {track: b}}}
  upgrade: [keep, conflict]
budget-selector-key:
  of: PodDisruptionBudget
  declared: {spec: {selector: {matchLabels: {app: a}}}}
  edit: {spec: {selector: {matchLabels: {track: b}}}}
  upgrade: [revert, conflict]

# What a template leaves where it has no values.
empty-list:
  of: pod
  declared: {tolerations: []}
  edit: {tolerations: [{operator: Exists}]}
  upgrade: [revert, conflict]
empty-keyed-list:
  of: container
  declared: {env: []}
  edit: {env: [{name: A, value: a}]}
  upgrade: [keep, keep]
empty-atomic-map:
  of: pod
  declared: {nodeSelector: {}}
  edit: {nodeSelector: {disk: ssd}}
  upgrade: [keep, conflict]
null-scalar:
  of: pod
  declared: {priorityClassName: null}
  edit: {priorityClassName: high}
  upgrade: [revert, conflict]
null-map:
  of: Deployment
  declared: {spec: {template: {metadata: {annotations: null}}}}
  edit: {spec: {template: {metadata: {annotations: {a: b}}}}}
  upgrade: [revert, keep]
null-labels:
  of: ConfigMap
  declared: {metadata: {labels: null}}
  edit: {metadata: {labels: {a: b}}}
  upgrade: [keep, keep]

frozen:
  of: ConfigMap
  declared: {data: {a: a, b: b}}
  edit: {immutable: true, data: {a: null}}
  upgrade: [conflict keep, conflict keep]

# Client-side, Helm compares the live object only if it has the kind's Go type.
definition-label:
  of: CustomResourceDefinition
  declared: {metadata: {labels: {tier: a}}}
  edit: {metadata: {labels: {tier: b}}}
  upgrade: [revert, conflict]
custom-label:
  of: Beacon
  declared: {metadata: {labels: {tier: a}}}
  edit: {metadata: {labels: {tier: b}}}
  upgrade: [keep, conflict]
custom-mark:
  of: Beacon
  declared: {}
  edit: {metadata: {labels: {app.kubernetes.io/managed-by: null}}}
  upgrade: [revert, revert]

# Two values that the server does not accept together, of which one comes back and the other stays.
privileged:
  of: container
  declared: {securityContext: {allowPrivilegeEscalation: false}}
  edit: {securityContext: {allowPrivilegeEscalation: null, privileged: true}}
  upgrade: [conflict, conflict]
seccomp:
  of: container
  declared: {securityContext: {seccompProfile: {type: RuntimeDefault}}}
  edit: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: own}}}
  upgrade: [conflict, conflict]
least-replicas:
  of: HorizontalPodAutoscaler
  declared: {spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: absent}}}
  edit: {spec: {minReplicas: 5, maxReplicas: 10}}
  upgrade: [conflict, conflict]
backend-port:
  of: Ingress
  declared: {spec: {defaultBackend: {service: {name: web, port: {number: 80}}}}}
  edit: {spec: {defaultBackend: {service: {port: {number: null, name: http}}}}}
  upgrade: [conflict, conflict]

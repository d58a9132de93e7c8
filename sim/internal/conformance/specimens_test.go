package conformance

// Parts of the specimens. Each is as small as shows its rules, since each goes out hundreds of times.
const (
	aSelector = `{matchLabels: {app: a}, matchExpressions: [{key: tier, operator: In, values: [web]}]}`
	aPodTerm  = `{labelSelector: {matchLabels: {app: a}}, topologyKey: zone, matchLabelKeys: [good]}`
	aNodeTerm = `{matchExpressions: [{key: pool, operator: In, values: [a]}], matchFields: [{key: metadata.name, operator: In, values: [a]}]}`
	aBackend  = `{service: {name: web, port: {number: 80}}}`
	aWebhook  = `name: a.squall.test, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: Ignore,
		rules: [{operations: [CONNECT], apiGroups: [none.squall.test], apiVersions: [v1], resources: [things]}]`
	aTarget      = `scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 3`
	anIndexed    = `completionMode: Indexed, completions: 4, backoffLimitPerIndex: 1, ` + jobTemplate
	someCounts   = `replicas: 1, readyReplicas: 1, availableReplicas: 1, collisionCount: 1`
	aStatefulSet = `spec: {` + appPods + `, ordinals: {start: 1}, updateStrategy: {rollingUpdate: {partition: 1}},
		persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}, volumeClaimTemplates: [{metadata: {name: data}, spec: {` + oneGibibyte + `}}]}`
	aSlice = `addressType: IPv4, ports: [{name: web, port: 80}],
		endpoints: [{addresses: [10.1.1.1], conditions: {ready: true}, hints: {forZones: [{name: a}], forNodes: [{name: a}]}}]`
	aVolume  = `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, persistentVolumeReclaimPolicy: Retain, storageClassName: a, volumeMode: Block, `
	aBinding = `roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: ServiceAccount, name: a, namespace: a}, {kind: User, name: a, apiGroup: rbac.authorization.k8s.io}]`
)

func podWith(name, spec string) specimen {
	return specimen{name: name, resource: "pods", fields: "spec: {" + spec + "}"}
}

var specimens = []specimen{
	podWith("pod", oneContainer+`, dnsConfig: {nameservers: [10.1.1.1], options: [{name: ndots}]}, hostAliases: [{ip: 10.1.1.1}], os: {name: linux},
		readinessGates: [{conditionType: a}], schedulingGates: [{name: a}], tolerations: [{key: a, value: b}], resourceClaims: [{name: a, resourceClaimName: a}]`),
	podWith("pod-on-the-host", `hostNetwork: true, hostPID: true, containers: [{name: c, image: i, ports: [{name: web, containerPort: 80}]}],
		securityContext: {sysctls: [{name: kernel.sem, value: "1"}]}`),
	podWith("pod-on-windows", `os: {name: windows}, securityContext: {runAsNonRoot: true}, containers: [{name: c, image: i, securityContext: {runAsNonRoot: true}}]`),
	podWith("pod-security", `securityContext: {seccompProfile: {type: Localhost, localhostProfile: a}, appArmorProfile: {type: RuntimeDefault}},
		containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, capabilities: {add: [NET_ADMIN]},
			seccompProfile: {type: RuntimeDefault}, appArmorProfile: {type: Localhost, localhostProfile: a}}}]`),
	podWith("pod-resources", `restartPolicy: Never, resources: {limits: {cpu: "2"}}, resourceClaims: [{name: a, resourceClaimTemplateName: a}],
		containers: [{name: c, image: i, resources: {limits: {cpu: "1"}, claims: [{name: a}]}, resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]}]`),
	podWith("pod-init-containers", `initContainers: [{name: first, image: i}, {name: side, image: i, restartPolicy: Always, startupProbe: {grpc: {port: 80}}}],
		containers: [{name: good, image: i}]`),
	podWith("pod-hooks-and-probes", `containers: [{name: c, image: i, lifecycle: {postStart: {exec: {command: [a]}}, preStop: {sleep: {seconds: 1}}},
		readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: A, value: b}]}}, livenessProbe: {tcpSocket: {port: 80}, successThreshold: 1, terminationGracePeriodSeconds: 1}}]`),
	podWith("pod-variables", `containers: [{name: c, image: i, envFrom: [{configMapRef: {name: a}}, {secretRef: {name: a}}], env: [
		{name: A, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a']"}}}, {name: B, valueFrom: {resourceFieldRef: {resource: limits.cpu}}},
		{name: C, valueFrom: {configMapKeyRef: {name: a, key: a}}}, {name: D, valueFrom: {secretKeyRef: {name: a, key: a}}}]}]`),
	podWith("pod-mounts", `volumes: [{name: good, emptyDir: {}}, {name: b, persistentVolumeClaim: {claimName: a}}],
		containers: [{name: c, image: i, volumeMounts: [{name: good, mountPath: good, subPath: a}], volumeDevices: [{name: b, devicePath: /b}]}]`),
	podWith("pod-volumes", oneContainer+`, volumes: [{name: a, hostPath: {path: /a}}, {name: b, secret: {secretName: a, items: [{key: a, path: a}]}},
		{name: c, configMap: {name: a}}, {name: d, nfs: {server: a, path: /a}}, {name: e, csi: {driver: a, nodePublishSecretRef: {name: a}}},
		{name: f, downwardAPI: {items: [{path: a, resourceFieldRef: {containerName: c, resource: limits.memory}}]}}]`),
	podWith("pod-projections", oneContainer+`, serviceAccountName: default, volumes: [{name: a, projected: {sources: [
		{secret: {name: a, items: [{key: a, path: good}]}}, {configMap: {name: a, items: [{key: a, path: b}]}},
		{downwardAPI: {items: [{path: c, fieldRef: {fieldPath: metadata.name}}]}}, {serviceAccountToken: {path: d}}]}}]`),
	podWith("pod-claim-templates", oneContainer+`, volumes: [{name: a, ephemeral: {volumeClaimTemplate: {spec: {`+oneGibibyte+`}}}}]`),
	podWith("pod-node-affinity", oneContainer+`, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [`+aNodeTerm+`]},
		preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Gt, values: ["1"]}]}}]}}`),
	podWith("pod-neighbours", oneContainer+`, affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [`+aPodTerm+`]},
		podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone}}]}},
		topologySpreadConstraints: [{maxSkew: 1, minDomains: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: `+aSelector+`}]`),
	{name: "pod-old-volumes", resource: "pods", onlySet: true, fields: `spec: {` + oneContainer + `, volumes: [
		{name: a, awsElasticBlockStore: {volumeID: a, partition: 1}}, {name: b, gcePersistentDisk: {pdName: a, partition: 1}}, {name: c, gitRepo: {repository: a, directory: a}},
		{name: d, iscsi: {targetPortal: a, iqn: "iqn.2020-01.test.squall:a", lun: 1, initiatorName: "iqn.2020-01.test.squall:b", chapAuthSession: false}},
		{name: e, glusterfs: {endpoints: a, path: a}}, {name: f, flocker: {datasetName: a}}, {name: g, rbd: {monitors: [a], image: a}},
		{name: h, cinder: {volumeID: a, secretRef: {name: a}}}, {name: i, cephfs: {monitors: [a]}}, {name: j, quobyte: {registry: "a:1", volume: a}},
		{name: k, fc: {targetWWNs: [a], lun: 1}}, {name: l, flexVolume: {driver: a, options: {a: b}}}, {name: m, azureFile: {secretName: a, shareName: a}},
		{name: "n", azureDisk: {diskName: a, diskURI: "https://disks.invalid/a"}}, {name: o, vsphereVolume: {volumePath: a}}, {name: p, photonPersistentDisk: {pdID: a}},
		{name: q, portworxVolume: {volumeID: a}}, {name: r, scaleIO: {gateway: a, system: a, volumeName: a, secretRef: {name: a}}}, {name: s, storageos: {volumeName: a}}]}`},
	podWith("pod-host-process", `hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}},
		containers: [{name: c, image: i, securityContext: {windowsOptions: {runAsUserName: a}}}]`),
	{name: "pod-update", resource: "pods", update: true, fields: `spec: {` + oneContainer + `, activeDeadlineSeconds: 2, initContainers: [{name: first, image: i}]}`},
	{name: "ended-pod-status", resource: "pods", fields: `spec: {` + oneContainer + `, restartPolicy: OnFailure, initContainers: [{name: good, image: i}]},
		status: {hostIP: 10.1.1.1, hostIPs: [{ip: 10.1.1.1}], podIPs: [{ip: 10.1.1.1}], initContainerStatuses: [{name: good, state: {terminated: {exitCode: 1}}}],
			containerStatuses: [{name: c, state: {terminated: {exitCode: 0}}}]}`},
	{name: "gated-pod-update", resource: "pods", update: true, fields: `spec: {` + oneContainer + `, schedulingGates: [{name: a}], nodeSelector: {key: "1"},
		affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [` + aNodeTerm + `]}}}}`},
	{name: "pod-status", resource: "pods", fields: `spec: {` + oneContainer + `}, status: {conditions: [{type: Ready, status: "True"}]}`},
	{name: "claim", resource: "persistentvolumeclaims", fields: `spec: {` + oneGibibyte + `, dataSourceRef: {apiGroup: squall.test, kind: Widget, name: a}}`},
	{name: "bound-claim-update", resource: "persistentvolumeclaims", update: true, fields: `spec: {` + oneGibibyte + `, volumeName: a, volumeAttributesClassName: a},
		status: {phase: Bound, capacity: {storage: 1Gi}}`},
	{name: "volume", resource: "persistentvolumes", onlySet: true, fields: aVolume + `csi: {driver: a, volumeHandle: a, nodeStageSecretRef: {name: a, namespace: a}}}`},
	{name: "local-volume-update", resource: "persistentvolumes", update: true, onlySet: true, fields: aVolume + `local: {path: /a}, nodeAffinity: {required: {nodeSelectorTerms: [{}]}}}`},
	{name: "storage-class", resource: "storageclasses", fields: `provisioner: a.test/a, allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}]`},

	{name: "service-update", resource: "services", update: true, fields: `spec: {selector: {app: a}, ports: [{port: 80}]}`},
	{name: "service", resource: "services", fields: `spec: {selector: {app: a}, ports: [{port: 80}], sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {}}}`},
	{name: "headless-service", resource: "services", fields: `spec: {clusterIP: None}`},
	{name: "external-name", resource: "services", fields: `spec: {type: ExternalName, externalName: a.squall.test}`},
	{name: "load-balancer", resource: "services", fields: `spec: {type: LoadBalancer, ports: [{name: a, port: 80}, {name: good, port: 2}]}`},
	{name: "load-balancer-update", resource: "services", update: true, fields: `spec: {type: LoadBalancer, externalTrafficPolicy: Local, allocateLoadBalancerNodePorts: false, ports: [{port: 80}]}`},
	{name: "load-balancer-status", resource: "services", fields: `spec: {type: LoadBalancer, ports: [{port: 80}]}, status: {loadBalancer: {ingress: [{ip: 10.1.1.1}]}}`},
	{name: "endpoints", resource: "endpoints", fields: `subsets: [{addresses: [{ip: 10.1.1.1}], ports: [{port: 80}]}]`},
	{name: "endpoint-slice", resource: "endpointslices", fields: aSlice},
	{name: "endpoint-slice-update", resource: "endpointslices", update: true, fields: `addressType: FQDN, endpoints: [{addresses: [a.squall.test]}]`},
	{name: "ingress", resource: "ingresses", fields: `spec: {defaultBackend: {resource: {kind: Bucket, name: a}}, tls: [{hosts: ["*.squall.test"]}],
		rules: [{host: a.squall.test, http: {paths: [{path: /, pathType: Prefix, backend: ` + aBackend + `}]}}]}`},
	{name: "ingress-status", resource: "ingresses", fields: `spec: {defaultBackend: ` + aBackend + `}, status: {loadBalancer: {ingress: [{ip: 10.1.1.1}]}}`},
	{name: "ingress-class", resource: "ingressclasses", fields: `spec: {controller: a.test/a, parameters: {kind: A, name: a, scope: Namespace, namespace: a}}`},
	{name: "network-policy", resource: "networkpolicies", fields: `spec: {ingress: [{ports: [{port: 80, endPort: 90}], from: [{ipBlock: {cidr: 10.0.0.0/8}}]}]}`},

	{name: "job", resource: "jobs", fields: `spec: {` + jobTemplate + `}`},
	{name: "indexed-job", resource: "jobs", fields: `spec: {` + anIndexed + `, successPolicy: {rules: [{succeededIndexes: "0", succeededCount: 1}]},
		podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {operator: In, values: [1]}}, {action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}`},
	{name: "job-update", resource: "jobs", update: true, fields: `spec: {` + anIndexed + `}`},
	{name: "suspended-job-update", resource: "jobs", update: true, whole: true, fields: `spec: {suspend: true, ` + jobTemplate + `}`},
	{name: "running-job-status", resource: "jobs", fields: `spec: {` + anIndexed + `}, status: {startTime: "2020-02-01T00:00:00Z", active: 1, succeeded: 1, failed: 1,
		completedIndexes: "0", uncountedTerminatedPods: {failed: [good]}, conditions: [{type: FailureTarget, status: "True"}]}`},
	{name: "complete-job-status", resource: "jobs", fields: `spec: {` + jobTemplate + `}, status: {startTime: "2020-02-01T00:00:00Z", completionTime: "2020-03-01T00:00:00Z",
		conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]}`},
	{name: "cron-job", resource: "cronjobs", fields: `spec: {schedule: "*/5 * * * *", timeZone: Europe/Paris, jobTemplate: {spec: {` + jobTemplate + `}}}`},
	{name: "deployment", resource: "deployments", whole: true, fields: `spec: {` + appPods + `, strategy: {rollingUpdate: {maxSurge: 0}}}`},
	{name: "replica-set-status", resource: "replicasets", fields: `spec: {` + appPods + `}, status: {replicas: 1, readyReplicas: 1}`},
	{name: "replication-controller", resource: "replicationcontrollers", fields: `spec: {selector: {app: a}, ` + appTemplate + `}`},
	{name: "revision", resource: "controllerrevisions", fields: `revision: 1, data: {a: b}`},
	{name: "revision-update", resource: "controllerrevisions", update: true, fields: `revision: 1, data: {a: b}`},
	{name: "deployment-status", resource: "deployments", fields: `spec: {` + appPods + `}, status: {` + someCounts + `}`},
	{name: "stateful-set", resource: "statefulsets", fields: aStatefulSet},
	{name: "stateful-set-pods", resource: "statefulsets", whole: true, fields: `spec: {` + appPods + `}`},
	{name: "stateful-set-update", resource: "statefulsets", update: true, fields: aStatefulSet},
	{name: "stateful-set-status", resource: "statefulsets", fields: `spec: {` + appPods + `}, status: {` + someCounts + `}`},
	{name: "daemon-set", resource: "daemonsets", fields: `spec: {` + appPods + `, updateStrategy: {rollingUpdate: {maxUnavailable: 1}}}`},
	{name: "daemon-set-update", resource: "daemonsets", update: true, fields: `spec: {` + appPods + `}`},
	{name: "daemon-set-status", resource: "daemonsets", fields: `spec: {` + appPods + `}, status: {collisionCount: 1}`},
	{name: "disruption-budget", resource: "poddisruptionbudgets", fields: `spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}`},
	{name: "disruption-budget-status", resource: "poddisruptionbudgets", fields: `spec: {}, status: {expectedPods: 1,
		conditions: [{type: A, status: "True", reason: A, lastTransitionTime: "2020-02-01T00:00:00Z"}]}`},
	{name: "autoscaler-status", resource: "horizontalpodautoscalers", fields: `spec: {` + aTarget + `}, status: {desiredReplicas: 1}`},
	{name: "autoscaler", resource: "horizontalpodautoscalers", fields: `spec: {` + aTarget + `, behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 1}]}}}`},
	{name: "autoscaler-metrics", resource: "horizontalpodautoscalers", fields: `spec: {` + aTarget + `, metrics: [
		{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}},
		{type: ContainerResource, containerResource: {name: cpu, container: c, target: {type: AverageValue, averageValue: "1"}}},
		{type: Pods, pods: {metric: {name: a}, target: {type: AverageValue, averageValue: "1"}}},
		{type: External, external: {metric: {name: a}, target: {type: Value, value: "1"}}},
		{type: Object, object: {describedObject: {apiVersion: v1, kind: Service, name: a}, metric: {name: a}, target: {type: Value, value: "1"}}}]}`},

	{name: "limit-range", resource: "limitranges", fields: `spec: {limits: [{type: Container, min: {cpu: "1"}, max: {cpu: "2"}, maxLimitRequestRatio: {cpu: "2"}},
		{type: Pod, max: {cpu: "2"}}, {type: PersistentVolumeClaim, min: {storage: 1Gi}}]}`},
	{name: "quota", resource: "resourcequotas", fields: `spec: {hard: {pods: "1"}, scopes: [BestEffort], scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [a]}]}}`},
	{name: "runtime-class", resource: "runtimeclasses", fields: `handler: a, overhead: {podFixed: {cpu: "1"}}, scheduling: {tolerations: [{key: a}]}`},
	{name: "priority-class", resource: "priorityclasses", fields: `value: 1`},
	{name: "node-update", resource: "nodes", update: true, fields: `spec: {providerID: a, taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}`},
	{name: "lease", resource: "leases", fields: `spec: {holderIdentity: a}`},
	{name: "secret", resource: "secrets", fields: `type: Opaque`},

	{name: "role", resource: "roles", fields: `rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`},
	{name: "cluster-role", resource: "clusterroles", fields: `rules: [{nonResourceURLs: [/a], verbs: [get]}], aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}`},
	{name: "role-binding", resource: "rolebindings", fields: aBinding},
	{name: "cluster-role-binding-update", resource: "clusterrolebindings", update: true, fields: aBinding},
	{name: "validating-webhooks", resource: "validatingwebhookconfigurations", fields: `webhooks: [{` + aWebhook + `, clientConfig: {service: {namespace: a, name: a}}}]`},
	{name: "mutating-webhooks", resource: "mutatingwebhookconfigurations", fields: `webhooks: [{` + aWebhook + `, clientConfig: {url: "https://webhooks.invalid/a"}}]`},
}

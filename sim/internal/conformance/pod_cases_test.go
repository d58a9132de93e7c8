package conformance

import "testing"

func TestPods(t *testing.T) { podSuite.run(t) }

// containers tries pods whose one container has these further fields.
func (s *session) containers(fields ...string) {
	for _, f := range fields {
		s.each("pods", `containers: [{name: c, image: i, `+f+`}]`)
	}
}

// podSpecs tries pods with these further fields.
func (s *session) podSpecs(fields ...string) {
	for _, f := range fields {
		s.each("pods", oneContainer+", "+f)
	}
}

func (s *session) givenRunningPod(name string) {
	s.given("pods", `{metadata: {name: `+name+`, labels: {app: a}}, spec: {nodeName: one, `+oneContainer+`}}`)
	s.arrange("pods/"+name+"/status", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`)
}

func (s *session) givenBudget(name, status string) {
	s.given("poddisruptionbudgets", withSpec(name, `minAvailable: 1, selector: {matchLabels: {app: a}}`))
	s.arrange("poddisruptionbudgets/"+name+"/status", `status: {observedGeneration: 1, desiredHealthy: 1, `+status+`}`)
}

func (s *session) evict(name, fields string) *reply {
	return s.post("pods/"+name+"/eviction", named(name, `apiVersion: policy/v1, kind: Eviction, `+fields))
}

var deletionFields = []string{"metadata.deletionTimestamp", "metadata.deletionGracePeriodSeconds", "metadata.generation", "metadata.resourceVersion"}

// withoutDiff explains a message that the real server ends with a diff of its internal types.
func withoutDiff(start string) *difference {
	return &difference{reason: "the message has no diff at its end", lines: `message: real "[^\n]*` + start + `[^\n]*, Squall "[^\n]*` + start}
}

var podSuite = register(suite{name: "pods", cases: []testCase{
	{name: "pod-defaults", play: func(s *session) { s.podSpecs(``) }},
	{name: "container-defaults", play: func(s *session) {
		s.containers(`ports: [{containerPort: 80}], env: [{name: E, valueFrom: {fieldRef: {fieldPath: metadata.name}}}],
			resources: {limits: {cpu: 0.0001, memory: 1024Mi}}, readinessProbe: {httpGet: {port: 80}}, livenessProbe: {grpc: {port: 80}},
			lifecycle: {preStop: {httpGet: {port: 80}}}`)
	}},
	{name: "volume-defaults", play: func(s *session) {
		s.podSpecs(`volumes: [{name: a}, {name: b, hostPath: {path: /b}}, {name: c, secret: {secretName: c}}, {name: d, configMap: {name: d}},
			{name: e, downwardAPI: {items: [{path: p, fieldRef: {fieldPath: metadata.name}}]}},
			{name: f, projected: {sources: [{serviceAccountToken: {path: p}}]}}, {name: g, ephemeral: {volumeClaimTemplate: {spec: {` + oneGibibyte + `}}}}],
			serviceAccount: old`)
	}},
	{name: "pull-policy-follows-the-tag", play: func(s *session) {
		for _, image := range []string{"i", "i:latest", "i:1", "host:5000/i", "Capital", "i@sha256:" + digest, "i:latest@sha256:" + digest, "${IMAGE}"} {
			s.each("pods", `containers: [{name: c, image: "`+image+`"}]`)[0].pick("spec.containers.0.imagePullPolicy")
		}
	}},
	{name: "host-network-ports", play: func(s *session) {
		s.each("pods", `hostNetwork: true, containers: [{name: c, image: i, ports: [{containerPort: 80}]}]`)[0].pick("spec.containers.0.ports")
	}},
	{name: "class-of-service", play: func(s *session) {
		for _, resources := range []string{`limits: {cpu: 1, memory: 1}`, `limits: {cpu: 1}`, `requests: {memory: 1}`, `requests: {cpu: 0}`, `limits: {a.test/gpu: 1}`} {
			s.each("pods", `containers: [{name: c, image: i, resources: {`+resources+`}}]`)[0].pick("status", "spec.containers.0.resources")
		}
	}},
	{name: "pod-priority", play: func(s *session) {
		s.podSpecs(`priorityClassName: $ns`, `priority: 5`)
		s.given("priorityclasses", named("$ns", `value: 7, preemptionPolicy: Never`))
		s.eventually("the class", func() bool {
			return s.send(request{method: "POST", path: "pods?dryRun=All", body: withSpec("a", `priorityClassName: $ns, `+oneContainer)}).code == 201
		})
		for _, r := range s.each("pods", `priorityClassName: $ns, `+oneContainer, `priorityClassName: system-node-critical, `+oneContainer) {
			r.pick("spec.priority", "spec.preemptionPolicy")
		}
	}},
	{name: "default-tolerations", play: func(s *session) {
		for _, toleration := range []string{`{operator: Exists}`, `{key: node.kubernetes.io/not-ready, operator: Exists}`} {
			s.each("pods", `tolerations: [`+toleration+`], `+oneContainer)[0].pick("spec.tolerations")
		}
	}},
	{name: "container-rules", play: func(s *session) {
		s.each("pods", ``, `containers: [{}]`, `containers: [{name: C_1, image: " i"}]`,
			`containers: [{name: c, image: i}, {name: c, image: i}], initContainers: [{name: c, image: i}]`)
		s.containers(`imagePullPolicy: Maybe, terminationMessagePolicy: Loud`, `securityContext: {runAsUser: -1}`)
	}},
	{name: "port-rules", play: func(s *session) {
		s.containers(`ports: [{name: much-too-long-a-name, containerPort: 1}]`, `ports: [{name: p, containerPort: 1}, {name: p}]`,
			`ports: [{containerPort: 70000, protocol: tcp}]`, `ports: [{containerPort: 1, hostPort: 1}, {containerPort: 2, hostPort: 1}]`)
	}},
	{name: "environment-rules", play: func(s *session) {
		s.containers(`env: [{value: v}, {name: "a=b"}]`, `env: [{name: E, valueFrom: {}}]`,
			`env: [{name: E, value: v, valueFrom: {secretKeyRef: {name: s, key: k}}}]`, `env: [{name: E, valueFrom: {configMapKeyRef: {}}}]`,
			`env: [{name: E, valueFrom: {fieldRef: {fieldPath: spec.nope}}}, {name: F, valueFrom: {fieldRef: {fieldPath: status.phase}}}]`,
			`envFrom: [{}, {secretRef: {}}]`)
	}},
	{name: "volume-rules", play: func(s *session) {
		s.podSpecs(`volumes: [{name: a.b}, {name: c}, {name: c}]`, `volumes: [{name: a, emptyDir: {}, secret: {secretName: s}}]`,
			`volumes: [{name: a, configMap: {defaultMode: 644, items: [{path: /p}]}}, {name: b, secret: {}}, {name: c, persistentVolumeClaim: {}}]`)
		s.each("pods", `volumes: [{name: a}], containers: [{name: c, image: i, volumeMounts: [{name: b, mountPath: /m}, {name: a, mountPath: /m, subPath: ../x}, {name: a}]}]`)
	}},
	{name: "resource-rules", play: func(s *session) {
		s.containers(`resources: {requests: {cpu: 2}, limits: {cpu: 1}}`, `resources: {requests: {memory: -1}}`, `resources: {requests: {gpu: 1}}`,
			`resources: {requests: {a.test/gpu: 1}}`, `resources: {requests: {a.test/gpu: 1}, limits: {a.test/gpu: 2}}`, `resources: {limits: {a.test/gpu: 0.5}}`)
	}},
	{name: "probe-rules", play: func(s *session) {
		s.containers(`livenessProbe: {successThreshold: 2}`, `readinessProbe: {exec: {}, tcpSocket: {port: 1}, periodSeconds: -1}`,
			`startupProbe: {httpGet: {port: 0}}`, `lifecycle: {preStop: {}}`)
		s.podSpecs(`initContainers: [{name: i, image: i, readinessProbe: {tcpSocket: {port: 1}}}]`)
	}},
	{name: "pod-spec-rules", play: func(s *session) {
		s.podSpecs(`restartPolicy: Sometimes, dnsPolicy: None`, `hostname: a.b, subdomain: A, serviceAccountName: A, activeDeadlineSeconds: 0`,
			`nodeSelector: {k: "a b"}`, `nodeName: one, schedulingGates: [{name: g}]`)
	}},
	{name: "placement-rules", play: func(s *session) {
		s.podSpecs(`tolerations: [{value: v}, {key: k, operator: Exists, value: v}, {key: k, effect: Nope, tolerationSeconds: 1}]`,
			`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: []}}}`,
			`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: k, operator: In}]}]}}}`,
			`affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 0, podAffinityTerm: {}}]}}`,
			`topologySpreadConstraints: [{}]`)
	}},
	{name: "unusual-pods-are-accepted", play: func(s *session) {
		for _, r := range s.each("pods",
			`containers: [{name: c, image: i, env: [{name: "1 odd.name"}, {name: L, valueFrom: {fieldRef: {fieldPath: "metadata.labels['k']"}}}]}]`,
			`containers: [{name: c, image: i, resources: {limits: {hugepages-2Mi: 2Mi, memory: 1Mi}}, lifecycle: {preStop: {sleep: {seconds: 0}}}}]`,
			oneContainer+`, initContainers: [{name: s, image: i, restartPolicy: Always, startupProbe: {exec: {command: [x]}}}]`,
			oneContainer+`, volumes: [{name: a, nfs: {server: s, path: /}}, {name: b, csi: {driver: d}}], terminationGracePeriodSeconds: -5`) {
			r.pick("status", "spec.terminationGracePeriodSeconds")
		}
	}},
	{name: "pod-updates-that-are-allowed", play: func(s *session) {
		s.given("pods", withSpec("a", `schedulingGates: [{name: g}], `+oneContainer))
		s.patch(strategic, "pods/a", `spec: {containers: [{name: c, image: j}], activeDeadlineSeconds: 9, nodeSelector: {k: v}}`)
		s.merge("pods/a", `spec: {schedulingGates: null}`)
		s.patch(jsonPatch, "pods/a", `[{op: add, path: /spec/tolerations/-, value: {key: k}}]`)
	}},
	{name: "pod-updates-that-are-refused", play: func(s *session) {
		s.given("pods", withSpec("a", `activeDeadlineSeconds: 9, tolerations: [{key: k}], `+oneContainer))
		s.patch(strategic, "pods/a", `spec: {containers: [{name: d, image: j}]}`)
		for _, change := range []string{`activeDeadlineSeconds: 10`, `activeDeadlineSeconds: null`, `tolerations: null`, `schedulingGates: [{name: g}]`} {
			s.merge("pods/a", `spec: {`+change+`}`)
		}
	}},
	{name: "pod-spec-is-immutable", differs: withoutDiff("pod updates may not change"), play: func(s *session) {
		s.given("pods", withSpec("a", oneContainer))
		s.merge("pods/a", `spec: {restartPolicy: Never}`)
	}},
	{name: "pod-status", play: func(s *session) {
		a := s.given("pods", withSpec("a", oneContainer))
		s.put("pods/a/status", a.with(`status: {phase: Running, qosClass: null, podIP: 192.0.2.1}`))
		s.merge("pods/a/status", `status: {qosClass: Guaranteed}`)
	}},
	{name: "binding", play: func(s *session) {
		s.given("pods", withSpec("a", oneContainer))
		binding := named("a", `apiVersion: v1, kind: Binding, target: {name: one}`)
		s.post("pods/a/binding", binding)
		s.get("pods/a")
		s.post("pods/a/binding", binding)
	}},
	{name: "unscheduled-pod-goes-at-once", play: func(s *session) {
		w := s.watch("pods?resourceVersion=" + s.given("pods", withSpec("a", oneContainer)).version())
		s.delete("pods/a")
		s.get("pods/a")
		w.read(2)
	}},
	{name: "graceful-deletion", play: func(s *session) {
		s.given("pods", withSpec("a", `nodeName: one, terminationGracePeriodSeconds: 600, `+oneContainer))
		for _, query := range []string{"", "?gracePeriodSeconds=900", "?gracePeriodSeconds=300", "?gracePeriodSeconds=0"} {
			s.delete("pods/a" + query).pick(deletionFields...)
		}
		s.get("pods/a")
	}},
	{name: "finished-pod-goes-at-once", play: func(s *session) {
		s.givenRunningPod("a")
		s.arrange("pods/a/status", `status: {phase: Succeeded}`)
		s.delete("pods/a").pick(deletionFields...)
		s.get("pods/a")
	}},
	{name: "last-finalizer-does-not-cut-grace-short", play: func(s *session) {
		s.given("pods", `{metadata: {name: a, finalizers: [a.test/x]}, spec: {nodeName: one, terminationGracePeriodSeconds: 600, `+oneContainer+`}}`)
		s.delete("pods/a").pick(deletionFields...)
		s.arrange("pods/a", `metadata: {finalizers: null}`)
		s.get("pods/a").pick(deletionFields...)
	}},
	{name: "eviction-without-a-budget", play: func(s *session) {
		s.evict("a", ``)
		s.givenRunningPod("a")
		s.evict("a", `deleteOptions: {preconditions: {uid: other}}`)
		s.evict("a", `deleteOptions: {gracePeriodSeconds: 600}`)
		s.get("pods/a").pick("metadata.deletionTimestamp", "status.conditions")
	}},
	{name: "eviction-spends-the-budget", play: func(s *session) {
		s.givenRunningPod("a")
		s.givenRunningPod("b")
		s.givenBudget("x", `disruptionsAllowed: 1, currentHealthy: 2, expectedPods: 2`)
		s.evict("a", `deleteOptions: {dryRun: [All]}`)
		s.evict("a", ``)
		s.get("poddisruptionbudgets/x").pick("status")
		s.evict("b", ``)
	}},
	{name: "eviction-with-an-unseen-budget", play: func(s *session) {
		s.givenRunningPod("a")
		s.given("poddisruptionbudgets", withSpec("x", `minAvailable: 1, selector: {}`))
		s.evict("a", ``)
	}},
	{name: "eviction-with-two-budgets", play: func(s *session) {
		s.givenRunningPod("a")
		s.givenBudget("x", `disruptionsAllowed: 1`)
		s.givenBudget("z", `disruptionsAllowed: 1`)
		s.evict("a", ``)
	}},
	{name: "eviction-of-pods-that-do-not-count", play: func(s *session) {
		s.givenBudget("x", `disruptionsAllowed: 0, currentHealthy: 1`)
		s.given("pods", `{metadata: {name: pending, labels: {app: a}}, spec: {`+oneContainer+`}}`)
		s.evict("pending", ``)
		s.givenRunningPod("unready")
		s.arrange("pods/unready/status", `status: {conditions: null}`)
		s.evict("unready", ``)
	}},
}})

const digest = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

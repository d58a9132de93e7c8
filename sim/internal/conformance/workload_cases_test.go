package conformance

import (
	"strings"
	"testing"
)

func TestWorkloads(t *testing.T) { workloadSuite.run(t) }

const dataClaims = `volumeClaimTemplates: [{metadata: {name: data}, spec: {` + oneGibibyte + `}}]`

// change tries merge patches on the spec in turn, and compares the generation that each gives.
func (s *session) change(path string, specs ...string) {
	for _, spec := range specs {
		if r := s.merge(path, `spec: {`+spec+`}`); r.code == 200 {
			r.pick("metadata.generation")
		}
	}
}

// givenBoundClaim needs the storage class $ns to have reached admission's cache.
func (s *session) givenBoundClaim(name string) {
	s.given("persistentvolumeclaims", withSpec(name, `storageClassName: $ns, volumeName: v, `+oneGibibyte))
	s.arrange("persistentvolumeclaims/"+name+"/status", `status: {phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}`)
}

var workloadSuite = register(suite{name: "workloads", cases: []testCase{
	{name: "deployment-defaults", play: func(s *session) {
		s.each("deployments", appPods, `strategy: {type: Recreate}, selector: {matchLabels: {app: a}},
			template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i, resources: {limits: {cpu: 1}}}]}}`)
	}},
	{name: "deployment-selector-rules", play: func(s *session) {
		s.each("deployments", appTemplate, `selector: {}, `+appTemplate, `selector: {matchLabels: {app: b}}, `+appTemplate,
			`selector: {matchExpressions: [{key: app, operator: In}]}, `+appTemplate)
		s.given("deployments", withSpec("a", appPods))
		s.change("deployments/a", `selector: {matchLabels: {k: v}}, template: {metadata: {labels: {k: v}}}`)
	}},
	{name: "deployment-rules", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		s.change("deployments/a", `replicas: -1`, `strategy: {type: Recreate}`, `strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 0%}}`,
			`strategy: {rollingUpdate: {maxSurge: x, maxUnavailable: 101%}}`, `minReadySeconds: 600`,
			`template: {spec: {restartPolicy: Never, activeDeadlineSeconds: 1}}`, `template: {metadata: {labels: {k: "a b"}}, spec: {containers: []}}`)
		s.merge("deployments/a/status", `status: {replicas: 1, readyReplicas: 2, availableReplicas: 3}`)
	}},
	{name: "replica-sets", play: func(s *session) {
		s.post("replicasets", withSpec("a", appPods))
		s.change("replicasets/a", `replicas: 2`, `selector: {matchLabels: {app: b}}`)
		s.get("replicasets/a/scale")
		s.get("replicasets?fieldSelector=status.replicas%3D0").names()
	}},
	{name: "stateful-set-defaults", play: func(s *session) {
		s.each("statefulsets", dataClaims+", "+appPods, `updateStrategy: {type: RollingUpdate}, `+appPods,
			`updateStrategy: {rollingUpdate: {maxUnavailable: 2}}, `+appPods)
	}},
	{name: "stateful-set-updates", play: func(s *session) {
		s.given("statefulsets", withSpec("a", dataClaims+", "+appPods))
		s.change("statefulsets/a", `replicas: 2, revisionHistoryLimit: 1, minReadySeconds: 1`, `serviceName: s`, `updateStrategy: {type: OnDelete}`, `podManagementPolicy: Parallel`,
			dataClaims, strings.Replace(dataClaims, "1Gi", "2Gi", 1), `template: {spec: {containers: [{name: c, image: j, volumeMounts: [{name: data, mountPath: /d}]}]}}`)
		s.merge("statefulsets/a/scale", `spec: {replicas: 3}`)
	}},
	{name: "stateful-set-rules", play: func(s *session) {
		s.each("statefulsets", `podManagementPolicy: Odd, replicas: -1, serviceName: A, `+appPods, `selector: {matchLabels: {app: b}}, `+appTemplate,
			`updateStrategy: {rollingUpdate: {partition: -1}}, `+appPods, `volumeClaimTemplates: [{metadata: {name: data}}], `+appPods)
	}},
	{name: "stateful-set-template-rules", play: func(s *session) {
		s.each("statefulsets", `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c}]}}`,
			`selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: i, volumeMounts: [{name: v, mountPath: /v}]}]}}`)
	}},
	{name: "daemon-sets", play: func(s *session) {
		s.post("daemonsets", withSpec("a", appPods))
		s.merge("daemonsets/a", `spec: {template: {metadata: {labels: {k: v}}}}`)
		s.change("daemonsets/a", `selector: {matchLabels: {k: v}}`)
	}},
	{name: "job-defaults", play: func(s *session) {
		s.each("jobs", jobTemplate, `parallelism: 2, template: {metadata: {labels: {k: v}}, spec: {restartPolicy: OnFailure, `+oneContainer+`}}`)
		s.post("jobs", `{metadata: {name: a, labels: {own: v}}, spec: {`+jobTemplate+`}}`).pick("metadata.labels")
	}},
	{name: "job-rules", play: func(s *session) {
		s.each("jobs", `template: {spec: {`+oneContainer+`}}`, `backoffLimit: -1, parallelism: 1, completionMode: Indexed, `+jobTemplate,
			`manualSelector: true, `+jobTemplate, `selector: {matchLabels: {k: v}}, `+jobTemplate)
	}},
	{name: "job-updates", play: func(s *session) {
		s.given("jobs", withSpec("a", `suspend: true, `+jobTemplate))
		s.change("jobs/a", `parallelism: 2, backoffLimit: 1`, `template: {spec: {nodeSelector: {k: v}}}`, `completions: 2`, `parallelism: -1`)
	}},
	{name: "job-template-is-immutable", differs: &difference{
		reason: "the rejected value is printed with its JSON field names",
		lines:  `message: real "[^\n]*Invalid value: \{.*, Squall "[^\n]*Invalid value: \{`,
	}, play: func(s *session) {
		s.given("jobs", withSpec("a", jobTemplate))
		s.change("jobs/a", `template: {spec: {containers: [{name: c, image: j}]}}`)
	}},
	{name: "schedules-and-job-status", play: func(s *session) {
		s.each("cronjobs", `schedule: never, jobTemplate: {spec: {`+jobTemplate+`}}`)
		s.given("jobs", withSpec("a", jobTemplate))
		s.merge("jobs/a/status", `status: {conditions: [{type: Complete, status: "True"}]}`)
	}},
	{name: "cron-jobs", play: func(s *session) {
		s.each("cronjobs", `schedule: "@daily", jobTemplate: {spec: {`+jobTemplate+`}}`, `concurrencyPolicy: Odd, jobTemplate: {spec: {template: {spec: {`+oneContainer+`}}}}`)
		s.post("cronjobs", withSpec(strings.Repeat("x", 53), `schedule: "@daily", jobTemplate: {spec: {`+jobTemplate+`}}`))
	}},
	{name: "disruption-budgets", play: func(s *session) {
		s.each("poddisruptionbudgets", `maxUnavailable: 1, selector: {}`, `minAvailable: 101%`, `maxUnavailable: -1`, `minAvailable: 1, maxUnavailable: 1`)
	}},
	{name: "autoscalers", play: func(s *session) {
		const target = `scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, `
		s.each("horizontalpodautoscalers", target+`maxReplicas: 2, behavior: {scaleDown: {stabilizationWindowSeconds: 5}}`, target+`minReplicas: 3, maxReplicas: 2`)
	}},
	{name: "autoscalers-in-two-versions", play: func(s *session) {
		const first = "/apis/autoscaling/v1/namespaces/$ns/horizontalpodautoscalers"
		s.post(first, named("a", `apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler,
			spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, maxReplicas: 2, targetCPUUtilizationPercentage: 50}`))
		s.get("horizontalpodautoscalers/a")
	}},
	{name: "claim-defaults", play: func(s *session) {
		s.each("persistentvolumeclaims", oneGibibyte, `dataSource: {kind: PersistentVolumeClaim, name: c}, `+oneGibibyte)
	}},
	{name: "first-no-op-write", differs: &difference{
		reason: "the real server stores some defaults only at the next write, which it counts as a change",
		lines:  `body\.metadata\.resourceVersion: `,
	}, play: func(s *session) {
		s.put("persistentvolumeclaims/a", s.given("persistentvolumeclaims", withSpec("a", oneGibibyte)).with(`{}`)).pick("metadata")
		s.put("jobs/a", s.given("jobs", withSpec("a", jobTemplate)).with(`{}`)).pick("metadata")
	}},
	{name: "claim-rules", play: func(s *session) {
		s.each("persistentvolumeclaims", ``, `accessModes: [Odd], volumeMode: Odd, resources: {requests: {storage: 0}}`)
	}},
	{name: "claim-is-protected", play: func(s *session) {
		s.given("persistentvolumeclaims", withSpec("a", oneGibibyte))
		s.change("persistentvolumeclaims/a", `storageClassName: late`, `volumeName: v`)
		s.delete("persistentvolumeclaims/a")
	}},
	{name: "claim-spec-is-immutable", differs: withoutDiff("spec is immutable after creation"), play: func(s *session) {
		s.given("persistentvolumeclaims", withSpec("a", oneGibibyte))
		s.change("persistentvolumeclaims/a", `accessModes: [ReadWriteMany]`, `resources: {requests: {storage: 2Gi}}`)
	}},
	{name: "claim-resize", play: func(s *session) {
		const grow = `spec: {resources: {requests: {storage: 2Gi}}}`
		s.givenBoundClaim("a")
		s.merge("persistentvolumeclaims/a", grow)
		s.given("storageclasses", named("$ns", `provisioner: p, allowVolumeExpansion: true`))
		s.eventually("the class", func() bool {
			return s.send(request{method: "PATCH", path: "persistentvolumeclaims/a?dryRun=All", contentType: mergePatch, body: grow}).code == 200
		})
		s.merge("persistentvolumeclaims/a", grow)
		s.change("persistentvolumeclaims/a", `resources: {requests: {storage: 1500Mi}}`, `resources: {requests: {storage: 1Mi}}`)
	}},
	{name: "default-storage-class", alone: true, play: func(s *session) {
		chosen := func() string {
			return s.send(request{method: "POST", path: "persistentvolumeclaims?dryRun=All", body: withSpec("a", oneGibibyte)}).text("spec.storageClassName")
		}
		s.post("storageclasses", `{metadata: {name: $ns, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: p}`)
		s.eventually("the class", func() bool { return chosen() != "" })
		for _, r := range s.each("persistentvolumeclaims", oneGibibyte, `storageClassName: "", `+oneGibibyte) {
			r.pick("spec")
		}
		s.merge("storageclasses/$ns", `{provisioner: q, parameters: {k: v}}`)
		s.delete("storageclasses/$ns")
		s.eventually("the class to go", func() bool { return chosen() == "" })
	}},
}})

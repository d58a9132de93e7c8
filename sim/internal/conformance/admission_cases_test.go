package conformance

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestAdmission(t *testing.T) { admissionSuite.run(t) }

func (s *session) givenQuota(spec, hard string) {
	s.given("resourcequotas", withSpec("q", spec+"hard: "+hard))
	s.arrange("resourcequotas/q/status", "status: {hard: "+hard+", used: "+regexp.MustCompile(`: \w+`).ReplaceAllString(hard, `: "0"`)+"}")
	s.pause()
}

// refusal keeps only the message of a reply, which an accepted object does not have.
func refusal(replies ...*reply) {
	for _, r := range replies {
		r.pick("message")
	}
}

// particulars are what the real server adds in brackets to each broken Pod Security standard.
var particulars = regexp.MustCompile(` \([^)]*\)`)

func (s *session) securePods(level string, specs ...string) {
	s.arrange("namespaces/$ns", `metadata: {labels: {pod-security.kubernetes.io/enforce: `+level+`}}`)
	s.pause()
	for i, spec := range specs {
		s.note(fmt.Sprint("pod ", i), particulars.ReplaceAllString(s.send(request{method: "POST", path: "pods?dryRun=All", body: withSpec("a", spec)}).text("message"), ""))
	}
}

var unsafePods = []string{
	oneContainer,
	`securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}, volumes: [{name: a, emptyDir: {}}],
		containers: [{name: c, image: i, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}]`,
	`hostPID: true, volumes: [{name: a, hostPath: {path: /a}}], securityContext: {runAsUser: 0, sysctls: [{name: kernel.sem, value: "1"}], seLinuxOptions: {user: a}},
		containers: [{name: c, image: i, ports: [{containerPort: 80, hostPort: 80}], readinessProbe: {tcpSocket: {host: a, port: 80}},
			securityContext: {privileged: true, capabilities: {add: [NET_ADMIN]}, seccompProfile: {type: Unconfined}, appArmorProfile: {type: Unconfined}}}]`,
	`os: {name: windows}, securityContext: {runAsNonRoot: true}, ` + oneContainer,
}

var admissionSuite = register(suite{name: "admission", cases: []testCase{
	{name: "limit-range-gives-defaults", play: func(s *session) {
		s.given("limitranges", withSpec("a", `limits: [{type: Container, default: {cpu: 500m, memory: 1Gi}, defaultRequest: {cpu: 100m}}]`))
		s.pause()
		s.each("pods", `initContainers: [{name: first, image: i}], containers: [{name: c, image: i, resources: {limits: {cpu: 2}}}]`,
			`containers: [{name: c, image: i, resources: {requests: {cpu: 2}}}]`)
	}},
	{name: "limit-range-refuses", play: func(s *session) {
		s.given("limitranges", withSpec("a", `limits: [{type: Container, min: {cpu: 100m}, max: {cpu: 2}, maxLimitRequestRatio: {cpu: 4}},
			{type: Pod, max: {memory: 1Gi}}, {type: PersistentVolumeClaim, min: {storage: 2Gi}, max: {storage: 3Gi}}]`))
		s.pause()
		for _, resources := range []string{`limits: {cpu: 1, memory: 1Gi}`, `limits: {cpu: 3, memory: 2Gi}`, `limits: {cpu: 1}, requests: {cpu: 50m}`} {
			refusal(s.each("pods", `containers: [{name: c, image: i, resources: {`+resources+`}}]`)...)
		}
		refusal(s.each("persistentvolumeclaims", oneGibibyte, strings.Replace(oneGibibyte, "1Gi", "2Gi", 1), strings.Replace(oneGibibyte, "1Gi", "4Gi", 1))...)
	}},
	{name: "quota-on-compute", play: func(s *session) {
		s.givenQuota("", `{requests.cpu: 2, limits.memory: 2Gi, pods: 2}`)
		sized := func(cpu string) string {
			return `containers: [{name: c, image: i, resources: {requests: {cpu: ` + cpu + `}, limits: {memory: 1Gi}}}]`
		}
		refusal(s.each("pods", oneContainer, sized("1500m"), sized("1"), sized("500m"), sized("0"))...)
	}},
	{name: "quota-on-counts", play: func(s *session) {
		s.givenQuota("", `{count/widgets.squall.test: 1, services.loadbalancers: 0, fast.storageclass.storage.k8s.io/requests.storage: 1Gi}`)
		refusal(s.each("widgets", ``, ``)...)
		refusal(s.each("persistentvolumeclaims", oneGibibyte, oneGibibyte+`, storageClassName: fast`, oneGibibyte+`, storageClassName: fast`)...)
		s.given("services", withSpec("a", `ports: [{port: 80}]`))
		refusal(s.merge("services/a", `spec: {type: LoadBalancer}`))
	}},
	{name: "quota-scopes", play: func(s *session) {
		s.givenQuota("scopes: [BestEffort, NotTerminating], ", `{pods: 0}`)
		refusal(s.each("pods", oneContainer, oneContainer+`, activeDeadlineSeconds: 1`, `containers: [{name: c, image: i, resources: {requests: {cpu: 1}}}]`)...)
	}},
	{name: "runtime-class", play: func(s *session) {
		s.given("runtimeclasses", named("$ns", `handler: a, overhead: {podFixed: {cpu: 100m}}, scheduling: {nodeSelector: {pool: a}, tolerations: [{key: a, operator: Exists}]}`))
		s.podSpecs(`runtimeClassName: $ns`, `runtimeClassName: none`, `runtimeClassName: $ns, nodeSelector: {pool: b}`, `runtimeClassName: $ns, overhead: {cpu: 1}`, `overhead: {cpu: 1}`)
	}},
	{name: "pod-security-baseline", play: func(s *session) { s.securePods("baseline", unsafePods...) }},
	{name: "pod-security-restricted", play: func(s *session) { s.securePods("restricted", unsafePods...) }},
	{name: "default-ingress-class", alone: true, play: func(s *session) {
		s.given("ingressclasses", `{metadata: {name: $ns, annotations: {ingressclass.kubernetes.io/is-default-class: "true"}}, spec: {controller: squall.test/a}}`)
		s.pause()
		s.post("ingresses", withSpec("a", `defaultBackend: `+aBackend)).pick("spec")
		s.quietly(request{method: "DELETE", path: "ingressclasses/$ns"})
		s.pause()
	}},
	{name: "rules-between-fields", play: func(s *session) {
		s.podSpecs(`volumes: [{name: a, emptyDir: {}, csi: {driver: a}}]`)
		s.containers(`lifecycle: {preStop: {sleep: {seconds: 31}}}`, `resources: {limits: {hugepages-2Mi: 3Mi}}`)
		s.each("pods", `containers: [{name: c, image: i, securityContext: {privileged: true, allowPrivilegeEscalation: false}}]`)[0].pick("details.causes.*.field")
		s.each("services", `ports: [{port: 80}], loadBalancerSourceRanges: [10.0.0.0/8]`)
		s.post("jobs", withSpec("a.b", `completionMode: Indexed, completions: 2, `+jobTemplate))
		s.given("pods", withSpec("gated", oneContainer+`, schedulingGates: [{name: a}], nodeSelector: {pool: a}`))
		s.merge("pods/gated", `spec: {nodeSelector: {pool: b}}`)
	}},
	{name: "annotations-that-the-server-reads", play: func(s *session) {
		const armor, seccomp = "container.apparmor.security.beta.kubernetes.io/c", "seccomp.security.alpha.kubernetes.io/pod"
		const confined = `, securityContext: {appArmorProfile: {type: RuntimeDefault}, seccompProfile: {type: RuntimeDefault}}`
		for _, annotation := range []string{
			armor + ": unconfined", armor + ": runtime/default", armor + ": localhost/a", seccomp + ": unconfined", seccomp + ": docker/default", seccomp + ": odd", seccomp + ": localhost/../a",
			"container." + strings.TrimSuffix(seccomp, "pod") + "c: odd", "kubernetes.io/config.mirror: a", "scheduler.alpha.kubernetes.io/tolerations: odd",
		} {
			for _, spec := range []string{oneContainer, oneContainer + confined, `containers: [{name: c, image: i` + confined + `}]`} {
				pod := `metadata: {name: a, labels: {app: a}, annotations: {` + annotation + `}}, spec: {` + spec + `}`
				r := s.send(request{method: "POST", path: "pods?dryRun=All", body: "{" + pod + "}"})
				s.note("pod with "+annotation, []any{r.code, r.value("details.causes.*.field"), r.value("spec.containers.0.securityContext")})
				r = s.send(request{method: "POST", path: "deployments?dryRun=All", body: withSpec("a", `selector: {matchLabels: {app: a}}, template: {`+pod+`}`)})
				s.note("template with "+annotation, []any{r.code, r.value("details.causes.*.field")})
			}
		}
		s.given("pods", withSpec("a", oneContainer))
		refusal(s.merge("pods/a", `metadata: {annotations: {`+armor+`: unconfined}}`))
	}},
	{name: "claims-of-ephemeral-volumes", play: func(s *session) {
		const volumes = oneContainer + `, volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {` + oneGibibyte + `}}}}, {name: w, persistentVolumeClaim: {claimName: a-v}}]`
		s.post("pods", withSpec("a", volumes))
		s.post("pods", withSpec(strings.Repeat("x", 253), volumes)).pick("details.causes.*.field")
	}},
	{name: "pod-security-labels", play: func(s *session) {
		for _, label := range []string{"enforce: odd", "warn: Restricted", "enforce-version: v1", "audit-version: v1.30", "odd: baseline"} {
			r := s.send(request{method: "PATCH", path: "namespaces/$ns?dryRun=All", contentType: mergePatch, body: `metadata: {labels: {pod-security.kubernetes.io/` + label + `}}`})
			s.note(label, []any{r.code, r.value("details.causes")})
		}
	}},
	{name: "label-keys-join-the-selector", play: func(s *session) {
		s.post("pods", `{metadata: {name: a, labels: {good: "1"}}, spec: {`+oneContainer+`, affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [`+aPodTerm+`]}},
			topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {}, matchLabelKeys: [good]}]}}`).pick("spec")
	}},
}})

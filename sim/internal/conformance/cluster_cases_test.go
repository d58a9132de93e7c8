package conformance

import (
	"fmt"
	"testing"

	"github.com/squall/squall/sim/internal/realserver"
)

func TestWholeCluster(t *testing.T) { wholeSuite.run(t) }

// These controllers add to every namespace and Service, so they have a control plane of
// their own. It also has ServiceAccount admission.
var wholeSuite = register(suite{
	name: "whole", cases: wholeCases,
	squall: func(t *testing.T, play func(*testing.T, *backend)) { simulatedCluster(t, true, play) },
	real: func(t *testing.T) *backend {
		return realCluster(t, realserver.Options{ServiceAccounts: true, Controllers: []string{
			"endpoints-controller", "endpointslice-controller", "daemonset-controller", "cronjob-controller", "job-controller", "replicaset-controller",
			"garbage-collector-controller", "resourcequota-controller", "serviceaccount-token-controller", "root-ca-certificate-publisher-controller",
			"endpointslice-mirroring-controller", "clusterrole-aggregation-controller",
		}})
	},
})

// givenPoolNode creates a node that only this case's pods select.
func (s *session) givenPoolNode(name, spec string) {
	s.given("nodes", fmt.Sprintf(`{metadata: {name: $ns-%s, labels: {pool: $ns, topology.kubernetes.io/zone: z}}}`, name))
	s.arrange("nodes/$ns-"+name, "spec: {"+spec+"}")
	s.cleanups = append(s.cleanups, func() { s.send(request{method: "DELETE", path: "nodes/$ns-" + name}) })
}

func (s *session) givenBackend(name, ip, status string) {
	s.given("pods", `{metadata: {name: `+name+`, labels: {app: a}}, spec: {nodeName: $ns-a, hostname: `+name+`, subdomain: a,
		containers: [{name: c, image: i, ports: [{name: web, containerPort: 8080}]}]}}`)
	s.setPod(name, "status: {podIP: "+ip+"}")
	s.setPod(name, status)
}

func (s *session) published(conditions ...func(*reply) bool) {
	slices := s.settled("endpointslices", append(conditions, holding(1))...)
	s.replies = s.replies[:len(s.replies)-1]
	// The real controller lists the pods in any order.
	for _, name := range []string{"p", "q"} {
		for i := range slices.count("0.endpoints") {
			if endpoint := fmt.Sprint("0.endpoints.", i); slices.text(endpoint+".targetRef.name") == name {
				s.note(name, slices.value(endpoint))
			}
		}
	}
	s.note("slice", []any{slices.value("0.metadata.labels"), slices.value("0.metadata.ownerReferences"), slices.value("0.ports"), slices.count("0.endpoints")})
	s.snapshot("endpoints/a").pick("metadata.labels", "subsets")
}

const daemonPods = `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {nodeSelector: {pool: $ns}, ` + oneContainer + `}}`

func (s *session) daemonsAre(conditions ...func(*reply) bool) {
	s.settled("daemonsets/a", append(conditions, observed)...).pick("status")
	s.snapshot("pods").pick("*.spec.containers.0.image", "*.status.phase")
}

// wakeDaemons follows a change to a node. The real controller passes over one that has no pod bound to it.
func (s *session) wakeDaemons(n int) {
	s.pause()
	s.arrange("daemonsets/a", fmt.Sprintf("spec: {revisionHistoryLimit: %d}", n))
}

func (s *session) rollDaemons(strategy string) {
	s.givenPoolNode("a", "taints: null")
	s.givenPoolNode("b", "taints: null")
	s.given("daemonsets", withSpec("a", strategy+daemonPods))
	s.setPending(2, podIsReady)
	s.daemonsAre(has("status.numberReady", "2"))
	s.patch(strategic, "daemonsets/a", `spec: {template: {spec: {containers: [{name: c, image: "i:2"}]}}}`).pick("metadata.generation")
	for range 2 {
		s.pendingPods(1)
		s.settled("daemonsets/a", observed).pick("status")
		s.setPending(1, podIsReady)
	}
	s.daemonsAre(has("status.updatedNumberScheduled", "2"), has("status.numberReady", "2"))
	s.snapshot("controllerrevisions").pick("*.metadata.ownerReferences.0.kind")
}

var wholeCases = []testCase{
	{name: "endpoints-follow-the-pods", play: func(s *session) {
		s.givenPoolNode("a", "taints: null")
		s.given("services", `{metadata: {name: a, labels: {k: v}}, spec: {selector: {app: a}, ports: [{name: web, port: 80, targetPort: web}]}}`)
		s.published()
		s.givenBackend("p", "10.1.1.1", podIsReady)
		s.givenBackend("q", "10.1.1.2", podIsUnready)
		s.published()
		s.remove("pods/p", "")
		s.published()
		s.remove("services/a", "")
		s.settled("endpointslices", holding(0))
		s.snapshot("endpoints/a")
	}},
	{name: "endpoints-of-a-headless-service", play: func(s *session) {
		s.givenPoolNode("a", "taints: null")
		s.givenBackend("p", "10.1.1.1", podIsUnready)
		s.given("services", withSpec("a", `selector: {app: a}, clusterIP: None, publishNotReadyAddresses: true`))
		s.published()
	}},
	{name: "endpoints-are-mirrored", play: func(s *session) {
		s.given("services", withSpec("a", `ports: [{port: 80}]`))
		s.given("endpoints", `{metadata: {name: a, labels: {k: v}}, subsets: [{addresses: [{ip: 10.1.1.1, hostname: a}], ports: [{port: 80}]}]}`)
		shown := []string{"0.metadata.labels", "0.metadata.ownerReferences", "0.addressType", "0.endpoints", "0.ports"}
		s.settled("endpointslices", holding(1)).pick(shown...)
		s.arrange("endpoints/a", `subsets: [{notReadyAddresses: [{ip: "2001:db8::1"}], ports: [{port: 81}]}]`)
		s.settled("endpointslices", holding(1), has("items.0.addressType", "IPv6")).pick(shown...)
		s.arrange("endpoints/a", `metadata: {labels: {endpointslice.kubernetes.io/skip-mirror: "true"}}`)
		s.settled("endpointslices", holding(0))
	}},
	{name: "cluster-roles-are-aggregated", play: func(s *session) {
		const pods, secrets = `{apiGroups: [""], resources: [pods], verbs: [get]}`, `{apiGroups: [""], resources: [secrets], verbs: [get]}`
		s.given("clusterroles", named("$ns", `aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: $ns}}]}, rules: [`+secrets+`]`))
		s.given("clusterroles", `{metadata: {name: $ns-a, labels: {into: $ns}}, rules: [`+pods+`]}`)
		s.await("clusterroles/$ns", has("rules.*.resources.0", `["pods"]`)).pick("rules")
		s.given("clusterroles", `{metadata: {name: $ns-b, labels: {into: $ns}}, rules: [`+secrets+`, `+pods+`]}`)
		s.await("clusterroles/$ns", has("rules.*.resources.0", `["pods","secrets"]`)).pick("rules")
	}},
	{name: "daemon-set-follows-the-nodes", play: func(s *session) {
		s.givenPoolNode("a", "taints: null")
		s.givenPoolNode("b", "taints: [{key: busy, effect: NoSchedule}]")
		s.given("daemonsets", withSpec("a", daemonPods))
		s.daemonsAre(has("status.currentNumberScheduled", "1"))
		s.snapshot("pods").pick("0.spec.affinity", "0.spec.tolerations", "0.metadata.labels.pod-template-generation")
		s.setPending(1, podFailed)
		s.setPending(1, podIsReady)
		s.arrange("nodes/$ns-a", `spec: {taints: [{key: busy, effect: NoSchedule}]}`)
		s.wakeDaemons(1)
		s.daemonsAre(has("status.numberMisscheduled", "1"))
		s.arrange("nodes/$ns-a", `metadata: {labels: {pool: null}}`)
		s.wakeDaemons(2)
		s.daemonsAre(has("status.numberMisscheduled", "0"))
	}},
	{name: "daemon-set-rolls", play: func(s *session) { s.rollDaemons("") }},
	{name: "daemon-set-surges", play: func(s *session) { s.rollDaemons("updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}, ") }},
	{name: "cron-job-starts-the-run-that-it-missed", play: func(s *session) {
		s.given("cronjobs", withSpec("a", `schedule: "0 0 1 1 *", suspend: true, successfulJobsHistoryLimit: 0, jobTemplate: {metadata: {labels: {k: v}}, spec: {`+jobTemplate+`}}`))
		s.arrange("cronjobs/a/status", `status: {lastScheduleTime: "1999-01-01T00:00:00Z"}`)
		s.arrange("cronjobs/a", `spec: {suspend: false}`)
		s.alias(s.waitFor("jobs", holding(1)).text("items.0.metadata.name"), "<job>")
		s.settled("cronjobs/a").pick("status.active.*.name", "status.active.*.kind", "status.lastScheduleTime")
		s.snapshot("jobs").pick("0.metadata.labels", "0.metadata.annotations", "0.metadata.ownerReferences")
		s.setPending(1, podSucceeded)
		s.settled("jobs", holding(0))
		s.snapshot("cronjobs/a").pick("status")
	}},
	{name: "job-success-policy", play: func(s *session) {
		s.given("jobs", withSpec("a", `completionMode: Indexed, completions: 3, parallelism: 3,
			successPolicy: {rules: [{succeededCount: 3}, {succeededIndexes: "1,2", succeededCount: 1}]}, `+jobTemplate))
		pods := s.pendingPods(3)
		s.setPod(pods[0], podSucceeded)
		s.jobHas(has("status.succeeded", "1"))
		s.setPod(pods[1], podSucceeded)
		s.jobHas(jobEnded("Complete"))
	}},
	{name: "job-backs-off-for-each-index", play: func(s *session) {
		s.given("jobs", withSpec("a", `completionMode: Indexed, completions: 3, parallelism: 3, backoffLimitPerIndex: 1,
			podFailurePolicy: {rules: [{action: FailIndex, onExitCodes: {operator: In, values: [7]}}]}, `+jobTemplate))
		pods := s.pendingPods(3)
		s.setPod(pods[0], podSucceeded)
		s.setPod(pods[1], exitedWith(7))
		s.setPod(pods[2], podFailed)
		again := s.pendingPods(1)[0]
		s.settled("jobs/a", has("status.failed", "2")).pick("status")
		s.note("its annotations", s.peek("pods/"+again).value("metadata.annotations"))
		s.setPod(again, podFailed)
		s.jobHas(jobEnded("Failed"))
	}},
	{name: "job-has-too-many-failed-indexes", play: func(s *session) {
		s.given("jobs", withSpec("a", `completionMode: Indexed, completions: 2, parallelism: 2, backoffLimitPerIndex: 0, maxFailedIndexes: 0, `+jobTemplate))
		s.setPod(s.pendingPods(2)[0], podFailed)
		s.jobHas(jobEnded("Failed"))
	}},
	{name: "quota-holds-a-replica-set-back", play: func(s *session) {
		s.given("resourcequotas", withSpec("q", `hard: {pods: 1, count/replicasets.apps: 2, requests.storage: 1Gi}`))
		s.settled("resourcequotas/q", has("status.used.pods", "0"))
		s.given("replicasets", withSpec("a", `replicas: 2, `+appPods))
		s.settled("replicasets/a", has("status.replicas", "1")).pick("status.conditions.*.reason")
		s.snapshot("resourcequotas/q").pick("status")
		s.note("warning", s.waitFor("events?fieldSelector=reason=FailedCreate", func(r *reply) bool { return r.count("items") > 0 }).value("items.0.source"))
		s.arrange("resourcequotas/q", `spec: {hard: {pods: 2}}`)
		s.settled("replicasets/a", has("status.replicas", "2")).pick("status.conditions")
		s.apply("replicasets/a/status?fieldManager=m", named("a", `status: {replicas: 5}`))
	}},
	{name: "pods-get-a-service-account", play: func(s *session) {
		s.given("serviceaccounts", named("quiet", `automountServiceAccountToken: false, imagePullSecrets: [{name: registry}]`))
		s.pause()
		first := s.post("pods", withSpec("a", oneContainer)).pick("spec")
		s.alias(first.text("spec.volumes.0.name"), "<token volume>")
		s.post("pods", withSpec("b", `serviceAccountName: quiet, `+oneContainer)).pick("spec")
		s.post("pods", withSpec("c", `serviceAccountName: none, `+oneContainer))
	}},
	{name: "tokens-are-issued-and-reviewed", play: func(s *session) {
		const request = `{apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {audiences: [vault], expirationSeconds: %d}}`
		review := func(token, audience string) {
			s.post("/apis/authentication.k8s.io/v1/tokenreviews", fmt.Sprintf(`{apiVersion: authentication.k8s.io/v1, kind: TokenReview, spec: {token: %q, audiences: [%s]}}`, token, audience)).
				pick("status.authenticated", "status.audiences", "status.user.username", "status.user.uid", "status.user.groups")
		}
		s.given("serviceaccounts", bare("a"))
		s.post("serviceaccounts/none/token", fmt.Sprintf(request, 600))
		s.post("serviceaccounts/a/token", fmt.Sprintf(request, 60))
		token := s.post("serviceaccounts/a/token", fmt.Sprintf(request, 600)).pick("kind", "metadata.name", "spec", "status.expirationTimestamp").text("status.token")
		review(token, "vault")
		review(token, "other")
		review("made.up.token", "vault")
	}},
	{name: "token-secrets-are-filled", play: func(s *session) {
		s.given("serviceaccounts", bare("a"))
		s.given("secrets", `{metadata: {name: a, annotations: {kubernetes.io/service-account.name: a}}, type: kubernetes.io/service-account-token}`)
		filled := s.settled("secrets/a", func(r *reply) bool { return r.text("data.token") != "" && r.text("data.ca~crt") != "" })
		filled.pick("metadata.annotations", "data.namespace")
		s.remove("serviceaccounts/a", "")
		s.settled("secrets/a", gone)
	}},
	{name: "root-certificate-comes-back", play: func(s *session) {
		const path = "configmaps/kube-root-ca.crt"
		filled := func(r *reply) bool { return r.text("data.ca~crt") != "" }
		s.waitFor(path, filled)
		s.remove(path, "")
		s.settled(path, filled).pick("metadata.name")
	}},
}

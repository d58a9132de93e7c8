package conformance

import (
	"strings"
	"testing"

	"github.com/squall/squall/sim/internal/kinds"
)

func TestKinds(t *testing.T) { kindSuite.run(t) }

const (
	someRole   = `roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: User, name: u}, {kind: ServiceAccount, name: s, namespace: x}]`
	unusedHook = `webhooks: [{name: a.b.test, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: x, name: x}},
		rules: [{apiGroups: [unused.test], apiVersions: [v1], resources: [things], operations: [CREATE]}]}]`
	oneDevice = `devices: {requests: [{name: r, exactly: {deviceClassName: d}}]}`
)

// smallest holds the fields without which an object of a kind is refused.
var smallest = map[string]string{
	"clusterrolebindings":               someRole,
	"controllerrevisions":               `revision: 1, data: {}`,
	"cronjobs":                          `spec: {schedule: "@yearly", jobTemplate: {spec: {` + jobTemplate + `}}}`,
	"csinodes":                          `spec: {drivers: []}`,
	"csistoragecapacities":              `storageClassName: s`,
	"daemonsets":                        `spec: {` + appPods + `}`,
	"deployments":                       `spec: {` + appPods + `}`,
	"endpoints":                         `subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 1}]}]`,
	"endpointslices":                    `addressType: IPv4, endpoints: [], ports: [{port: 1}]`,
	"events":                            `involvedObject: {namespace: $ns}`,
	"flowschemas":                       `spec: {priorityLevelConfiguration: {name: catch-all}}`,
	"horizontalpodautoscalers":          `spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: d}, maxReplicas: 1}`,
	"ingressclasses":                    `spec: {controller: a.test/c, parameters: {kind: K, name: p}}`,
	"ingresses":                         `spec: {defaultBackend: {service: {name: s, port: {number: 1}}}}`,
	"ipaddresses":                       `spec: {parentRef: {group: a.test, resource: things, name: t}}`,
	"jobs":                              `spec: {` + jobTemplate + `}`,
	"limitranges":                       `spec: {limits: [{type: Container, max: {cpu: 2}, min: {memory: 1}}]}`,
	"mutatingwebhookconfigurations":     unusedHook,
	"persistentvolumeclaims":            `spec: {` + oneGibibyte + `}`,
	"persistentvolumes":                 `spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /v}}`,
	"pods":                              `spec: {` + oneContainer + `}`,
	"podtemplates":                      appTemplate,
	"priorityclasses":                   `value: 1`,
	"prioritylevelconfigurations":       `spec: {type: Limited, limited: {limitResponse: {type: Queue, queuing: {}}}}`,
	"replicasets":                       `spec: {` + appPods + `}`,
	"replicationcontrollers":            `spec: {` + appTemplate + `}`,
	"resourceclaims":                    `spec: {` + oneDevice + `}`,
	"resourceclaimtemplates":            `spec: {spec: {` + oneDevice + `}}`,
	"resourceslices":                    `spec: {driver: a.test, allNodes: true, pool: {name: p, resourceSliceCount: 1}}`,
	"rolebindings":                      someRole,
	"runtimeclasses":                    `handler: h`,
	"servicecidrs":                      `spec: {cidrs: [10.96.0.0/24]}`,
	"services":                          `spec: {` + onePort + `}`,
	"statefulsets":                      `spec: {` + appPods + `}`,
	"storageclasses":                    `provisioner: p`,
	"validatingadmissionpolicies":       `spec: {validations: [{expression: "true"}], matchConstraints: {resourceRules: [{apiGroups: [unused.test], apiVersions: [v1], resources: [things], operations: [CREATE]}]}}`,
	"validatingadmissionpolicybindings": `spec: {policyName: unused, validationActions: [Deny], matchResources: {}}`,
	"validatingwebhookconfigurations":   unusedHook,
	"volumeattachments":                 `spec: {attacher: a, nodeName: one, source: {persistentVolumeName: v}}`,
	"volumeattributesclasses":           `driverName: a.test, parameters: {k: v}`,
	"certificatesigningrequests":        `spec: {signerName: a.test/s, usages: [client auth], request: ` + signingRequest + `}`,
}

// signingRequest is a PEM certificate request, in base64. Its key was thrown away.
const signingRequest = "LS0tLS1CRUdJTiBDRVJUSUZJQ0FURSBSRVFVRVNULS0tLS0KTUlHTE1EOENBUUF3RERFS01BZ0dBMVVFQXd3QllUQXFNQVVHQXl0bGNBTWhBSVdBWUZ4UjgyVWRQdnhaeUdTYgpRSUJUS3daVXVmZVBmMEJZWkxNWXd1NVRvQUF3QlFZREsyVndBMEVBR1ZTZTY2WDI5UzJ0UkZlaWcwRVZQVDF3Ci90U2JNbFhkZXl0YzBualB1bHpBSjh5S0s4MElpV1RCMmd3cmJDZFdZcXNyUWJjUk9SY1piZlF0czl4d0JnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUgUkVRVUVTVC0tLS0tCg=="

// storable plays, for every kind in the table, the requests whose answers depend on its entry.
func storable() (cases []testCase) {
	for _, kind := range kinds.All() {
		resource, name, fields := kind.Resource, "$ns-a", smallest[kind.Resource]
		if resource == "ipaddresses" {
			name = "192.0.2.9"
		}
		path := resource + "/" + name
		cases = append(cases, testCase{name: "store-" + resource, differs: storageDifferences[resource], play: func(s *session) {
			tried := s.post(resource+"?dryRun=All", named(name, fields))
			s.alias(tried.text("spec.extra.authentication~kubernetes~io/credential-id.0"), "<credential>")
			s.put(path+"?dryRun=All", named(name, fields)).pick("reason")
			s.given(resource, named(name, fields))
			s.put(path+"?dryRun=All", named(name, fields)).pick("reason")
			s.delete(path).pick("kind", "metadata.finalizers")
			for _, odd := range []string{"$ns.dotted", "1-$ns", "$ns:Colon", strings.Repeat("x", 64), "a%b"} {
				s.post(resource+"?dryRun=All", named(odd, fields)).pick("details.causes.0.field", "details.causes.0.reason")
			}
		}})
	}
	return cases
}

var storageDifferences = map[string]*difference{
	"nodes":                      {reason: "a new node is not tainted as not ready", lines: `^#1 .*body\.spec\.taints: `},
	"services":                   {reason: "a dry run shows a free address, not the first of the range", lines: `^#1 .*body\.spec\.clusterIP`},
	"certificatesigningrequests": {reason: "requests carry no identity", lines: `^#1 .*body\.(spec\.(username|groups|extra)|metadata\.managedFields): `},
}

const modernEvents = "/apis/events.k8s.io/v1/namespaces/$ns/events"

var kindSuite = register(suite{name: "kinds", cases: append(storable(), []testCase{
	{name: "name-messages", play: func(s *session) {
		s.post("configmaps", bare("Capital"))
		s.post("services", withSpec("1st", onePort))
		s.post("namespaces", bare("a.b"))
		s.post("roles", bare(".."))
		s.post("widgets", bare("under_score"))
	}},
	{name: "config-map-rules", play: func(s *session) {
		s.post("configmaps", named("a", `data: {a/b: v}`))
		s.post("configmaps", named("a", `data: {k: v}, binaryData: {k: dg==}`))
		s.post("configmaps", named("a", `data: {k: `+strings.Repeat("x", 1<<20+1)+`}`))
	}},
	{name: "immutable-config-map", play: func(s *session) {
		s.given("configmaps", named("a", `immutable: true, data: {k: v}`))
		s.merge("configmaps/a", `{immutable: false, data: {k: w}}`)
		s.merge("configmaps/a", `metadata: {labels: {k: v}}`)
	}},
	{name: "secret-string-data", play: func(s *session) {
		a := s.post("secrets", named("a", `data: {k: dg==, l: dg==}, stringData: {k: w}`))
		s.put("secrets/a", a.with(`stringData: {k: w}`))
		s.merge("secrets/a", `stringData: {m: x}`)
	}},
	{name: "secret-types", play: func(s *session) {
		for _, kind := range []string{"tls", "basic-auth", "ssh-auth", "dockerconfigjson", "service-account-token"} {
			s.post("secrets", named("a", `type: kubernetes.io/`+kind))
		}
		s.post("secrets", named("a", `type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: x}`))
		s.given("secrets", named("a", `type: mine, immutable: true`))
		s.merge("secrets/a", `{type: yours, stringData: {k: v}}`)
		s.get("secrets?fieldSelector=type%3Dmine").names()
	}},
	{name: "namespace-finalizers", play: func(s *session) {
		s.merge("namespaces/$ns", `{metadata: {labels: null}, spec: {finalizers: []}}`)
		s.merge("namespaces/$ns/status", `status: {phase: Terminating}`)
		s.put("namespaces/$ns/finalize", s.delete("namespaces/$ns").with(`spec: {finalizers: []}`))
		s.get("namespaces/$ns")
	}},
	{name: "system-namespaces-stay", play: func(s *session) { s.delete("namespaces/default") }},
	{name: "role-rules", play: func(s *session) {
		s.post("roles", named("a", `rules: [{}]`))
		s.post("clusterrolebindings", named("$ns", `roleRef: {kind: Role}, subjects: [{kind: ServiceAccount, name: s}, {kind: Robot, name: r}]`))
		s.given("rolebindings", named("a", someRole))
		s.merge("rolebindings/a", `roleRef: {name: other}`)
	}},
	{name: "leases", play: func(s *session) {
		a := s.post("leases", withSpec("a", `holderIdentity: one, leaseDurationSeconds: 15, renewTime: "2020-01-01T00:00:00.123456Z"`))
		s.put("leases/a", a.with(`spec: {holderIdentity: two}`))
		s.put("leases/a", a.with(`spec: {holderIdentity: three}`))
		s.each("leases", `leaseDurationSeconds: 0, leaseTransitions: -1`)
	}},
	{name: "times-are-stored-in-seconds", play: func(s *session) {
		s.post("events", named("a", `involvedObject: {namespace: $ns}, firstTimestamp: "2020-01-01T01:00:00.9+01:00"`))
		s.merge("events/a", `firstTimestamp: "2020-01-01T00:00:00.1Z"`)
	}},
	{name: "core-events", play: func(s *session) {
		s.post("events", named("a", `involvedObject: {kind: Pod, namespace: $ns, name: p}, reason: Why, source: {component: c}, count: 1`))
		s.patch(strategic, "events/a", `count: 2`)
		s.post("events", named("b", `involvedObject: {namespace: other}`))
		s.get("events?fieldSelector=involvedObject.name%3Dp,source%3Dc").names()
		s.get(modernEvents + "/a")
	}},
	{name: "modern-events", play: func(s *session) {
		const event = `apiVersion: events.k8s.io/v1, kind: Event, regarding: {kind: Pod, namespace: $ns, name: p}, `
		s.post(modernEvents, named("a", event+`eventTime: "2020-01-01T00:00:00.000001Z", type: Normal, reason: Why, action: Do, note: text,
			reportingController: a.test/c, reportingInstance: one`))
		s.patch(strategic, modernEvents+"/a", `series: {count: 2, lastObservedTime: "2020-01-01T00:00:01.000000Z"}`)
		s.get("events/a")
		s.get(modernEvents + "?fieldSelector=regarding.name%3Dp").names()
		s.post(modernEvents, named("b", event))
	}},
}...)})

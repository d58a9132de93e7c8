package conformance

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/squall/squall/sim/internal/realserver"
)

func TestAccess(t *testing.T) { accessSuite.run(t) }

const (
	reviews  = "/apis/authorization.k8s.io/v1/"
	theRobot = `subjects: [{kind: ServiceAccount, name: robot, namespace: $ns}]`
	readMaps = `{apiGroups: [""], resources: [configmaps], verbs: [get, list]}`
	// editRoles lets the account write roles and bindings, but not escalate or bind.
	editRoles = `{apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings, clusterroles], verbs: [create, get, patch]}`
)

// asRobot sends a request as the service account "robot" of the case's namespace.
func (s *session) asRobot(method, path, body string) *reply {
	r := request{method: method, path: path, body: body, account: "robot"}
	if method == "PATCH" {
		r.contentType = mergePatch
	}
	return s.do(r)
}

func roleRef(kind, name string) string {
	return fmt.Sprintf(`roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %q}`, kind, name)
}

// grant gives the robot a role, and waits for the real authorizer's cache to have it.
func (s *session) grant(rules string) {
	s.given("roles", `{metadata: {name: robot}, rules: [`+rules+`, {apiGroups: [squall.test], resources: [signs], verbs: [get]}]}`)
	s.given("rolebindings", `{metadata: {name: robot}, `+roleRef("Role", "robot")+`, `+theRobot+`}`)
	s.awaitAccess("/apis/squall.test/v1/namespaces/$ns/signs/a")
}

func (s *session) awaitAccess(path string) {
	s.eventually("access to "+path, func() bool {
		return s.send(request{method: "GET", path: path, account: "robot"}).code != http.StatusForbidden
	})
}

var accessSuite = register(suite{name: "access", real: func(t *testing.T) *backend {
	return realCluster(t, realserver.Options{Controllers: []string{"clusterrole-aggregation-controller"}})
}, cases: []testCase{
	{name: "no-role", play: func(s *session) {
		for _, path := range []string{"pods", "pods/a", "pods/a/log", "pods?watch=true", "nodes", "/api/v1/pods", "namespaces/$ns", "/apis/absent.test/v1/things"} {
			s.asRobot("GET", path, "")
		}
		s.asRobot("POST", "configmaps", `{metadata: {name: a}}`)
		s.asRobot("DELETE", "configmaps", "")
	}},
	{name: "verbs-and-namespaces", play: func(s *session) {
		s.grant(readMaps + `, {apiGroups: [""], resources: [namespaces], verbs: [get]}`)
		s.asRobot("GET", "configmaps/a", "")
		s.asRobot("GET", "namespaces/$ns", "").pick("kind")
		s.asRobot("GET", "/api/v1/configmaps", "")
		s.asRobot("GET", "/api/v1/namespaces/default/configmaps/a", "")
		s.asRobot("GET", "configmaps?watch=true", "")
		s.asRobot("DELETE", "configmaps/a", "")
	}},
	{name: "resource-names", play: func(s *session) {
		s.grant(`{apiGroups: [""], resources: [configmaps], resourceNames: [a], verbs: ["*"]}`)
		s.asRobot("GET", "configmaps/a", "")
		s.asRobot("GET", "configmaps/b", "")
		s.asRobot("GET", "configmaps", "")
		s.asRobot("GET", "configmaps?fieldSelector=metadata.name=a", "").pick("items")
		s.asRobot("POST", "configmaps", `{metadata: {name: a}}`)
		s.do(request{method: "PATCH", path: "configmaps/a?fieldManager=m", body: `{metadata: {name: a}}`, contentType: applyPatch, account: "robot"}).pick("kind")
	}},
	{name: "subresources", play: func(s *session) {
		s.grant(`{apiGroups: [""], resources: [pods], verbs: [get]}, {apiGroups: ["*"], resources: ["*/scale"], verbs: [get]}`)
		for _, path := range []string{"pods/a", "pods/a/status", "deployments/a", "deployments/a/scale"} {
			s.asRobot("GET", path, "")
		}
	}},
	{name: "apply-needs-create", play: func(s *session) {
		s.grant(`{apiGroups: [""], resources: [configmaps], verbs: [patch]}`)
		apply := request{method: "PATCH", path: "configmaps/a?fieldManager=m", body: `{metadata: {name: a}}`, contentType: applyPatch, account: "robot"}
		s.do(apply)
		s.given("configmaps", `{metadata: {name: a}}`)
		s.do(apply).pick("kind")
	}},
	{name: "aggregated-roles", play: func(s *session) {
		s.given("clusterroles", `{metadata: {name: $ns-part, labels: {part-of: $ns}}, rules: [`+readMaps+`]}`)
		s.given("clusterroles", `{metadata: {name: $ns}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: $ns}}]}}`)
		s.given("clusterrolebindings", `{metadata: {name: $ns}, `+roleRef("ClusterRole", "$ns")+`, subjects: [{kind: Group, name: "system:serviceaccounts:$ns"}]}`)
		s.awaitAccess("configmaps")
		s.asRobot("GET", "/api/v1/namespaces/default/configmaps/a", "")
		s.asRobot("GET", "secrets", "")
	}},
	{name: "bound-role-is-absent", play: func(s *session) {
		s.given("rolebindings", `{metadata: {name: a}, `+roleRef("Role", "absent")+`, `+theRobot+`}`)
		s.grant(readMaps)
		s.asRobot("GET", "secrets", "")
	}},
	{name: "escalation", play: func(s *session) {
		s.given("roles", `{metadata: {name: wide}, rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}`)
		s.grant(readMaps + ", " + editRoles)
		s.asRobot("POST", "roles", `{metadata: {name: held}, rules: [`+readMaps+`]}`).pick("kind")
		s.asRobot("POST", "roles", `{metadata: {name: b}, rules: [{apiGroups: [""], resources: [pods, configmaps], verbs: [watch, get]}, {apiGroups: [apps], resources: ["*"], resourceNames: [x], verbs: ["*"]}]}`)
		s.asRobot("PATCH", "roles/held", `{rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}`)
		s.asRobot("PATCH", "roles/wide", `{metadata: {finalizers: [example.com/keep]}}`).pick("kind")
		s.asRobot("PATCH", "roles/wide", `{metadata: {labels: {a: b}}}`)
		for _, role := range []string{"robot", "wide", "absent"} {
			s.asRobot("POST", "rolebindings", `{metadata: {name: to-`+role+`}, `+roleRef("Role", role)+`}`).pick("kind", "message")
		}
	}},
	{name: "escalate-and-bind", play: func(s *session) {
		s.grant(editRoles + `, {apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [escalate]}, ` +
			`{apiGroups: [rbac.authorization.k8s.io], resources: [roles], resourceNames: [a], verbs: [bind]}`)
		s.asRobot("POST", "roles", `{metadata: {name: a}, rules: [`+readMaps+`]}`).pick("kind")
		s.asRobot("POST", "rolebindings", `{metadata: {name: a}, `+roleRef("Role", "a")+`}`).pick("kind")
		s.asRobot("POST", "rolebindings", `{metadata: {name: b}, `+roleRef("ClusterRole", "system:auth-delegator")+`}`)
	}},
	{name: "access-reviews-follow-roles", play: func(s *session) {
		s.grant(readMaps + `, {apiGroups: [authorization.k8s.io], resources: [localsubjectaccessreviews], verbs: [create]}`)
		const header = `apiVersion: authorization.k8s.io/v1, kind: `
		for _, verb := range []string{"get", "delete"} {
			attributes := `resourceAttributes: {namespace: $ns, resource: configmaps, verb: ` + verb + `}`
			s.asRobot("POST", reviews+"selfsubjectaccessreviews", `{`+header+`SelfSubjectAccessReview, spec: {`+attributes+`}}`).pick("status.allowed")
			s.asRobot("POST", reviews+"namespaces/$ns/localsubjectaccessreviews",
				`{`+header+`LocalSubjectAccessReview, spec: {user: "system:serviceaccount:$ns:robot", `+attributes+`}}`).pick("status.allowed")
		}
		s.asRobot("POST", reviews+"subjectaccessreviews", `{`+header+`SubjectAccessReview, spec: {user: a, nonResourceAttributes: {verb: get, path: /a}}}`)
		s.asRobot("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", `{apiVersion: authentication.k8s.io/v1, kind: SelfSubjectReview}`).pick("status")
	}},
}})

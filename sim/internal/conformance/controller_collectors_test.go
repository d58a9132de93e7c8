package conformance

import (
	"fmt"
	"strings"
	"time"
)

const (
	heldBy       = `finalizers: [squall.test/hold]`
	letGo        = `metadata: {finalizers: null}`
	inForeground = `{propagationPolicy: Foreground}`
	inBackground = `{propagationPolicy: Background}`
	orphaning    = `{propagationPolicy: Orphan}`
)

func referenceTo(owner *reply, blocks bool) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, name: %s, uid: %q, blockOwnerDeletion: %t}`,
		owner.text("apiVersion"), owner.text("kind"), owner.text("metadata.name"), owner.uid(), blocks)
}

func ownedBy(name, metadata string, references ...string) string {
	return fmt.Sprintf(`{metadata: {name: %s, ownerReferences: [%s], %s}}`, name, strings.Join(references, ", "), metadata)
}

// givenChain makes a own b, and b own c. The pause lets the real collector see them.
func (s *session) givenChain(leafMetadata string) {
	a := s.given("configmaps", bare("a"))
	b := s.given("configmaps", ownedBy("b", "", referenceTo(a, true)))
	s.given("configmaps", ownedBy("c", leafMetadata, referenceTo(b, true)))
	time.Sleep(calm)
}

func (s *session) remove(path, options string) {
	s.quietly(request{method: "DELETE", path: path, body: options})
}

var collectorCases = []testCase{
	{name: "pod-of-missing-node", play: func(s *session) {
		s.given("pods", `{metadata: {name: a, `+heldBy+`}, spec: {nodeName: $ns, `+oneContainer+`}}`)
		time.Sleep(35 * time.Second)
		s.snapshot("pods/a").pick("status.phase")
		s.settled("pods/a", has("metadata.deletionGracePeriodSeconds", "0"))
	}},
	{name: "pod-deleted-before-scheduling", play: func(s *session) {
		s.given("pods", `{metadata: {name: a, `+heldBy+`}, spec: {`+oneContainer+`}}`)
		s.remove("pods/a", "")
		s.settled("pods/a", has("status.phase", "Failed"))
	}},
	{name: "gc-background", play: func(s *session) {
		s.givenChain(heldBy)
		s.remove("configmaps/a", inBackground)
		s.settled("configmaps", holding(1))
	}},
	{name: "gc-foreground", play: func(s *session) {
		s.givenChain(heldBy)
		s.remove("configmaps/a", inForeground)
		s.settled("configmaps", has("items.2.metadata.deletionGracePeriodSeconds", "0"))
		s.arrange("configmaps/c", letGo)
		s.settled("configmaps", holding(0))
	}},
	{name: "gc-foreground-not-blocked", play: func(s *session) {
		a := s.given("configmaps", bare("a"))
		s.given("configmaps", ownedBy("b", heldBy, referenceTo(a, false)))
		time.Sleep(calm)
		s.remove("configmaps/a", inForeground)
		s.settled("configmaps", holding(1))
	}},
	{name: "gc-foreground-cycle", play: func(s *session) {
		s.givenChain("")
		s.arrange("configmaps/a", ownedBy("a", "", referenceTo(s.peek("configmaps/c"), true)))
		time.Sleep(calm)
		s.remove("configmaps/a", inForeground)
		s.settled("configmaps", holding(0))
	}},
	{name: "gc-orphan", play: func(s *session) {
		s.givenChain("")
		s.remove("configmaps/a", orphaning)
		s.settled("configmaps", holding(2))
	}},
	{name: "gc-second-owner-keeps", play: func(s *session) {
		a, b := s.given("configmaps", bare("a")), s.given("configmaps", bare("b"))
		s.given("configmaps", ownedBy("c", "", referenceTo(a, true), referenceTo(b, true)))
		s.remove("configmaps/a", inBackground)
		s.settled("configmaps/c", func(r *reply) bool { return r.count("metadata.ownerReferences") == 1 })
		s.remove("configmaps/b", inBackground)
		s.settled("configmaps/c", gone)
	}},
	{name: "gc-owner-replaced-unknown-or-elsewhere", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.given("configmaps", ownedBy("replaced", "", `{apiVersion: v1, kind: ConfigMap, name: a, uid: $ns-1}`))
		s.given("configmaps", ownedBy("unknown", "", `{apiVersion: squall.test/v1, kind: Nothing, name: a, uid: $ns-2}`))
		s.given("configmaps", ownedBy("elsewhere", "", referenceTo(s.waitFor("/api/v1/namespaces/default/serviceaccounts/default", has("kind", "ServiceAccount")), false)))
		s.given("clusterroles", ownedBy("$ns", "", `{apiVersion: v1, kind: ConfigMap, name: b, uid: $ns-3}`))
		s.settled("configmaps", holding(2))
		s.snapshot("clusterroles/$ns").pick("metadata.name")
	}},
	{name: "gc-custom-owner", play: func(s *session) {
		s.given("configmaps", ownedBy("b", "", referenceTo(s.given("widgets", bare("a")), true)))
		s.remove("widgets/a", "")
		s.settled("configmaps", holding(0))
	}},
	{name: "namespace-emptied", play: func(s *session) {
		s.given("secrets", bare("a"))
		s.given("deployments", withSpec("a", appPods))
		s.pendingPods(1)
		s.remove("namespaces/$ns", "")
		s.settled("namespaces/$ns", gone)
		s.snapshot("secrets")
		s.snapshot("pods")
	}},
	{name: "namespace-held-by-finalizer", play: func(s *session) {
		s.given("configmaps", ownedBy("a", heldBy))
		s.remove("namespaces/$ns", "")
		s.settled("namespaces/$ns", has("status.conditions.4.status", "True"))
		s.arrange("configmaps/a", letGo)
		s.settled("namespaces/$ns", gone)
	}},
	{name: "namespace-pods-go-first", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.given("pods", `{metadata: {name: a, `+heldBy+`}, spec: {`+oneContainer+`}}`)
		s.remove("namespaces/$ns", "")
		s.waitFor("pods/a", has("metadata.deletionGracePeriodSeconds", "0"))
		s.settled("namespaces/$ns")
		s.snapshot("configmaps")
	}},
	{name: "default-service-account", play: func(s *session) {
		s.settled("serviceaccounts", holding(1))
		s.remove("serviceaccounts/default", "")
		s.settled("serviceaccounts", holding(1))
	}},
	{name: "node-taints-follow-conditions", play: func(s *session) {
		s.givenNode()
		s.settled("nodes/$ns", has("spec.taints", "")).pick("spec")
		s.arrange("nodes/$ns", `spec: {unschedulable: true}`)
		s.settled("nodes/$ns", has("spec.taints.0.effect", "NoSchedule")).pick("spec")
		s.arrange("nodes/$ns/status", `status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "True"}]}`)
		s.arrange("nodes/$ns", `spec: {unschedulable: false}`)
		s.settled("nodes/$ns", has("spec.taints.0.key", "node.kubernetes.io/disk-pressure")).pick("spec")
	}},
	{name: "no-execute-taint-evicts", play: func(s *session) {
		s.givenNode()
		for _, pod := range [][2]string{{"a", `key: other`}, {"b", `key: k, effect: NoExecute, tolerationSeconds: 10`}, {"c", `key: k`}} {
			s.given("pods", withSpec(pod[0], `nodeName: $ns, tolerations: [{operator: Exists, `+pod[1]+`}], `+oneContainer))
		}
		s.arrange("nodes/$ns", `spec: {taints: [{key: k, effect: NoExecute}]}`)
		for _, evicted := range []string{"0", "1"} {
			s.settled("pods", has("items."+evicted+".metadata.deletionGracePeriodSeconds", "30")).pick("*.metadata.deletionGracePeriodSeconds", "*.status")
		}
	}},
}

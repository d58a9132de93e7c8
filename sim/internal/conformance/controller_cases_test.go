package conformance

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/internal/realserver"
	"github.com/squall/squall/sim/trace"
)

func TestControllers(t *testing.T) { controllerSuite.run(t) }

// The control plane has no scheduler, kubelet or storage driver, so cases write pod
// status themselves. They are one suite so that their waits on the real server overlap.
var controllerSuite = register(suite{
	name: "controllers", cases: slices.Concat(collectorCases, rolloutCases, jobCases, volumeCases),
	squall: func(t *testing.T, play func(*testing.T, *backend)) { simulatedCluster(t, false, play) },
	real: func(t *testing.T) *backend {
		return realCluster(t, realserver.Options{Controllers: []string{
			"garbage-collector-controller", "namespace-controller", "deployment-controller", "replicaset-controller",
			"statefulset-controller", "job-controller", "ttl-after-finished-controller", "disruption-controller",
			"node-lifecycle-controller", "taint-eviction-controller", "pod-garbage-collector-controller",
			"persistentvolume-binder-controller", "persistentvolumeclaim-protection-controller",
			"persistentvolume-protection-controller", "ephemeral-volume-controller",
		}})
	},
})

// simulatedCluster has only the parts that the real control plane of the same suite has.
func simulatedCluster(t *testing.T, whole bool, play func(*testing.T, *backend)) {
	disabled := []string{"scheduler", "kubelet", "volume-provisioner", "root-ca-certificate-publisher"}
	if whole {
		disabled = []string{"scheduler", "kubelet", "node-lifecycle-controller"}
	}
	definitions, err := compiledDefinitions()
	require.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		h := &lazyHost{t: t, now: time.Now()}
		var controllers *cluster.Cluster
		var early []func()
		observe := func(actor string, change *trace.Change) {
			early = append(early, func() { controllers.Observe(actor, change) })
		}
		h.server = apiserver.New(apiserver.Options{
			Now: h.Now, CRDs: definitions, OnUnmodelled: h.Unmodelled, ServiceAccounts: whole,
			OnWrite: func(actor string, change *trace.Change) { observe(actor, change) },
		})
		controllers = cluster.New(h.server, h, cluster.Options{Disabled: disabled})
		observe = controllers.Observe
		for _, replay := range early {
			replay()
		}
		for _, read := range []trace.Ref{{Resource: "endpoints"}, {Group: "discovery.k8s.io", Resource: "endpointslices"}, {Resource: "events"}} {
			if whole {
				controllers.Demand(read)
			}
		}
		play(t, &backend{url: "http://squall.invalid", transport: h})
	})
}

// lazyHost runs the cluster's timers that have come due just before each request.
type lazyHost struct {
	direct
	t      *testing.T
	now    time.Time
	timers []*hostTimer
}

type hostTimer struct {
	due time.Time
	run func()
}

func (h *lazyHost) RoundTrip(request *http.Request) (*http.Response, error) {
	for len(h.timers) > 0 && !h.timers[0].due.After(time.Now()) {
		next := h.timers[0]
		h.timers, h.now = h.timers[1:], next.due
		next.run()
	}
	h.now = time.Now()
	return h.direct.RoundTrip(request)
}

func (h *lazyHost) After(d time.Duration, f func()) func() {
	timer := &hostTimer{h.now.Add(d), f}
	h.timers = append(h.timers, timer)
	slices.SortStableFunc(h.timers, func(a, b *hostTimer) int { return a.due.Compare(b.due) })
	return func() { timer.run = func() {} }
}

func (h *lazyHost) Periodic(d time.Duration, f func()) func() { return h.After(d, f) }

func (h *lazyHost) Now() time.Time            { return h.now }
func (h *lazyHost) Unmodelled(feature string) { h.t.Error("unmodelled:", feature) }
func (h *lazyHost) Looped(text string)        { h.t.Fatal(text) }
func (h *lazyHost) Note(text string)          { h.t.Log(text) }

func (h *lazyHost) Obstacle(levers.Stage, *corev1.Pod, string) bool { return false }

func (h *lazyHost) StartContainer(*corev1.Pod, *corev1.Container, func(int32, string)) cluster.Container {
	return nil
}

// calm is longer than the real Job controller's batching of pod events.
const calm = 2 * time.Second

// settled waits until path satisfies the conditions and has stopped changing. It
// records the outcome without what depends on the order of the controllers' writes.
func (s *session) settled(path string, conditions ...func(*reply) bool) *reply {
	var last *reply
	var state string
	var since time.Time
	s.eventually(path+" to settle", func() bool {
		last = s.peek(path)
		if now := toJSON(outcome(last)); now != state {
			state, since = now, time.Now()
		}
		return time.Since(since) >= calm && !slices.ContainsFunc(conditions, func(holds func(*reply) bool) bool { return !holds(last) })
	})
	return s.shown(path, last)
}

// snapshot records the outcome at path now, for use just after settled.
func (s *session) snapshot(path string) *reply { return s.shown(path, s.peek(path)) }

func (s *session) shown(path string, r *reply) *reply {
	s.note(path, outcome(r))
	return s.replies[len(s.replies)-1]
}

func outcome(r *reply) any {
	if gone(r) {
		return "gone"
	}
	items, isList := r.value("items").([]any)
	if !isList {
		return lasting(r.body)
	}
	objects := make([]any, len(items))
	for i, item := range items {
		objects[i] = lasting(item)
	}
	key := func(o any) string {
		return fmt.Sprint(lookup(o, "metadata.name"), lookup(o, "metadata.generateName"), lookup(o, "status.phase"), lookup(o, "metadata.deletionTimestamp") != nil)
	}
	slices.SortStableFunc(objects, func(a, b any) int { return cmp.Compare(key(a), key(b)) })
	return objects
}

// lasting is a copy of an object without its version, its field managers or a random name.
func lasting(object any) any {
	object = decode([]byte(toJSON(object)))
	metadata, _ := lookup(object, "metadata").(map[string]any)
	name, _ := metadata["name"].(string)
	if metadata["generateName"] != nil && randomSuffix.MatchString(name[max(len(name)-5, 0):]) {
		delete(metadata, "name")
	}
	for _, key := range []string{"uid", "resourceVersion", "managedFields"} {
		delete(metadata, key)
	}
	if claim, ok := lookup(object, "spec.claimRef").(map[string]any); ok {
		delete(claim, "resourceVersion")
	}
	return object
}

func holding(n int) func(*reply) bool { return func(r *reply) bool { return r.count("items") == n } }

// waitFor is await for a state that is only a step on the way.
func (s *session) waitFor(path string, done func(*reply) bool) *reply {
	r := s.await(path, done)
	s.replies = s.replies[:len(s.replies)-1]
	return r
}

// quietly sends a request that must succeed and whose path may differ between servers.
func (s *session) quietly(r request) {
	s.succeed(r)
	s.replies = s.replies[:len(s.replies)-1]
}

// Pod statuses that a kubelet would write.
const (
	podIsReady   = `status: {phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]}`
	podIsUnready = `status: {phase: Running, conditions: [{type: Ready, status: "False"}]}`
	podSucceeded = `status: {phase: Succeeded, conditions: null}`
	podFailed    = `status: {phase: Failed, conditions: null}`
)

func (s *session) setPod(name, status string) {
	s.quietly(request{method: "PATCH", path: "pods/" + name + "/status", body: status, contentType: mergePatch})
}

// pendingPods waits for exactly n pods that have not been started or deleted, and names them.
func (s *session) pendingPods(n int) (names []string) {
	s.waitFor("pods?fieldSelector=status.phase=Pending", func(r *reply) bool {
		names = nil
		for i := range r.count("items") {
			if r.value(fmt.Sprintf("items.%d.metadata.deletionTimestamp", i)) == nil {
				names = append(names, r.text(fmt.Sprintf("items.%d.metadata.name", i)))
			}
		}
		return len(names) == n
	})
	return names
}

// setPending gives a status to the n pods that are waiting for one.
func (s *session) setPending(n int, status string) {
	for _, name := range s.pendingPods(n) {
		s.setPod(name, status)
	}
}

// givenNode creates a ready node named after the namespace.
func (s *session) givenNode() {
	s.given("nodes", named("$ns", `status: {conditions: [{type: Ready, status: "True"}]}`))
	s.cleanups = append(s.cleanups, func() { s.send(request{method: "DELETE", path: "nodes/$ns"}) })
}

package cluster

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/trace"
)

var epoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// world is a Host with a manual clock, around the simulated API server.
type world struct {
	*Cluster
	t      testing.TB
	server *apiserver.Server
	now    time.Time
	events events
	queued int

	writes                   []write
	unmodelled, notes, loops []string
	obstacles                map[levers.Stage]bool
	// programs are the containers started from the image "program".
	programs []*program
	// refuse may fail the cluster's writes.
	refuse func() error
}

type write struct {
	actor string
	at    time.Duration
	*trace.Change
}

type event struct {
	at    time.Time
	order int
	run   func() // nil once cancelled
}

type events []*event

func (e events) Len() int { return len(e) }
func (e events) Less(i, j int) bool {
	return cmp.Or(e[i].at.Compare(e[j].at), e[i].order-e[j].order) < 0
}
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)   { *e = append(*e, x.(*event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}

type program struct {
	pod     *corev1.Pod
	exit    func(int32, string)
	endHook func()
	signals []string
}

func (p *program) PreStop(done func()) { p.signals, p.endHook = append(p.signals, "preStop"), done }
func (p *program) Terminate()          { p.signals = append(p.signals, "TERM") }
func (p *program) Kill()               { p.signals = append(p.signals, "KILL") }

// flakyAPI puts world.refuse in front of every write.
type flakyAPI struct {
	API
	w *world
}

func (f flakyAPI) Create(actor string, ref trace.Ref, object trace.Object) (trace.Object, error) {
	if err := f.w.refuse(); err != nil {
		return nil, err
	}
	return f.API.Create(actor, ref, object)
}

func (f flakyAPI) Update(actor string, ref trace.Ref, subresource string, object trace.Object) (trace.Object, error) {
	if err := f.w.refuse(); err != nil {
		return nil, err
	}
	return f.API.Update(actor, ref, subresource, object)
}

func (f flakyAPI) Delete(actor string, ref trace.Ref, options metav1.DeleteOptions) error {
	if err := f.w.refuse(); err != nil {
		return err
	}
	return f.API.Delete(actor, ref, options)
}

func newWorld(t testing.TB, o Options) *world {
	w := unstartedWorld(t, o, 1)
	require.NoError(t, w.Start())
	w.settle()
	return w
}

func unstartedWorld(t testing.TB, o Options, seed uint64) *world {
	w := &world{t: t, now: epoch, obstacles: map[levers.Stage]bool{}, refuse: func() error { return nil }}
	api := &flakyAPI{w: w}
	o.Seed = seed
	w.Cluster = New(api, w, o)
	w.server = apiserver.New(apiserver.Options{
		Now: w.Now, Seed: seed, OnUnmodelled: w.Unmodelled, OnNote: func(string) {},
		OnWrite: func(actor string, change *trace.Change) {
			w.writes = append(w.writes, write{actor, w.now.Sub(epoch), change})
			w.Observe(actor, change)
		},
	})
	api.API = w.server
	t.Cleanup(func() {
		assert.Empty(t, w.unmodelled, "unmodelled features")
		assert.Empty(t, w.notes, "notes")
		assert.Empty(t, w.loops, "loops")
	})
	return w
}

func (w *world) Now() time.Time            { return w.now }
func (w *world) Unmodelled(feature string) { w.unmodelled = append(w.unmodelled, feature) }
func (w *world) Looped(text string)        { w.loops = append(w.loops, text) }
func (w *world) Note(text string)          { w.notes = append(w.notes, text) }

func (w *world) Obstacle(stage levers.Stage, _ *corev1.Pod, _ string) bool { return w.obstacles[stage] }

func (w *world) After(d time.Duration, f func()) func() {
	w.queued++
	e := &event{w.now.Add(d), w.queued, f}
	heap.Push(&w.events, e)
	return func() { e.run = nil }
}

func (w *world) Periodic(d time.Duration, f func()) func() { return w.After(d, f) }

func (w *world) StartContainer(pod *corev1.Pod, container *corev1.Container, exited func(int32, string)) Container {
	if container.Image != "program" {
		return nil
	}
	p := &program{pod: pod, exit: exited}
	w.programs = append(w.programs, p)
	return p
}

// runUntil runs the timers that are due by then, and reports whether none is left.
func (w *world) runUntil(end time.Time) (idle bool) {
	for len(w.events) > 0 {
		if w.events[0].run != nil && w.events[0].at.After(end) {
			return false
		}
		if e := heap.Pop(&w.events).(*event); e.run != nil {
			w.now = e.at
			e.run()
		}
	}
	return true
}

func (w *world) advance(d time.Duration) {
	end := w.now.Add(d)
	w.runUntil(end)
	w.now = end
}

// settle runs until no timer is pending, and returns how long that took.
func (w *world) settle() time.Duration {
	w.t.Helper()
	start := w.now
	require.True(w.t, w.runUntil(start.Add(24*time.Hour)), "the cluster never goes idle")
	return w.now.Sub(start)
}

// reported consumes the unmodelled features, which would otherwise fail the test.
func (w *world) reported() []string {
	features := slices.Compact(w.unmodelled)
	w.unmodelled = nil
	return features
}

func decode[T any](t testing.TB, text string) *T {
	t.Helper()
	object := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), object))
	return object
}

func (w *world) add(k kind, object trace.Object) trace.Object {
	w.t.Helper()
	if object.GetNamespace() == "" && !slices.Contains([]kind{nodeKind, namespaceKind, volumeKind, classKind}, k) {
		object.SetNamespace("default")
	}
	stored, err := w.server.Create(trace.User, k.of(object), object)
	require.NoError(w.t, err)
	return stored
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

// template is a pod labelled app=web. spec is YAML, and needs no containers.
func (w *world) template(spec string) corev1.PodTemplateSpec {
	t := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}, Spec: *decode[corev1.PodSpec](w.t, spec)}
	if len(t.Spec.Containers) == 0 {
		t.Spec.Containers = []corev1.Container{{Name: "main", Image: "web:1"}}
	}
	return t
}

func webSelector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
}

func (w *world) addPod(name, spec string, annotations ...string) {
	w.t.Helper()
	t := w.template(spec)
	pod := &corev1.Pod{ObjectMeta: t.ObjectMeta, Spec: t.Spec}
	pod.Name = name
	for pair := range slices.Chunk(annotations, 2) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, pair[0], pair[1])
	}
	w.add(podKind, pod)
}

func (k kind) named(name string) trace.Ref { return k.ref("default", name) }

func (w *world) pod(name string) *corev1.Pod { return get[*corev1.Pod](w.server, podKind.named(name)) }

func (w *world) pods() []*corev1.Pod { return list[*corev1.Pod](w.server, podKind, "") }

func (w *world) node(name string) *corev1.Node {
	return get[*corev1.Node](w.server, nodeKind.ref("", name))
}

func (w *world) names(k kind) []string {
	var names []string
	for _, object := range w.server.List(k.ref("", "")) {
		names = append(names, object.GetName())
	}
	return names
}

func change[T trace.Object](w *world, ref trace.Ref, subresource string, f func(T)) {
	w.t.Helper()
	object := w.server.Get(ref).DeepCopyObject().(T)
	f(object)
	_, err := w.server.Update(trace.User, ref, subresource, object)
	require.NoError(w.t, err)
}

func (w *world) delete(ref trace.Ref) {
	w.t.Helper()
	w.deleteWith(ref, metav1.DeletePropagationBackground)
}

func (w *world) deleteWith(ref trace.Ref, policy metav1.DeletionPropagation) {
	w.t.Helper()
	require.NoError(w.t, w.server.Delete(trace.User, ref, metav1.DeleteOptions{PropagationPolicy: &policy}))
}

func (w *world) dropFinalizers(ref trace.Ref) {
	change(w, ref, "", func(o trace.Object) { o.SetFinalizers(nil) })
}

// history describes each stored state of one kind, leaving out repeats and empty descriptions.
func history[T trace.Object](w *world, describe func(T) string) []string {
	var lines []string
	for _, write := range w.writes {
		if object, ok := write.Object.(T); ok {
			lines = append(lines, describe(object))
		}
	}
	return slices.Compact(without(lines, ""))
}

// lifeEvents lists the creations and removals of a kind, as +name and -name.
func (w *world) lifeEvents(k kind) []string {
	var lines []string
	for _, write := range w.writes {
		if sign := map[watch.EventType]string{watch.Added: "+", watch.Deleted: "-"}[write.Type]; sign != "" && kindOf(write.Ref) == k {
			lines = append(lines, sign+write.Name)
		}
	}
	return lines
}

// summary is a pod's phase and the state of each container.
func summary(pod *corev1.Pod) string {
	words := without([]string{string(pod.Status.Phase), pod.Status.Reason}, "")
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch s := c.State; {
		case s.Waiting != nil:
			words = append(words, s.Waiting.Reason)
		case s.Running != nil:
			words = append(words, "running")
		default:
			words = append(words, fmt.Sprintf("%s:%d", s.Terminated.Reason, s.Terminated.ExitCode))
		}
	}
	return strings.Join(words, " ")
}

func (w *world) lastPodState() string {
	states := history(w, summary)
	return states[len(states)-1]
}

// smallNodes have two CPUs each, and a zone of their own name.
func smallNodes(names ...string) Options {
	var o Options
	for _, name := range names {
		o.Nodes = append(o.Nodes, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"zone": name}},
			Status:     corev1.NodeStatus{Capacity: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("2")}},
		})
	}
	return o
}

const twoCPUs = `containers: [{name: main, image: web, resources: {requests: {cpu: "2"}}}]`

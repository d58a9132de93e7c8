package sim

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/trace"
)

func init() {
	levers.Of = func(handle levers.Handle) levers.World {
		w := handle.(*World)
		return panel{w, w.server, w.cluster}
	}
}

// hooks are the callbacks that faults have registered.
type hooks struct {
	observers        []func(*trace.Event)
	interceptors     []func(*trace.Call) *levers.Interference
	discoveryOutages []func(process string) bool
	webhookOutages   []func(name string) error
	podMutators      []func(namespace string, pod *corev1.Pod)
	deliveryDelays   []func(*trace.Call, trace.Version) time.Duration
	obstacles        []func(levers.Stage, *corev1.Pod, string) bool
	// discoveryMayFail is read on the processes' own goroutines.
	discoveryMayFail atomic.Bool
}

// panel is the [levers.World] of a world. The server and the cluster supply most
// of the methods on objects and machines.
type panel struct {
	w *World
	apiServer
	*cluster.Cluster
}

func (p panel) Elapsed() time.Duration                          { return p.w.elapsed() }
func (p panel) Rand() *rand.Rand                                { return p.w.random.Of("faults") }
func (p panel) After(d time.Duration, f func()) (cancel func()) { return p.w.after(d, f) }
func (p panel) Record(event *trace.Event)                       { p.w.record(event) }
func (p panel) SettleWithin(limit time.Duration) error          { return p.w.settleWithin(limit) }
func (p panel) CutShort() bool                                  { return p.w.cutShort }
func (p panel) Crash(name string, down time.Duration) bool      { return p.w.crashOperator(name, down) }
func (p panel) End()                                            { p.w.cutShort = true }
func (p panel) Post(f func())                                   { p.w.inbox.post(noProcess, f) }
func (p panel) Revive()                                         { p.w.reviveOperators() }
func (p panel) Reschedule()                                     { p.Retry() }
func (p panel) SampleDeeply()                                   { p.w.deepSamples = true }

func (p panel) Compact() {
	p.AdvanceRevision()
	p.apiServer.Compact()
}

func (p panel) Observe(f func(*trace.Event)) {
	p.w.hooks.observers = append(p.w.hooks.observers, f)
}

func (p panel) Intercept(f func(*trace.Call) *levers.Interference) {
	p.w.hooks.interceptors = append(p.w.hooks.interceptors, f)
}

func (p panel) RunUntil(limit time.Duration, done func() bool) {
	p.w.runUntil(p.w.elapsed()+limit, done)
}

func (p panel) InterceptDiscovery(f func(process string) bool) {
	p.w.hooks.discoveryOutages = append(p.w.hooks.discoveryOutages, f)
	p.w.hooks.discoveryMayFail.Store(true)
}

func (p panel) InterceptWebhooks(f func(name string) error) {
	p.w.hooks.webhookOutages = append(p.w.hooks.webhookOutages, f)
}

func (p panel) MutatePods(f func(string, *corev1.Pod)) {
	if p.w.real != nil {
		p.w.unmodelled("injecting a sidecar on a real API server")
	}
	p.w.hooks.podMutators = append(p.w.hooks.podMutators, f)
}

func (w *World) mutatePod(namespace string, pod *corev1.Pod) {
	for _, mutate := range w.hooks.podMutators {
		mutate(namespace, pod)
	}
}

func (p panel) DelayDeliveries(f func(*trace.Call, trace.Version) time.Duration) {
	p.w.hooks.deliveryDelays = append(p.w.hooks.deliveryDelays, f)
}

func (p panel) Obstruct(f func(levers.Stage, *corev1.Pod, string) bool) {
	p.w.hooks.obstacles = append(p.w.hooks.obstacles, f)
}

func (p panel) FlushDeliveries() {
	for _, s := range p.Watches() {
		s.(*stream).flush()
	}
}

func (p panel) Watches() []levers.Watch {
	watches := make([]levers.Watch, len(p.w.wire.streams))
	for i, s := range p.w.wire.streams {
		watches[i] = s
	}
	return watches
}

func (p panel) Running(role trace.Role) []string {
	var names []string
	for _, process := range p.w.roster.live {
		if process.role == role {
			names = append(names, process.name)
		}
	}
	return names
}

func (p panel) Pause(name string, paused bool) bool {
	process := p.w.roster.find(name)
	if process != nil {
		process.setPaused(paused)
	}
	return process != nil
}

func (p panel) Stop(name string) bool {
	process := p.w.roster.find(name)
	if process != nil {
		process.stop()
	}
	return process != nil
}

func (p panel) Skew(name string, offset time.Duration) bool {
	id := p.w.roster.identities[name]
	if id != nil {
		id.skew.Store(int64(offset))
	}
	return id != nil
}

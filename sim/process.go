package sim

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/deploy"
	"github.com/squall/squall/sim/internal/network"
	"github.com/squall/squall/sim/internal/probe"
	"github.com/squall/squall/sim/trace"
)

// Program is the main function of a process. It should build all its state
// afresh, as it is called again at every restart, and return when ctx ends. An
// error is exit code 1, unless it has a method ExitCode() int.
type Program func(ctx context.Context, p *Process) error

// Client makes a program of plain client-go code.
func Client(run func(ctx context.Context, config *rest.Config) error) Program {
	return func(ctx context.Context, p *Process) error { return run(ctx, p.Config()) }
}

// Process is one life of an operator replica, a client or a container: from a
// start to an exit or a crash. Its methods are safe on any goroutine.
type Process struct {
	world *World
	*identity
	life, serial int
	mark         string
	pod          *corev1.Pod
	container    *corev1.Container
	sockets      *network.Host

	ctx    context.Context
	cancel context.CancelFunc
	// severed is closed when the process is cut off, and returned when its program returns.
	severed, returned chan struct{}
	// brokeOff is set by a panic or an exit, either of which may leave a lock held.
	brokeOff      atomic.Bool
	handlesStop   atomic.Bool
	callsWhenDead atomic.Int32
	// callers has the [callsite.Site] that last sent each request to a stub.
	callers sync.Map

	// These are the driver's.
	dead, stopping, paused bool
	held                   []func()
	// mainKey tells which main function runs, if one does, and requested that it has sent a request, or been refused discovery.
	mainKey   string
	requested bool
	// lockWaiters are the goroutines that waited for a lock when the process died.
	lockWaiters []uint64
	onEnd       func(code int32, message string)

	// These are set by the program.
	mu       sync.Mutex
	roots    []probe.Root
	gauges   map[string]func() int
	registry *prometheus.Registry
	webhooks map[string]http.Handler
	preStop  func(context.Context)
	signals  map[chan<- os.Signal]func() bool
	setting  *setting
	// outcome is what the program returned, or exited for.
	outcome    error
	lastLine   ambient.Line
	lastLineAt time.Time
}

// identity is what a process keeps from one life to the next.
type identity struct {
	name, group string
	role        trace.Role
	replicas    int
	// mustElect is true if the test, and not the Deployment, asked for replicas.
	mustElect  bool
	deployment *deploy.Deployment
	// account is the service account whose roles bind the process, if any.
	account string
	program Program
	lives   int
	skew    atomic.Int64
}

// Current returns the process that the calling goroutine belongs to, or nil. It
// serves code that is not handed one, such as a [Manager]'s set-up function.
func Current() *Process {
	t, _ := ambient.Current().(tenant)
	return t.Process
}

// Name is the process's name in the trace.
func (p *Process) Name() string { return p.name }

// Config returns a new config for the world's API server.
func (p *Process) Config() *rest.Config {
	return &rest.Config{
		Host: apiHost, Transport: transport{p}, UserAgent: p.group, Proxy: p.refuseOwnConnection,
		WrapTransport: tenant{p}.WrapTransport,
	}
}

// refuseOwnConnection is asked only by the clients that pass over Transport and would dial for real.
func (p *Process) refuseOwnConnection(request *http.Request) (*url.URL, error) {
	feature := "this kind of streaming connection (" + path.Base(request.URL.Path) + ")"
	p.lacks(feature)
	return nil, errors.New("squall does not model " + feature)
}

// Logger writes level 0 and errors to the trace. So does the logger in the
// program's context, and so do klog and controller-runtime's global one.
func (p *Process) Logger() logr.Logger { return ambient.Logger(tenant{p}) }

// Clock is the world's clock plus the process's skew. time.Now has no skew.
func (p *Process) Clock() clock.Clock { return skewedClock{clock.New(), &p.skew} }

// Pod returns the pod and the container that the process is the program of, as
// they were when it started. Both are nil for an operator or a client.
func (p *Process) Pod() (*corev1.Pod, *corev1.Container) {
	return p.pod.DeepCopy(), p.container.DeepCopy()
}

// OnPreStop sets what the container's preStop hook does, if its spec has one. The
// program's context is cancelled when the hook returns.
func (p *Process) OnPreStop(hook func(ctx context.Context)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.preStop = hook
}

// Fact records a structured statement for invariants to judge.
func (p *Process) Fact(name string, keysAndValues ...string) {
	event := p.event(trace.Fact, name)
	event.Fields = make(map[string]string, len(keysAndValues)/2)
	for i := 0; i+1 < len(keysAndValues); i += 2 {
		event.Fields[keysAndValues[i]] = keysAndValues[i+1]
	}
	p.post(func() { p.world.record(event) })
}

func (p *Process) event(typ trace.Type, name string) *trace.Event {
	event := &trace.Event{Type: typ, Name: name, Process: p.name, Life: p.life}
	if p.pod != nil && (typ == trace.Process || typ == trace.Fact) {
		event.Ref = podRef(p.pod)
	}
	return event
}

// post has the driver run do, unless the process has died by then.
func (p *Process) post(do func()) {
	p.world.inbox.post(p.serial, func() {
		if !p.dead {
			do()
		}
	})
}

// whenRunning runs do now or, if the process is paused, when it resumes.
func (p *Process) whenRunning(do func()) {
	if p.paused {
		p.held = append(p.held, do)
	} else {
		do()
	}
}

func podRef(pod *corev1.Pod) trace.Ref {
	return trace.Ref{Resource: "pods", Namespace: pod.Namespace, Name: pod.Name}
}

type skewedClock struct {
	clock.Clock
	skew *atomic.Int64
}

func (c skewedClock) Now() time.Time                  { return time.Now().Add(time.Duration(c.skew.Load())) }
func (c skewedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c skewedClock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

func (c skewedClock) WithDeadline(parent context.Context, t time.Time) (context.Context, context.CancelFunc) {
	return context.WithTimeout(parent, c.Until(t))
}

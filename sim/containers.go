package sim

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/internal/samples/broken"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/trace"
)

// host is the world as the cluster's components see it.
type host struct{ *World }

func (h host) Now() time.Time            { return time.Now() }
func (h host) Unmodelled(feature string) { h.unmodelled(feature) }
func (h host) Note(text string)          { h.note(text) }

func (h host) Looped(text string) {
	h.record(&trace.Event{Type: trace.Unmodelled, Name: trace.UnmodelledLoop, Message: text})
	h.cutShort = true
}

func (h host) After(d time.Duration, f func()) (cancel func()) {
	return h.chores.Add(h.elapsed()+d, f)
}

// Periodic lets each piece of periodic work come due once while the world settles.
// Its next turn waits for the end of that, or a busy schedule would never allow one.
func (h host) Periodic(d time.Duration, f func()) (cancel func()) {
	asked, cancelled := h.elapsed(), false
	var run func()
	run = func() {
		switch s := h.settling; {
		case cancelled:
		case s != nil && asked > s.since:
			s.held = append(s.held, run)
		default:
			h.After(0, f)
		}
	}
	h.after(d, run)
	return func() { cancelled = true }
}

func (h host) Obstacle(stage levers.Stage, pod *corev1.Pod, container string) bool {
	if isBroken(stage, pod, container) {
		return true
	}
	for _, obstructs := range h.hooks.obstacles {
		if obstructs(stage, pod, container) {
			return true
		}
	}
	return false
}

// isBroken reports whether a container's image is one that never gets past this stage.
func isBroken(stage levers.Stage, pod *corev1.Pod, container string) bool {
	registry := broken.Crashing
	if stage == levers.ImagePull {
		registry = broken.Unpullable
	}
	named := func(c corev1.Container) bool { return c.Name == container && strings.HasPrefix(c.Image, registry) }
	return slices.ContainsFunc(pod.Spec.Containers, named) || slices.ContainsFunc(pod.Spec.InitContainers, named)
}

// StartContainer names the process after its pod, as a story would.
func (h host) StartContainer(pod *corev1.Pod, spec *corev1.Container, exited func(code int32, message string)) cluster.Container {
	program := h.programFor(pod, spec)
	if program == nil {
		return nil
	}
	name := strings.Replace(podRef(pod).String(), "pods/", "pod/", 1)
	if spec.Name != pod.Spec.Containers[0].Name {
		name += "/" + spec.Name
	}
	p := h.newProcess(h.roster.identity(name, trace.RoleContainer, program))
	p.pod, p.container = pod.DeepCopy(), spec.DeepCopy()
	c := &container{Process: p}
	p.onEnd = func(code int32, message string) {
		c.tell(func() { exited(code, message) })
	}
	h.launch(p)
	return c
}

func (w *World) programFor(pod *corev1.Pod, spec *corev1.Container) Program {
	if key, found := glob.Best(w.options.Images, spec.Image); found {
		return w.options.Images[key]
	}
	if w.options.Containers != nil {
		return w.options.Containers(pod, spec)
	}
	return nil
}

// container is a process as its kubelet sees it.
type container struct {
	*Process
	killed bool
}

// tell calls the kubelet back as a chore, so never from inside one of its own steps.
func (c *container) tell(f func()) {
	host{c.world}.After(0, func() {
		if !c.killed {
			f()
		}
	})
}

func (c *container) PreStop(done func()) {
	c.stopping = true
	c.mu.Lock()
	hook := c.preStop
	c.mu.Unlock()
	if hook == nil || c.dead {
		c.tell(done)
		return
	}
	c.spawn(func() {
		ctx, cancel := context.WithCancel(c.ctx)
		defer cancel()
		hook(ctx)
		c.post(func() { c.tell(done) })
	})
}

func (c *container) Terminate() {
	c.stop()
}

func (c *container) Kill() {
	c.killed = true
	c.crash()
}

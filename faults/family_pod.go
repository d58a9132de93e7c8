package faults

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var pods = trace.Ref{Resource: "pods"}

// obstruct stops the selected pods at one stage of their start. A pod that is
// hit stays so until the window closes.
func (in *injection) obstruct(at levers.Stage, outcome string) {
	stopped := map[types.UID]bool{}
	in.world.Obstruct(func(stage levers.Stage, pod *corev1.Pod, container string) bool {
		ref := refOf(pods, pod)
		if !in.open || stage != at || at == levers.InitContainer && container != lastInit(pod) || !in.Match.Object(ref, pod.Labels) {
			return false
		}
		if _, decided := stopped[pod.UID]; !decided {
			if stopped[pod.UID] = in.take(); stopped[pod.UID] {
				in.fired(trace.Event{Ref: ref}, "%s %s", ref, outcome)
			}
		}
		return stopped[pod.UID]
	})
}

// strikePods hits the oldest selected pod that is eligible, Skip aside. A fault
// that does not repeat hits Times pods at once.
func (in *injection) strikePods(every time.Duration, eligible func(*corev1.Pod) bool, hit func(trace.Ref) bool) {
	in.strike(every, writesPodOrNode, func() bool {
		goal := in.hits + 1
		if every == 0 {
			goal = max(in.Times, 1)
		}
		before := in.hits
		for _, pod := range in.selectedPods(eligible) {
			if in.hits < goal && hit(refOf(pods, pod)) {
				in.hits++
			}
		}
		return in.hits > before
	})
}

// selectedPods returns the oldest first, with the first Skip moved to the back.
// A random choice would differ between a run and its reference.
func (in *injection) selectedPods(eligible func(*corev1.Pod) bool) []*corev1.Pod {
	selected := in.livePods(func(pod *corev1.Pod) bool {
		return !terminating(pod) && eligible(pod) && in.Match.Object(refOf(pods, pod), pod.Labels)
	})
	slices.SortStableFunc(selected, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	return rotated(selected, in.Skip)
}

func (in *injection) livePods(keep func(*corev1.Pod) bool) []*corev1.Pod {
	var kept []*corev1.Pod
	for _, o := range in.world.List(pods) {
		if pod, ok := o.(*corev1.Pod); ok && keep(pod) {
			kept = append(kept, pod)
		}
	}
	return kept
}

func rotated[T any](items []T, by int) []T {
	if len(items) == 0 {
		return nil
	}
	by %= len(items)
	return slices.Concat(items[by:], items[:by])
}

func writesPodOrNode(e *trace.Event) bool {
	return e.Type == trace.Write && (e.Change.Resource == pods.Resource || e.Change.Resource == nodes.Resource)
}

func running(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning }

func unfinished(pod *corev1.Pod) bool {
	return pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
}

func anyPod(*corev1.Pod) bool { return true }

// killContainers ends the first container of the selected pods.
func (in *injection) killContainers(code int, reason, outcome string) {
	firstRuns := func(pod *corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
			return s.Name == pod.Spec.Containers[0].Name && s.State.Running != nil
		})
	}
	in.strikePods(in.Every, firstRuns, func(ref trace.Ref) bool {
		if !in.world.KillContainer(ref, "", int32(code), reason) {
			return false
		}
		in.fired(trace.Event{Ref: ref}, "%s %s", ref, outcome)
		return true
	})
}

// obstacle aims a fault at the start of some or all pods of one role. Half of
// them last long enough to outlive an operator's own deadlines.
func (d *draw) obstacle(kind string, eligible func(*corev1.Pod) bool) (Fault, bool) {
	role, ok := d.role(func(p *podLife) bool { return p.created != nil && eligible(p.pod) })
	if !ok {
		return Fault{}, false
	}
	f := d.before(role[0].created).fault(kind, role[0].match)
	f.For = d.seconds(5, 20, 60, 120, 600, 720, 900, 900)
	switch d.rand.IntN(4) {
	case 0:
		f.Times, f.Skip = oneOf(d, 1, 1, 2, 3), d.rand.IntN(len(role))
	case 1:
		f.Skip = len(role) - 1
		if f.Skip > 1 && d.chance(40) {
			f.Skip = 1 + d.rand.IntN(f.Skip)
		}
	}
	return f, true
}

// runningPod aims a fault at a pod while it runs.
func (d *draw) runningPod(kind string) (Fault, bool) {
	role, ok := d.role(func(p *podLife) bool { return p.to > p.from })
	if !ok {
		return Fault{}, false
	}
	p := early(d, role)
	f := d.during(p.from, p.to).fault(kind, p.match)
	f.Skip = d.rand.IntN(min(len(role), 3))
	return f, true
}

// repeatedly is runningPod, for a fault that may strike several times.
func (d *draw) repeatedly(kind string) (Fault, bool) {
	f, ok := d.runningPod(kind)
	switch d.rand.IntN(4) {
	case 0:
		f.Every, f.For = d.seconds(3, 10, 20), d.seconds(30, 60, 180)
	case 1:
		f.Times = oneOf(d, 2, 3)
	}
	return f, ok
}

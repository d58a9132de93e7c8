package faults

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/aim"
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
		if !in.open || stage != at || at == levers.InitContainer && container != cmp.Or(in.Container, lastInit(pod)) || !in.Match.Object(ref, pod.Labels) {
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
		return !aim.Terminating(pod) && eligible(pod) && in.Match.Object(refOf(pods, pod), pod.Labels)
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

// obstructing keeps all of a role's pods from starting for longer than any sane deadline, or one of them for a while.
func obstructing(s aim.Site) (first, later []Fault) {
	if s.Type != aim.PodStart {
		return nil, nil
	}
	return list(Fault{Match: s.Match, For: 15 * time.Minute}), list(Fault{Match: s.Match, Times: 1, Skip: min(s.Pods-1, 1), For: time.Minute})
}

// strikingPods hits one running pod of a role, and then pod after pod.
func strikingPods(s aim.Site) (first, later []Fault) {
	if s.Type != aim.PodRun {
		return nil, nil
	}
	return list(from(s.Moment, Fault{Match: s.Match})), list(from(s.Moment, Fault{Match: s.Match, Every: 10 * time.Second, For: time.Minute}))
}

package faults

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/trace"
)

// No search aims it: how long a job runs is for a scenario's author to say.
var containerExit = kind{
	name: ContainerExit, family: familyPod, sticks: true,
	summary: "Containers that would run for ever end after a time, as a job's do.",
	takes:   selectsObjects + counted + "runs code",
	check: func(f Fault) *FieldError {
		if f.Code < 0 || f.Code > 255 {
			return problem("code", "%d is not an exit code from 0 to 255", f.Code)
		}
		return onlyResources(pods.Resource)(f)
	},
	arm: armContainerExit,
}

// containerRun is one start of a pod's first container.
type containerRun struct {
	pod      types.UID
	restarts int32
}

func armContainerExit(in *injection) {
	seen := map[containerRun]bool{}
	consider := func(object trace.Object) {
		run, running := currentRun(object)
		ref := refOf(pods, object)
		if !running || !in.open || seen[run] || !in.Match.Object(ref, object.GetLabels()) {
			return
		}
		if seen[run] = true; in.take() {
			in.exitAfter(in.Runs, ref, run)
		}
	}
	in.onOpen = append(in.onOpen, func() {
		for _, pod := range in.world.List(pods) {
			consider(pod)
		}
	})
	in.world.Observe(func(e *trace.Event) {
		if e.Type == trace.Write && e.Change.Resource == pods.Resource {
			consider(e.Change.Object)
		}
	})
}

func (in *injection) exitAfter(d time.Duration, pod trace.Ref, run containerRun) {
	reason := "Error"
	if in.Code == 0 {
		reason = "Completed"
	}
	in.world.After(d, func() {
		current, running := currentRun(in.world.Get(pod))
		if running && current == run && !in.healed && in.world.KillContainer(pod, "", int32(in.Code), reason) {
			in.fired(trace.Event{Ref: pod}, "%s exits with code %d after running for %s", pod, in.Code, short(d))
		}
	})
}

func currentRun(object trace.Object) (run containerRun, running bool) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return run, false
	}
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == pod.Spec.Containers[0].Name {
			return containerRun{pod.UID, status.RestartCount}, status.State.Running != nil
		}
	}
	return run, false
}

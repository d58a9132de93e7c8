package cluster

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const terminatedReason = "Terminated"

func (k *kubelet) runsOn(node string) []*podRun {
	runs := filter(slices.Collect(maps.Keys(k.live)), func(r *podRun) bool { return r.pod.Spec.NodeName == node })
	slices.SortFunc(runs, func(a, b *podRun) int { return cmp.Compare(a.number, b.number) })
	return runs
}

// powerOff ends the node's containers. Nobody learns of it until the node is back.
func (k *kubelet) powerOff(node string) {
	for _, r := range k.runsOn(node) {
		k.killAll(r, 255, "Unknown")
		k.queue.cancel(r)
		r.rebooted = true
		if r.gone {
			delete(k.live, r)
		}
	}
}

// replaceSandbox starts a pod over after a power cut, with a new address and from its first init container.
func (r *podRun) replaceSandbox() {
	rebooted := r.rebooted
	if r.rebooted = false; !rebooted || r.pod.Spec.RestartPolicy == corev1.RestartPolicyNever || r.workDone() {
		return
	}
	r.ip = ""
	for _, c := range r.containers {
		if c.role == initRole {
			c.wait("PodInitializing", "")
			c.status.Ready = false
		}
		if c.role == initRole || c.step != done {
			c.step, c.due = notBegun, time.Time{}
		}
	}
}

// shutDown stops the node's pods. They stay behind, with the reason Terminated.
func (k *kubelet) shutDown(node string, grace time.Duration) {
	for _, r := range k.runsOn(node) {
		if r.startTime.IsZero() || r.stopped() {
			continue
		}
		r.reason, r.message = terminatedReason, "Pod was terminated in response to imminent node shutdown."
		k.beginStop(r, int64(grace/time.Second))
		k.queue.add(r)
	}
}

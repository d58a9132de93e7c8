package cluster

import (
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// kubelet runs the pods of every node. What happens inside a pod is a function
// of time, so a sync advances the pod to now, reports it, and asks to be woken
// at the next moment when something is due.
type kubelet struct {
	component
	queue  *queue[*podRun]
	ledger *ledger
	// runs has the stored pods. live also has force-deleted ones that are still stopping.
	runs map[trace.Ref]*podRun
	live map[*podRun]struct{}
	// awaited has the pods that wait for each ConfigMap, Secret or claim.
	awaited   index[trace.Ref]
	reporting *podRun
	podCount  int
	lastIP    netip.Addr
}

// podRun is the kubelet's own knowledge of a pod.
type podRun struct {
	number int
	// pod is the latest stored state, or the last one once gone.
	pod  *corev1.Pod
	gone bool

	startTime  metav1.Time // zero until admitted or rejected
	hostIP, ip string
	// containers are the init containers, then the regular ones.
	containers []*containerRun
	awaits     []trace.Ref

	// killAt is the end of the grace period, once the pod is stopping.
	killAt time.Time
	// reason and message say why the kubelet itself failed the pod.
	reason, message string
	// rebooted is set from a power cut until the kubelet next looks at the pod.
	rebooted bool
	// finished is set once the final status is stored.
	finished bool
}

func (r *podRun) stopping() bool { return !r.killAt.IsZero() }

func (r *podRun) stopped() bool {
	return r.stopping() && !slices.ContainsFunc(r.containers, (*containerRun).running)
}

func newKubelet(c component) observer {
	k := &kubelet{
		component: c, ledger: newLedger(), runs: map[trace.Ref]*podRun{}, live: map[*podRun]struct{}{},
		awaited: index[trace.Ref]{}, lastIP: netip.MustParseAddr("10.244.0.1"),
	}
	k.queue = newQueue(c, k.sync)
	c.kubelet = k
	return k
}

func (k *kubelet) observe(change *trace.Change) {
	switch kindOf(change.Ref) {
	case podKind:
		k.observePod(change)
	case nodeKind:
		if change.Type == watch.Added {
			k.wake(k.indexes.onNode.sorted(change.Name))
		}
	case configMapKind, secretKind, claimKind:
		k.wake(k.awaited.sorted(change.Ref))
	}
}

func (k *kubelet) wake(pods []trace.Ref) {
	for _, ref := range pods {
		k.queue.add(k.runs[ref])
	}
}

func (k *kubelet) observePod(change *trace.Change) {
	pod, ok := change.Object.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" {
		return
	}
	r := k.runs[change.Ref]
	if r == nil {
		k.podCount++
		r = &podRun{number: k.podCount}
		k.runs[change.Ref], k.live[r] = r, struct{}{}
	}
	r.pod = pod
	if change.Type == watch.Deleted {
		r.gone = true
		k.await(r, nil)
		k.ledger.release(pod.UID)
		delete(k.runs, change.Ref)
	} else if podEnded(pod) {
		k.ledger.release(pod.UID)
	}
	if r.gone || podEnded(pod) {
		for _, ref := range claimsOf(pod) {
			k.wake(k.awaited.sorted(ref))
		}
	}
	if r != k.reporting && (!r.finished || !r.gone) {
		k.queue.add(r)
	}
}

func (k *kubelet) sync(r *podRun) error {
	node := get[*corev1.Node](k.api, nodeKind.ref("", r.pod.Spec.NodeName))
	if k.machines.lost(r.pod.Spec.NodeName) || node == nil && r.startTime.IsZero() {
		if r.gone {
			delete(k.live, r)
		}
		return nil
	}
	if !r.finished {
		if r.startTime.IsZero() {
			k.admit(r, node)
		}
		k.advance(r)
		pod, err := k.report(r)
		k.startPrograms(r, pod)
		k.setAlarm(r)
		if err != nil || !r.stopped() {
			return err
		}
		r.finished, r.containers = true, nil
		delete(k.live, r)
	}
	if r.gone || ptr.Deref(r.pod.DeletionGracePeriodSeconds, 0) == 0 {
		return nil
	}
	return k.remove(podKind, r.pod, *metav1.NewDeleteOptions(0))
}

// advance makes every change inside the pod that is due.
func (k *kubelet) advance(r *podRun) {
	k.checkModelled(r.pod)
	grace := ptr.Deref(r.pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	if deadline, ok := r.deadline(); ok && k.reached(deadline) {
		r.reason, r.message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
	}
	if r.gone || !podActive(r.pod) || r.reason != "" {
		k.beginStop(r, ptr.Deref(r.pod.DeletionGracePeriodSeconds, grace))
	}
	if !r.stopping() {
		r.replaceSandbox()
		k.runContainers(r)
		if r.workDone() {
			k.beginStop(r, grace)
		}
	}
	if r.stopping() {
		k.await(r, nil)
		k.stopContainers(r)
	}
}

func (k *kubelet) checkModelled(pod *corev1.Pod) {
	if len(pod.Spec.EphemeralContainers) > 0 {
		k.host.Unmodelled("ephemeral containers")
	}
}

// deadline is the end of activeDeadlineSeconds, while that matters.
func (r *podRun) deadline() (time.Time, bool) {
	if r.pod.Spec.ActiveDeadlineSeconds == nil || r.stopping() {
		return time.Time{}, false
	}
	return r.startTime.Add(seconds(*r.pod.Spec.ActiveDeadlineSeconds)), true
}

// workDone reports whether only sidecars are left to run.
func (r *podRun) workDone() bool {
	for _, c := range r.containers {
		switch {
		case c.role == initRole && c.step == done && !c.succeeded():
			return true
		case c.role != sidecarRole && c.step != done:
			return false
		}
	}
	return true
}

// beginStop starts the grace period, or shortens it.
func (k *kubelet) beginStop(r *podRun, grace int64) {
	if killAt := k.host.Now().Add(seconds(grace)); !r.stopping() || killAt.Before(r.killAt) {
		r.killAt = killAt
	}
}

func (k *kubelet) setAlarm(r *podRun) {
	var times []time.Time
	if deadline, ok := r.deadline(); ok {
		times = append(times, deadline)
	}
	for _, c := range r.containers {
		times = append(times, c.due, c.readyAt, c.exitAt)
	}
	if times = slices.DeleteFunc(times, time.Time.IsZero); len(times) > 0 {
		k.queue.at(r, slices.MinFunc(times, time.Time.Compare))
	}
}

// report stores the pod's status if it has changed, and returns the pod with
// that status even if the write failed.
func (k *kubelet) report(r *podRun) (*corev1.Pod, error) {
	if r.gone || podEnded(r.pod) {
		return r.pod, nil
	}
	pod := *r.pod
	pod.Status = k.status(r)
	if same(&pod.Status, &r.pod.Status) {
		return r.pod, nil
	}
	k.reporting = r
	stored, err := edit(k.component, podKind, "status", &pod, func(*corev1.Pod) {})
	k.reporting = nil
	return stored, err
}

// working returns the run of a pod that a live kubelet has admitted and not yet finished.
func (c *Cluster) working(pod trace.Ref) *podRun {
	if c.kubelet == nil {
		return nil
	}
	r := c.kubelet.runs[podKind.ref(pod.Namespace, pod.Name)]
	if r == nil || r.startTime.IsZero() || r.stopped() || c.machines.lost(r.pod.Spec.NodeName) {
		return nil
	}
	return r
}

// KillContainer ends a running container with that exit code and reason, such
// as Error or OOMKilled. With no name it is the first regular container. The
// pod's restart policy then applies. It reports whether the container was running.
func (c *Cluster) KillContainer(pod trace.Ref, container string, code int32, reason string) bool {
	r := c.working(pod)
	if r == nil {
		return false
	}
	for _, run := range r.containers {
		if run.status.Name != container && (container != "" || run.role != regularRole) {
			continue
		}
		if !run.running() {
			return false
		}
		c.kubelet.kill(r, run, code, reason)
		c.kubelet.queue.add(r)
		return true
	}
	return false
}

// EvictByKubelet is a node-pressure eviction: the containers are killed and the
// pod stays behind, Failed with reason Evicted. It reports whether the pod was
// in a kubelet's care.
func (c *Cluster) EvictByKubelet(pod trace.Ref) bool {
	r := c.working(pod)
	if r == nil {
		return false
	}
	r.reason, r.message = evictedReason, "The node was low on resource: ephemeral-storage. "
	c.kubelet.warn(r.pod, r.reason, r.message)
	c.kubelet.beginStop(r, 0)
	c.kubelet.killAll(r, killedCode, "Error")
	c.kubelet.queue.add(r)
	return true
}

package allocator

import (
	"context"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/kube"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
)

// watch needs no catching up after a gap, because poll finds the pods that went.
func (a *Allocator) watch(ctx context.Context) {
	w := kube.Watch{
		Host: a.Host, Pods: a.Pods, Options: metav1.ListOptions{LabelSelector: a.Blueprint.selector}, Resume: policy.Resume,
		Event: func(pod *corev1.Pod, deleted bool) bool {
			a.loop.Post(func() { a.observe(pod, deleted) })
			return false
		},
	}
	w.Run(ctx)
}

func (a *Allocator) poll(ctx context.Context) {
	pacer := kube.NewPacer(a.Host)
	for a.Host.Sleep(ctx, a.Settings.pollInterval) {
		// A failed poll is made good by the next.
		_ = pacer.Do(ctx, func(ctx context.Context) error {
			asked := a.Host.Clock.Now()
			list, err := a.Pods.List(ctx, metav1.ListOptions{LabelSelector: a.Blueprint.selector})
			if err == nil {
				a.loop.Post(func() { a.observeAll(list.Items, asked) })
			}
			return err
		})
	}
}

func (a *Allocator) observeAll(pods []corev1.Pod, asked time.Time) {
	listed := map[*slot]bool{}
	for i := range pods {
		listed[a.observe(&pods[i], false)] = true
	}
	for _, s := range slices.Clone(a.slots) {
		// The list can only speak for pods that existed before it was asked for.
		if !listed[s] && s.created.Before(asked) {
			a.writeOff(s)
		}
	}
}

// observe takes in news of a pod, and returns its slot if it has one.
func (a *Allocator) observe(pod *corev1.Pod, deleted bool) *slot {
	s := a.slotFor(pod)
	if s == nil {
		return nil
	}
	// The watch and the poll overtake each other.
	if version, err := strconv.ParseUint(pod.ResourceVersion, 10, 64); err == nil {
		if version < s.version && !deleted {
			return s
		}
		s.version = version
	}
	status := policy.Status{State: policy.Deleted}
	if !deleted {
		status = a.Policies.Classify(pod, a.Blueprint.containers)
	}
	if status.Reason != s.status.Reason {
		s.since = a.Host.Clock.Now()
	}
	s.seen, s.status = true, status
	switch status.State {
	case policy.Failed:
		a.fail(s)
	case policy.Succeeded:
		a.writeOff(s)
		a.dispose(s, a.Settings.KeepsPods)
	case policy.Deleted:
		a.writeOff(s)
	case policy.Pending, policy.Running:
	}
	return s
}

func (a *Allocator) slotFor(pod *corev1.Pod) *slot {
	id, err := strconv.Atoi(pod.Labels[api.LabelExecutorID])
	if err != nil || id < 1 || a.retired[id] || pod.Name != a.Blueprint.name(id) || pod.Labels[api.LabelAppID] != a.Blueprint.pod.Labels[api.LabelAppID] {
		return nil
	}
	a.nextID = max(a.nextID, id+1)
	s := a.find(id)
	if !metav1.IsControlledBy(pod, a.Host.Pod) {
		// An earlier driver of our name left it. If it made our create fail, that
		// slot is empty; if it went before our create, this news is old.
		if s != nil && s.maybeForeign() {
			a.writeOff(s)
		}
		return nil
	}
	if s == nil {
		// The reply to its create was lost.
		s = &slot{id: id, created: a.Host.Clock.Now()}
		a.slots = append(a.slots, s)
	}
	return s
}

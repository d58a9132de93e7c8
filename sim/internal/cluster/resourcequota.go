package cluster

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/quota"
	"github.com/squall/squall/sim/trace"
)

// quotas keeps the status of each ResourceQuota.
type quotas struct {
	component
	queue *queue[trace.Ref]
	// counting has the quotas that count each collection of a namespace.
	counting index[trace.Ref]
}

func newQuotas(c component) observer {
	q := &quotas{component: c, counting: index[trace.Ref]{}}
	q.queue = newQueue(c, q.sync)
	return q
}

func (q *quotas) observe(change *trace.Change) {
	if kindOf(change.Ref) == quotaKind {
		before, after := states[*corev1.ResourceQuota](change)
		q.counting.move(change.Ref, countedBy(before), countedBy(after))
		q.queue.add(change.Ref)
	}
	if len(q.counting) > 0 {
		q.queue.add(q.counting.sorted(kindOf(change.Ref).ref(change.Namespace, ""))...)
	}
}

// countedBy is in no order.
func countedBy(q *corev1.ResourceQuota) (collections []trace.Ref) {
	if q == nil {
		return nil
	}
	for name := range q.Spec.Hard {
		subject := quota.Subject(name)
		collections = append(collections, trace.Ref{Group: subject.Group, Resource: subject.Resource, Namespace: q.Namespace})
	}
	return collections
}

func (q *quotas) sync(ref trace.Ref) error {
	stored := get[*corev1.ResourceQuota](q.api, ref)
	if stored == nil {
		return nil
	}
	status := corev1.ResourceQuotaStatus{Hard: stored.Spec.Hard.DeepCopy(), Used: quota.Used(stored, stored.Spec.Hard, q.api.List)}
	if same(status, stored.Status) {
		return nil
	}
	_, err := edit(q.component, quotaKind, "status", stored, func(o *corev1.ResourceQuota) { o.Status = status })
	return err
}

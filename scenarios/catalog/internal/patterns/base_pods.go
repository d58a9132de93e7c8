package patterns

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// members are a cluster's own pods, the oldest first.
type members struct{ active, failed []*corev1.Pod }

type (
	countStep func(context.Context, *clusterReconciler, *Cluster) (members, error)
	// pauseStep deals with failed pods, and says how long to wait before replacing them.
	pauseStep  func(ctx context.Context, r *clusterReconciler, c *Cluster, failed []*corev1.Pod) (time.Duration, error)
	createStep func(context.Context, *clusterReconciler, *Cluster) error
)

// podSet keeps a cluster's members as bare pods with generated names.
type podSet struct {
	count  countStep
	pause  pauseStep
	create createStep
}

var soundPods = podSet{count: countConfirmed, pause: backOffFromFailures, create: createMember}

func (s podSet) sync(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
	pods, err := s.count(ctx, r, c)
	if err != nil {
		return reconcile.Result{}, err
	}
	want := int(c.Spec.Replicas)
	for _, surplus := range pods.active[min(want, len(pods.active)):] {
		if err := r.remove(ctx, c, surplus); err != nil {
			return reconcile.Result{}, err
		}
	}
	if wait, err := s.pause(ctx, r, c, pods.failed); err != nil || wait > 0 {
		return reconcile.Result{RequeueAfter: wait}, err
	}
	for range want - len(pods.active) {
		if err := s.create(ctx, r, c); err != nil {
			return reconcile.Result{}, err
		}
	}
	return reconcile.Result{}, nil
}

func listMembers(ctx context.Context, reader client.Reader, c *Cluster) (members, error) {
	var list corev1.PodList
	err := reader.List(ctx, &list, labelledFor(c)...)
	var found members
	for i := range list.Items {
		switch pod := &list.Items[i]; {
		case pod.DeletionTimestamp != nil || !metav1.IsControlledBy(pod, c):
		case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded:
			found.failed = append(found.failed, pod)
		default:
			found.active = append(found.active, pod)
		}
	}
	byAge := func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}
	slices.SortFunc(found.active, byAge)
	slices.SortFunc(found.failed, byAge)
	return found, err
}

func createMember(ctx context.Context, r *clusterReconciler, c *Cluster) error {
	return r.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Namespace, GenerateName: c.Name + "-", Labels: labelsFor(c), OwnerReferences: controlledBy(c, "Cluster")},
		Spec:       memberTemplate(c).Spec,
	})
}

package patterns

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/sim"
)

const expectationTimeout = 5 * time.Minute

// expectation counts the pods that were created for a cluster and are not yet in the cache.
type expectation struct {
	owner   types.UID
	pending int
	since   time.Time
}

// expectationRules are where the operators that keep expectations differ.
type expectationRules struct {
	// binds reports whether an expectation under a cluster's name holds that cluster up.
	binds func(expectation, *Cluster) bool
	// outcome takes a create's error, and returns nil if the pod is to be expected.
	outcome func(error) error
	// recheck is when to look again at a cluster that is held up. The controllers in the
	// reports set no such timer, and rely on the pod's event.
	recheck time.Duration
}

var soundExpectations = expectationRules{binds: bindsItsOwner, outcome: timeoutIsFailure, recheck: time.Minute}

// expectingReconciler counts pods in its cache, as the ReplicaSet and Job controllers
// do, and leaves a cluster alone until the cache shows the last pods made for it.
type expectingReconciler struct {
	*clusterReconciler
	expectationRules
	mu       sync.Mutex
	expected map[types.NamespacedName]expectation
}

func expectingOperator(rules expectationRules) sim.Program {
	return sim.Manager(scheme, func(mgr manager.Manager) error {
		e := &expectingReconciler{expectationRules: rules, expected: map[types.NamespacedName]expectation{}}
		e.clusterReconciler = clusterReconciler{sync: e.syncIfSatisfied, forget: e.drop}.in(mgr)
		return builder.ControllerManagedBy(mgr).For(&Cluster{}).
			Watches(&corev1.Pod{}, enqueueOwner, builder.WithPredicates(predicate.Funcs{CreateFunc: e.observe})).
			Complete(e)
	})
}

func (e *expectingReconciler) syncIfSatisfied(ctx context.Context, r *clusterReconciler, c *Cluster) (reconcile.Result, error) {
	if !e.satisfied(c) {
		return reconcile.Result{RequeueAfter: e.recheck}, nil
	}
	e.drop(client.ObjectKeyFromObject(c))
	return podSet{count: countCached, pause: backOffFromFailures, create: e.createExpected}.sync(ctx, r, c)
}

func (e *expectingReconciler) createExpected(ctx context.Context, r *clusterReconciler, c *Cluster) error {
	e.adjust(c, +1)
	err := e.outcome(createMember(ctx, r, c))
	if err != nil {
		e.adjust(c, -1)
	}
	return err
}

// observe credits a new pod to its controller, if that still exists.
func (e *expectingReconciler) observe(added event.CreateEvent) bool {
	c := &Cluster{}
	if key, ok := ownerKey(added.Object); ok && e.Get(context.Background(), key, c) == nil && metav1.IsControlledBy(added.Object, c) {
		e.adjust(c, -1)
	}
	return true
}

func (e *expectingReconciler) satisfied(c *Cluster) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	x, ok := e.expected[client.ObjectKeyFromObject(c)]
	return !ok || !e.binds(x, c) || time.Since(x.since) > expectationTimeout
}

func (e *expectingReconciler) adjust(c *Cluster, by int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := client.ObjectKeyFromObject(c)
	x, ok := e.expected[key]
	if !ok {
		x = expectation{owner: c.UID, since: time.Now()}
	}
	if x.pending += by; x.pending > 0 {
		e.expected[key] = x
	} else {
		delete(e.expected, key)
	}
}

func (e *expectingReconciler) drop(key types.NamespacedName) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.expected, key)
}

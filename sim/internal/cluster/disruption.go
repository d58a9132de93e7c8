package cluster

import (
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// evictionTimeout is how long a pod whose eviction was granted counts as gone while it is not.
const evictionTimeout = 2 * time.Minute

// budgets keeps the status of each PodDisruptionBudget, which decides evictions.
type budgets struct {
	component
	queue     *queue[trace.Ref]
	selectors *selectors
}

func newBudgets(c component) observer {
	b := &budgets{component: c, selectors: newSelectors(podKind)}
	b.queue = newQueue(c, b.sync)
	return b
}

func (b *budgets) observe(change *trace.Change) {
	before, after := states[trace.Object](change)
	switch kindOf(change.Ref) {
	case budgetKind:
		b.selectors.set(change.Ref, selectorOf(after))
		b.queue.add(change.Ref)
	case podKind:
		b.queue.add(b.selectors.matching(change.Object)...)
		if before != nil && after != nil && labelsChanged(change) {
			b.queue.add(b.selectors.matching(before)...)
		}
	}
}

func (b *budgets) sync(ref trace.Ref) error {
	stored := get[*policyv1.PodDisruptionBudget](b.api, ref)
	if stored == nil {
		return nil
	}
	budget := stored.DeepCopy()
	status := &budget.Status
	condition := metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse,
		Reason: policyv1.InsufficientPodsReason, LastTransitionTime: b.timestamp(),
	}
	if err := b.measure(budget); err != nil {
		status.DisruptionsAllowed, condition.Reason, condition.Message = 0, policyv1.SyncFailedReason, err.Error()
	} else if status.DisruptionsAllowed > 0 {
		condition.Status, condition.Reason = metav1.ConditionTrue, policyv1.SufficientPodsReason
	}
	condition.ObservedGeneration = status.ObservedGeneration
	meta.SetStatusCondition(&status.Conditions, condition)
	if same(status, &stored.Status) {
		return nil
	}
	_, err := b.api.Update(b.actor, ref, "status", budget)
	return err
}

func (b *budgets) measure(budget *policyv1.PodDisruptionBudget) (err error) {
	pods := selected[*corev1.Pod](b.Cluster, podKind, budget.Namespace, budget.Spec.Selector)
	var expected, desired int32
	switch spec := budget.Spec; {
	case spec.MaxUnavailable != nil:
		expected, err = b.intended(pods)
		desired = max(expected-scaled(spec.MaxUnavailable, expected, true), 0)
	case spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.String:
		expected, err = b.intended(pods)
		desired = scaled(spec.MinAvailable, expected, true)
	case spec.MinAvailable != nil:
		expected, desired = int32(len(pods)), spec.MinAvailable.IntVal
	}
	if err != nil {
		return err
	}
	status, disrupted := &budget.Status, map[string]metav1.Time{}
	status.ObservedGeneration, status.ExpectedPods, status.DesiredHealthy, status.CurrentHealthy = budget.Generation, expected, desired, 0
	for _, pod := range pods {
		switch at, evicted := status.DisruptedPods[pod.Name]; {
		case deleting(pod):
		case evicted && !b.reached(at.Add(evictionTimeout)):
			disrupted[pod.Name] = at
			b.queue.at(budgetKind.of(budget), at.Add(evictionTimeout))
		case podReady(pod):
			status.CurrentHealthy++
		}
	}
	status.DisruptedPods, status.DisruptionsAllowed = disrupted, max(status.CurrentHealthy-desired, 0)
	if expected == 0 {
		status.DisruptionsAllowed = 0
	}
	return nil
}

// intended sums the sizes of the pods' controllers. Pods without one do not count.
func (b *budgets) intended(pods []*corev1.Pod) (sum int32, err error) {
	seen := sets.New[types.UID]()
	for _, pod := range pods {
		if reference := metav1.GetControllerOfNoCopy(pod); reference == nil || seen.Has(reference.UID) {
			continue
		}
		owner, ref := b.controller(pod)
		if owner == nil {
			return 0, fmt.Errorf("found no controllers for pod %q", pod.Name)
		}
		seen.Insert(owner.GetUID())
		if kindOf(ref) == replicaSetKind {
			if deployment, _ := b.controller(owner); selectorOf(deployment) != nil {
				if seen.Has(deployment.GetUID()) {
					continue
				}
				owner = deployment
				seen.Insert(owner.GetUID())
			}
		}
		size, ok := b.scaleOf(ref, owner)
		if !ok {
			return 0, fmt.Errorf("%s does not implement the scale subresource", schema.GroupResource{Group: ref.Group, Resource: ref.Resource})
		}
		sum += size
	}
	return sum, nil
}

// controller returns the object's controller, or nil.
func (b *budgets) controller(object metav1.Object) (trace.Object, trace.Ref) {
	if reference := metav1.GetControllerOfNoCopy(object); reference != nil {
		if owner, ref, _ := b.lookUpOwner(object, *reference); owner != nil {
			return owner, ref
		}
	}
	return nil, trace.Ref{}
}

func (b *budgets) scaleOf(ref trace.Ref, owner trace.Object) (size int32, scalable bool) {
	switch o := owner.(type) {
	case *appsv1.Deployment:
		return ptr.Deref(o.Spec.Replicas, 1), true
	case *appsv1.ReplicaSet:
		return sizeOf(o), true
	case *appsv1.StatefulSet:
		return ptr.Deref(o.Spec.Replicas, 1), true
	case *corev1.ReplicationController:
		return ptr.Deref(o.Spec.Replicas, 1), true
	case *unstructured.Unstructured:
		definition := get[*apiextensionsv1.CustomResourceDefinition](b.api, definitionKind.ref("", ref.Resource+"."+ref.Group))
		if definition == nil {
			b.host.Unmodelled("a disruption budget that depends on the size of a " + o.GetKind())
			return 0, false
		}
		for _, version := range definition.Spec.Versions {
			if version.Subresources != nil && version.Subresources.Scale != nil {
				n, _, err := unstructured.NestedInt64(o.Object, strings.Split(version.Subresources.Scale.SpecReplicasPath, ".")[1:]...)
				return int32(n), err == nil
			}
		}
	}
	return 0, false
}

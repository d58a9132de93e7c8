package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// namespaceDeletionDelay is the real controller's wait for late creations to land.
const namespaceDeletionDelay = 5 * time.Second

// namespaceController empties a deleted namespace and then lets it go.
type namespaceController struct {
	component
	queue *queue[string]
	// startAt is when work may begin on each terminating namespace.
	startAt map[string]time.Time
}

func newNamespaceController(c component) observer {
	n := &namespaceController{component: c, startAt: map[string]time.Time{}}
	n.queue = newQueue(c, n.sync)
	return n
}

func (n *namespaceController) observe(change *trace.Change) {
	name := change.Namespace
	if kindOf(change.Ref) == namespaceKind {
		name = change.Name
		if change.Type == watch.Deleted {
			delete(n.startAt, name)
		} else if _, seen := n.startAt[name]; !seen && deleting(change.Object) {
			n.startAt[name] = n.host.Now().Add(namespaceDeletionDelay)
		}
	}
	if _, terminating := n.startAt[name]; terminating {
		n.queue.add(name)
	}
}

func (n *namespaceController) sync(name string) error {
	namespace := get[*corev1.Namespace](n.api, namespaceKind.ref("", name))
	if namespace == nil || !deleting(namespace) || !slices.Contains(namespace.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return nil
	}
	if !n.reached(n.startAt[name]) {
		n.queue.at(name, n.startAt[name])
		return nil
	}
	// Pods go first, so that none outlives the policies that confine it.
	remaining, failure := n.deleteAll(n.indexes.labelled.sorted(label{kind: podKind, namespace: name}))
	var listed []trace.Ref // the real controller's conditions say nothing of pods
	if len(remaining) == 0 {
		remaining, failure = n.deleteAll(n.indexes.contents.sorted(name))
		listed = remaining
	}
	namespace, err := n.report(namespace, listed, failure)
	if err != nil || len(remaining) > 0 {
		return cmp.Or(err, failure)
	}
	_, err = edit(n.component, namespaceKind, "finalize", namespace, func(namespace *corev1.Namespace) {
		namespace.Spec.Finalizers = without(namespace.Spec.Finalizers, corev1.FinalizerKubernetes)
	})
	return err
}

func (n *namespaceController) deleteAll(refs []trace.Ref) (remaining []trace.Ref, failure error) {
	for _, ref := range refs {
		if object := n.api.Get(ref); object != nil && !deleting(object) {
			err := n.remove(kindOf(ref), object, metav1.DeleteOptions{PropagationPolicy: ptr.To(metav1.DeletePropagationBackground)})
			failure = cmp.Or(failure, err)
		}
	}
	return filter(refs, func(ref trace.Ref) bool { return n.api.Get(ref) != nil }), failure
}

func (n *namespaceController) report(namespace *corev1.Namespace, remaining []trace.Ref, failure error) (*corev1.Namespace, error) {
	status := namespace.Status.DeepCopy()
	for _, condition := range n.conditions(remaining, failure) {
		condition.LastTransitionTime = n.timestamp()
		old := find(status.Conditions, func(c *corev1.NamespaceCondition) bool { return c.Type == condition.Type })
		if old == nil {
			status.Conditions = append(status.Conditions, condition)
			continue
		}
		if old.Status == condition.Status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
		*old = condition
	}
	if same(status, &namespace.Status) {
		return namespace, nil
	}
	return edit(n.component, namespaceKind, "status", namespace, func(namespace *corev1.Namespace) { namespace.Status = *status })
}

func (n *namespaceController) conditions(remaining []trace.Ref, failure error) []corev1.NamespaceCondition {
	conditions := []corev1.NamespaceCondition{
		{Type: corev1.NamespaceDeletionDiscoveryFailure, Reason: "ResourcesDiscovered", Message: "All resources successfully discovered"},
		{Type: corev1.NamespaceDeletionGVParsingFailure, Reason: "ParsedGroupVersions", Message: "All legacy kube types successfully parsed"},
		{Type: corev1.NamespaceDeletionContentFailure, Reason: "ContentDeleted", Message: "All content successfully deleted, may be waiting on finalization"},
		{Type: corev1.NamespaceContentRemaining, Reason: "ContentRemoved", Message: "All content successfully removed"},
		{Type: corev1.NamespaceFinalizersRemaining, Reason: "ContentHasNoFinalizers", Message: "All content-preserving finalizers finished"},
	}
	for i := range conditions {
		conditions[i].Status = corev1.ConditionFalse
	}
	raise := func(t corev1.NamespaceConditionType, reason, message string) {
		c := find(conditions, func(c *corev1.NamespaceCondition) bool { return c.Type == t })
		c.Status, c.Reason, c.Message = corev1.ConditionTrue, reason, message
	}
	resources, finalizers := map[string]int{}, map[string]int{}
	for _, ref := range remaining {
		resources[ref.Resource+"."+ref.Group]++
		for _, finalizer := range n.api.Get(ref).GetFinalizers() {
			finalizers[finalizer]++
		}
	}
	if failure != nil {
		raise(corev1.NamespaceDeletionContentFailure, "ContentDeletionFailed", "Failed to delete all resource types, 1 remaining: "+failure.Error())
	}
	if len(resources) > 0 {
		raise(corev1.NamespaceContentRemaining, "SomeResourcesRemain", "Some resources are remaining: "+tally("%s has %d resource instances", resources))
	}
	if len(finalizers) > 0 {
		raise(corev1.NamespaceFinalizersRemaining, "SomeFinalizersRemain",
			"Some content in the namespace has finalizers remaining: "+tally("%s in %d resource instances", finalizers))
	}
	return conditions
}

// tally formats each name with its count, and joins the results in order.
func tally(format string, counts map[string]int) string {
	var items []string
	for name, count := range counts {
		items = append(items, fmt.Sprintf(format, name, count))
	}
	slices.Sort(items)
	return strings.Join(items, ", ")
}

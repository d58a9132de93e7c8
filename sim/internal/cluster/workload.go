package cluster

import (
	"cmp"
	"hash"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/squall/squall/sim/trace"
)

// family is what the controllers of the apps group share:
// owners of one kind that control the children which match their selectors.
type family[Child trace.Object] struct {
	component
	queue     *queue[trace.Ref]
	owners    kind
	ownerKind schema.GroupVersionKind
	selectors *selectors
}

func newFamily[Child trace.Object](c component, owners kind, ownerKind string, children kind, sync func(trace.Ref) error) family[Child] {
	return family[Child]{c, newQueue(c, sync), owners, appsv1.SchemeGroupVersion.WithKind(ownerKind), newSelectors(children)}
}

func selectorOf(owner trace.Object) *metav1.LabelSelector {
	switch o := owner.(type) {
	case *appsv1.ReplicaSet:
		return o.Spec.Selector
	case *appsv1.Deployment:
		return o.Spec.Selector
	case *appsv1.StatefulSet:
		return o.Spec.Selector
	case *appsv1.DaemonSet:
		return o.Spec.Selector
	case *policyv1.PodDisruptionBudget:
		return o.Spec.Selector
	}
	return nil
}

func (f family[Child]) observe(change *trace.Change) {
	before, after := states[trace.Object](change)
	switch kindOf(change.Ref) {
	case f.owners:
		f.selectors.set(change.Ref, selectorOf(after))
		f.queue.add(change.Ref)
	case f.selectors.of:
		f.wakeController(before)
		f.wakeController(after)
		if after != nil && metav1.GetControllerOfNoCopy(after) == nil && (labelsChanged(change) || metav1.GetControllerOfNoCopy(before) != nil) {
			f.queue.add(f.selectors.matching(after)...)
		}
	}
}

func (f family[Child]) wakeController(child trace.Object) {
	if owner := controllerOf(child, f.ownerKind); owner != nil {
		f.queue.add(f.owners.ref(child.GetNamespace(), owner.Name))
	}
}

// controllerOf returns the object's controller if it is of that kind.
func controllerOf(object trace.Object, k schema.GroupVersionKind) *metav1.OwnerReference {
	if object == nil {
		return nil
	}
	if owner := metav1.GetControllerOfNoCopy(object); owner != nil && owner.Kind == k.Kind && strings.HasPrefix(owner.APIVersion, k.Group+"/") {
		return owner
	}
	return nil
}

func (f family[Child]) reference(owner metav1.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, f.ownerKind)}
}

// children returns the owner's children, after adopting the orphans that match
// and releasing those that no longer do. eligible may narrow the selector.
func (f family[Child]) children(owner trace.Object, eligible func(Child) bool) ([]Child, error) {
	k, selector := f.selectors.of, selectorOf(owner)
	var children []Child
	for _, child := range selected[Child](f.Cluster, k, owner.GetNamespace(), selector) {
		switch {
		case eligible != nil && !eligible(child):
		case metav1.IsControlledBy(child, owner):
			children = append(children, child)
		case metav1.GetControllerOfNoCopy(child) == nil && !deleting(owner) && !deleting(child):
			adopted, err := adopt(f.component, k, child, f.reference(owner)[0])
			if err != nil {
				return nil, err
			}
			children = append(children, adopted)
		}
	}
	if deleting(owner) || len(children) == len(f.indexes.dependents[owner.GetUID()]) {
		return children, nil
	}
	compiled := compile(selector)
	for _, child := range getAll[Child](f.api, f.indexes.dependents.sorted(owner.GetUID())) {
		if metav1.IsControlledBy(child, owner) && (!compiled.Matches(labels.Set(child.GetLabels())) || eligible != nil && !eligible(child)) {
			if err := f.disown(k, child, owner.GetUID()); err != nil {
				return nil, err
			}
		}
	}
	return children, nil
}

func adopt[T trace.Object](c component, k kind, orphan T, controller metav1.OwnerReference) (T, error) {
	return edit(c, k, "", orphan, func(o T) {
		others := filter(o.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID != controller.UID })
		o.SetOwnerReferences(append(others, controller))
	})
}

func podFrom(template *corev1.PodTemplateSpec, owner metav1.Object, ownerKind schema.GroupVersionKind) *corev1.Pod {
	t := template.DeepCopy()
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-",
			Labels: t.Labels, Annotations: t.Annotations, Finalizers: t.Finalizers,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, ownerKind)},
		},
		Spec: t.Spec,
	}
}

// available reports whether the pod has been ready for long enough. If it has
// only yet to wait, its owner is woken when it has.
func (f family[Child]) available(owner metav1.Object, pod *corev1.Pod, minReadySeconds int32) bool {
	if !podReady(pod) {
		return false
	}
	if minReadySeconds == 0 {
		return true
	}
	due := podCondition(&pod.Status, corev1.PodReady).LastTransitionTime.Add(seconds(minReadySeconds))
	if !f.reached(due) {
		f.queue.at(f.owners.of(owner), due)
	}
	return f.reached(due)
}

// cheapestFirst orders pods by how little is lost in deleting them.
func cheapestFirst(pods []*corev1.Pod) {
	crowding := map[string]int{}
	for _, pod := range pods {
		crowding[pod.Spec.NodeName]++
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return cmp.Or(
			falseFirst(a.Spec.NodeName != "", b.Spec.NodeName != ""),
			falseFirst(a.Status.Phase != corev1.PodPending, b.Status.Phase != corev1.PodPending),
			falseFirst(podReady(a), podReady(b)),
			cmp.Compare(deletionCost(a), deletionCost(b)),
			cmp.Compare(crowding[b.Spec.NodeName], crowding[a.Spec.NodeName]),
			b.CreationTimestamp.Compare(a.CreationTimestamp.Time),
		)
	})
}

func deletionCost(pod *corev1.Pod) int { return intAnnotation(pod, corev1.PodDeletionCost) }

// intAnnotation is 0 if the annotation is missing or malformed.
func intAnnotation(object metav1.Object, key string) int {
	text, ok := object.GetAnnotations()[key]
	if !ok {
		return 0
	}
	n, _ := strconv.Atoi(text)
	return n
}

func count[T any](items []T, match func(T) bool) (n int32) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}

// shortHash is the form of hash that controllers put in names and labels.
func shortHash(h hash.Hash32, content []byte) string {
	_, _ = h.Write(content) // a hash never fails
	return utilrand.SafeEncodeString(strconv.FormatUint(uint64(h.Sum32()), 10))
}

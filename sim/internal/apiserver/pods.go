package apiserver

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

var (
	pods    = schema.GroupResource{Resource: "pods"}
	budgets = schema.GroupResource{Group: policyv1.GroupName, Resource: "poddisruptionbudgets"}
)

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// gracePeriod is the time that a pod gets to stop. One that runs nowhere gets none.
func gracePeriod(pod *corev1.Pod, asked *int64) int64 {
	if asked == nil {
		asked = pod.Spec.TerminationGracePeriodSeconds
	}
	switch {
	case asked == nil || pod.Spec.NodeName == "" || hasEnded(pod):
		return 0
	case *asked < 0:
		return 1
	}
	return *asked
}

// shortenGrace applies a second delete, which can only bring the end nearer.
func shortenGrace(pod *corev1.Pod, asked *int64, now metav1.Time) bool {
	if asked == nil {
		return false
	}
	grace, before := *asked, *pod.DeletionGracePeriodSeconds
	if grace < 0 {
		grace = 1
	}
	if grace >= before {
		return false
	}
	at := metav1.NewTime(pod.DeletionTimestamp.Add(seconds(grace - before)))
	if at.Before(&now) {
		at, grace = now, min(grace, 1)
	}
	startDeletion(pod, at, grace)
	return true
}

// withCondition returns a pod that shares all but its conditions with the given one.
func withCondition(old *corev1.Pod, condition corev1.PodCondition, now metav1.Time) *corev1.Pod {
	pod := *old
	pod.Status.Conditions = slices.Clone(old.Status.Conditions)
	condition.LastTransitionTime = now
	i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	if i < 0 {
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
		return &pod
	}
	if pod.Status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = pod.Status.Conditions[i].LastTransitionTime
	}
	pod.Status.Conditions[i] = condition
	return &pod
}

// admitAction admits a create on a pod's subresource, and finds the pod.
func (w *write) admitAction(form *resource, action trace.Object) (*entry, error) {
	if action.GetName() != w.name {
		return nil, badRequest("name in URL does not match name in %s object", form.Kind.Kind)
	}
	if err := w.admitToNamespace(action); err != nil {
		return nil, err
	}
	action.GetObjectKind().SetGroupVersionKind(form.GroupVersionKind)
	if _, err := w.review(review{operation: admissionv1.Create, form: form, object: action}); err != nil {
		return nil, err
	}
	if current := w.server.store.Get(w.ref()); current != nil {
		return current, nil
	}
	return nil, w.notFound()
}

// bind assigns a pod to a node.
func (w *write) bind(binding *corev1.Binding) error {
	if kind := binding.Target.Kind; kind != "" && kind != "Node" {
		return field.NotSupported(field.NewPath("target", "kind"), kind, []string{"Node", "<empty>"})
	}
	if binding.Target.Name == "" {
		return field.Required(field.NewPath("target", "name"), "")
	}
	current, err := w.admitAction(bindingForm, binding)
	if err == nil {
		err = w.checkUID(binding.UID, current)
	}
	if err != nil {
		return err
	}
	old := current.Object.(*corev1.Pod)
	switch {
	case binding.ResourceVersion != "" && binding.ResourceVersion != old.ResourceVersion:
		return w.conflict("%w", errModified)
	case old.DeletionTimestamp != nil:
		err = fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", w.name)
	case old.Spec.NodeName != "":
		err = fmt.Errorf("pod %s is already assigned to node %q", w.name, old.Spec.NodeName)
	case len(old.Spec.SchedulingGates) > 0:
		err = fmt.Errorf("pod %s has non-empty .spec.schedulingGates", w.name)
	}
	if err != nil {
		return apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, w.name, err)
	}
	pod := withCondition(old, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue}, w.server.now())
	pod.Spec.NodeName = binding.Target.Name
	if len(binding.Annotations) > 0 {
		pod.Annotations = map[string]string{}
		maps.Copy(pod.Annotations, old.Annotations)
		maps.Copy(pod.Annotations, binding.Annotations)
	}
	w.commit(pod, current.Annex.edits)
	return nil
}

// evict deletes a pod if its disruption budget allows.
func (w *write) evict(eviction *policyv1.Eviction) error {
	current, err := w.admitAction(evictionForm, eviction)
	if err != nil {
		return err
	}
	var options metav1.DeleteOptions
	if eviction.DeleteOptions != nil {
		options = *eviction.DeleteOptions
	}
	w.dryRun = w.dryRun || len(options.DryRun) > 0
	if err := w.checkPreconditions(options.Preconditions, current); err != nil {
		return err
	}
	pod := current.Object.(*corev1.Pod)
	if !hasEnded(pod) && pod.Status.Phase != corev1.PodPending && pod.DeletionTimestamp == nil {
		if err := w.spendBudget(current); err != nil {
			return err
		}
	}
	marked := withCondition(pod, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
	}, w.server.now())
	if !sameBytes(marked, pod) {
		w.commit(marked, current.Annex.edits)
	}
	options.Preconditions = nil
	_, _, err = w.delete(options)
	return err
}

func (w *write) spendBudget(pod *entry) error {
	var covering []*entry
	for _, e := range w.server.store.List(trace.Ref{Group: budgets.Group, Resource: budgets.Resource, Namespace: pod.Namespace}) {
		selected, err := metav1.LabelSelectorAsSelector(e.Object.(*policyv1.PodDisruptionBudget).Spec.Selector)
		if err == nil && selected.Matches(pod.Annex.labels) {
			covering = append(covering, e)
		}
	}
	if len(covering) == 0 {
		return nil
	}
	if len(covering) > 1 {
		return failure(http.StatusInternalServerError, "", "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.")
	}
	budget := covering[0].Object.(*policyv1.PodDisruptionBudget)
	if costsNothing(pod.Object.(*corev1.Pod), budget) {
		return nil
	}
	if err := checkBudget(budget); err != nil || w.dryRun {
		return err
	}
	budget, now := budget.DeepCopy(), w.server.now()
	if budget.Status.DisruptionsAllowed--; budget.Status.DisruptionsAllowed == 0 {
		meta.SetStatusCondition(&budget.Status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason,
			ObservedGeneration: budget.Status.ObservedGeneration, LastTransitionTime: now,
		})
	}
	if budget.Status.DisruptedPods == nil {
		budget.Status.DisruptedPods = map[string]metav1.Time{}
	}
	budget.Status.DisruptedPods[pod.Name] = now
	w.server.put(Actor, covering[0].Annex.form, budget, covering[0].Annex.edits)
	return nil
}

// costsNothing reports whether a pod that is not ready may go without using the budget.
func costsNothing(pod *corev1.Pod, budget *policyv1.PodDisruptionBudget) bool {
	if slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	}) {
		return false
	}
	policy, status := budget.Spec.UnhealthyPodEvictionPolicy, budget.Status
	return policy != nil && *policy == policyv1.AlwaysAllow || status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0
}

func checkBudget(budget *policyv1.PodDisruptionBudget) error {
	refuse := func(retryAfter int, cause string) error {
		err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfter)
		err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget " + budget.Name + cause}}
		return err
	}
	switch status := budget.Status; {
	case status.ObservedGeneration < budget.Generation:
		return refuse(10, " is still being processed by the server.")
	case status.DisruptionsAllowed < 0:
		return apierrors.NewForbidden(policyv1.Resource("poddisruptionbudget"), budget.Name, errors.New("pdb disruptions allowed is negative"))
	case status.DisruptionsAllowed == 0:
		return refuse(0, fmt.Sprintf(" needs %d healthy pods and has %d currently", status.DesiredHealthy, status.CurrentHealthy))
	}
	return nil
}

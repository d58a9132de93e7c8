package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// statefulSets runs each StatefulSet's numbered pods, and their claims.
type statefulSets struct {
	family[*corev1.Pod]
	templates encodedTemplates
}

func newStatefulSets(c component) observer {
	s := &statefulSets{templates: encodedTemplates{}}
	s.family = newFamily[*corev1.Pod](c, statefulSetKind, "StatefulSet", podKind, s.sync)
	return s
}

// roster is one sync of one StatefulSet.
type roster struct {
	*statefulSets
	set *appsv1.StatefulSet
	// Ordinals from first up to end are wanted.
	first, end int
	pods       map[int]*corev1.Pod
	revisions  revisions
	// Pods move from current to update.
	current, update *appsv1.ControllerRevision
	// replaced is the pod that this sync has deleted in order to update it.
	replaced *corev1.Pod
}

// ordinalOf is -1 for a pod that is not named after the set.
func ordinalOf(set *appsv1.StatefulSet, pod *corev1.Pod) int {
	suffix, ok := strings.CutPrefix(pod.Name, set.Name+"-")
	if n, err := strconv.ParseUint(suffix, 10, 31); ok && err == nil {
		return int(n)
	}
	return -1
}

func (s *statefulSets) sync(ref trace.Ref) error {
	set := get[*appsv1.StatefulSet](s.api, ref)
	if set == nil {
		delete(s.templates, ref)
		return nil
	}
	pods, err := s.children(set, func(pod *corev1.Pod) bool { return ordinalOf(set, pod) >= 0 })
	if err != nil {
		return err
	}
	r := &roster{statefulSets: s, set: set, pods: map[int]*corev1.Pod{}}
	if set.Spec.Ordinals != nil {
		r.first = int(set.Spec.Ordinals.Start)
	}
	r.end = r.first + int(ptr.Deref(set.Spec.Replicas, 1))
	for _, pod := range pods {
		r.pods[ordinalOf(set, pod)] = pod
	}
	if err := r.loadRevisions(); err != nil || r.update == nil {
		return err
	}
	var failure error
	if !deleting(set) {
		failure = r.step()
	}
	return cmp.Or(r.report(), failure, r.revisions.trim(set.Spec.RevisionHistoryLimit, func(revision *appsv1.ControllerRevision) bool {
		return revision.Name == r.current.Name || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return revisionLabel(pod) == revision.Name })
	}))
}

// loadRevisions leaves update nil for a set that is being deleted and has none.
func (r *roster) loadRevisions() error {
	r.revisions = revisions{
		family: r.family, owner: r.set, template: &r.set.Spec.Template,
		hashLabel: "controller.kubernetes.io/hash", collisions: ptr.Deref(r.set.Status.CollisionCount, 0),
		hash: func(patch []byte, collisions int32) string {
			return shortHash(fnv.New32(), strconv.AppendInt(slices.Clone(patch), int64(collisions), 10))
		},
	}
	if err := r.revisions.load(r.templates); err != nil || r.revisions.update == nil {
		return err
	}
	r.current, r.update = r.revisions.update, r.revisions.update
	for _, revision := range r.revisions.history {
		if revision.Name == r.set.Status.CurrentRevision && revision.Name != r.update.Name {
			r.current = revision
		}
	}
	return nil
}

func (r *roster) wanted(ordinal int) bool { return r.first <= ordinal && ordinal < r.end }

func (r *roster) healthy(pod *corev1.Pod) bool {
	return serving(pod) && !deleting(pod) && r.available(r.set, pod, r.set.Spec.MinReadySeconds)
}

func serving(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning && podReady(pod) }

func revisionLabel(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

func (r *roster) ordered() bool {
	return r.set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
}

// step fills the wanted ordinals upwards, removes the others downwards, then
// updates downwards. An ordered set stops at the first pod that it must wait for.
func (r *roster) step() error {
	if err := r.applyRetention(); err != nil {
		return err
	}
	for ordinal := r.first; ordinal < r.end; ordinal++ {
		if err := r.fill(ordinal); err != nil || r.ordered() && !r.healthy(r.pods[ordinal]) {
			return err
		}
	}
	surplus := filter(slices.Sorted(maps.Keys(r.pods)), func(ordinal int) bool { return !r.wanted(ordinal) })
	firstUnhealthy := slices.IndexFunc(surplus, func(ordinal int) bool { return !r.healthy(r.pods[ordinal]) })
	for i, ordinal := range slices.Backward(surplus) {
		if r.ordered() && !r.healthy(r.pods[ordinal]) && i != firstUnhealthy {
			return nil
		}
		if err := r.retire(r.pods[ordinal]); err != nil || r.ordered() {
			return err
		}
	}
	if r.set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for ordinal := r.end - 1; ordinal >= r.partition(); ordinal-- {
		if pod := r.pods[ordinal]; revisionLabel(pod) != r.update.Name {
			return r.replace(pod)
		} else if !r.healthy(pod) {
			return nil
		}
	}
	return nil
}

// partition is the lowest ordinal that a rolling update reaches.
func (r *roster) partition() int {
	if update := r.set.Spec.UpdateStrategy.RollingUpdate; update != nil {
		return r.first + int(ptr.Deref(update.Partition, 0))
	}
	return r.first
}

func (r *roster) fill(ordinal int) error {
	pod := r.pods[ordinal]
	if pod != nil && podEnded(pod) {
		return r.retire(pod)
	}
	if pod == nil || pod.Status.Phase == corev1.PodPending {
		if err := r.createClaims(ordinal); err != nil {
			return err
		}
	}
	if pod != nil {
		return nil
	}
	pod, err := r.newPod(ordinal)
	if err != nil {
		return err
	}
	created, err := r.createPod(r.set, pod)
	if err == nil {
		r.pods[ordinal] = created
	}
	return err
}

func (r *roster) retire(pod *corev1.Pod) error {
	if deleting(pod) {
		return nil
	}
	return r.remove(podKind, pod, metav1.DeleteOptions{})
}

// replace takes the pod out of this sync's status. A pod that is on no node goes at
// once, and a status that still counted it would give its successor the old revision.
func (r *roster) replace(pod *corev1.Pod) error {
	err := r.retire(pod)
	if err == nil {
		r.replaced = pod
	}
	return err
}

func (r *roster) podName(ordinal int) string { return r.set.Name + "-" + strconv.Itoa(ordinal) }

func (r *roster) newPod(ordinal int) (*corev1.Pod, error) {
	revision, template := r.update, &r.set.Spec.Template
	strategy := r.set.Spec.UpdateStrategy
	heldBack := ordinal < r.partition() ||
		strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate == nil && ordinal < r.first+int(r.set.Status.CurrentReplicas)
	if heldBack && r.current != r.update {
		var past appsv1.StatefulSet
		if err := json.Unmarshal(r.current.Data.Raw, &past); err != nil {
			return nil, fmt.Errorf("read the ControllerRevision %q: %w", r.current.Name, err)
		}
		revision, template = r.current, &past.Spec.Template
	}
	pod := podFrom(template, r.set, r.ownerKind)
	pod.Name = r.podName(ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, r.set.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(ordinal), appsv1.StatefulSetRevisionLabel: revision.Name,
	})
	pod.Spec.Volumes = r.withClaims(ordinal, pod.Spec.Volumes)
	return pod, nil
}

func (r *roster) report() error {
	pods := slices.Collect(maps.Values(r.pods))
	at := func(revision *appsv1.ControllerRevision) int32 {
		return count(pods, func(pod *corev1.Pod) bool {
			return pod != r.replaced && !deleting(pod) && revisionLabel(pod) == revision.Name
		})
	}
	status := *r.set.Status.DeepCopy()
	status.ObservedGeneration, status.CollisionCount = r.set.Generation, ptr.To(r.revisions.collisions)
	status.Replicas, status.ReadyReplicas, status.AvailableReplicas = int32(len(pods)), count(pods, serving), 0
	for _, ordinal := range slices.Sorted(maps.Keys(r.pods)) {
		if pod := r.pods[ordinal]; serving(pod) && r.available(r.set, pod, r.set.Spec.MinReadySeconds) {
			status.AvailableReplicas++
		}
	}
	size := int32(r.end - r.first)
	if r.set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && at(r.update) == size && status.ReadyReplicas == size && status.Replicas == size {
		r.current = r.update
	}
	status.CurrentRevision, status.CurrentReplicas = r.current.Name, at(r.current)
	status.UpdateRevision, status.UpdatedReplicas = r.update.Name, at(r.update)
	if same(&status, &r.set.Status) {
		return nil
	}
	_, err := edit(r.component, statefulSetKind, "status", r.set, func(set *appsv1.StatefulSet) { set.Status = status })
	return err
}

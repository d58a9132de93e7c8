package cluster

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/dump"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

const (
	revisionAnnotation    = "deployment.kubernetes.io/revision"
	historyAnnotation     = "deployment.kubernetes.io/revision-history"
	desiredAnnotation     = "deployment.kubernetes.io/desired-replicas"
	maxReplicasAnnotation = "deployment.kubernetes.io/max-replicas"
	templateHashLabel     = appsv1.DefaultDeploymentUniqueLabelKey
)

// deployments rolls each Deployment's pods from its old ReplicaSets to its new one.
type deployments struct {
	family[*appsv1.ReplicaSet]
	// drains has the old ReplicaSets that each Recreate rollout waits on, and draining is its inverse.
	drains   map[trace.Ref][]types.UID
	draining index[types.UID]
}

func newDeployments(c component) observer {
	d := &deployments{drains: map[trace.Ref][]types.UID{}, draining: index[types.UID]{}}
	d.family = newFamily[*appsv1.ReplicaSet](c, deploymentKind, "Deployment", replicaSetKind, d.sync)
	return d
}

func (d *deployments) observe(change *trace.Change) {
	d.family.observe(change)
	// A Recreate rollout waits for old pods that their ReplicaSet no longer counts.
	if old, pod := states[*corev1.Pod](change); old != nil && !podEnded(old) && (pod == nil || podEnded(pod)) {
		if set := metav1.GetControllerOfNoCopy(old); set != nil {
			d.queue.add(d.draining.sorted(set.UID)...)
		}
	}
}

// rollout is one sync of one Deployment.
type rollout struct {
	*deployments
	// Deployment is a copy, whose status and annotations are written at the end.
	*appsv1.Deployment
	current *appsv1.ReplicaSet // nil until it is created
	old     []*appsv1.ReplicaSet
}

func (d *deployments) sync(ref trace.Ref) error {
	d.drain(ref, nil)
	stored := get[*appsv1.Deployment](d.api, ref)
	if stored == nil {
		return nil
	}
	sets, err := d.children(stored, nil)
	if err != nil {
		return err
	}
	slices.SortFunc(sets, oldestFirst)
	r := &rollout{deployments: d, Deployment: stored.DeepCopy(), old: sets}
	if i := slices.IndexFunc(sets, r.hasTemplate); i >= 0 {
		r.current = sets[i]
		r.old = slices.Delete(sets, i, i+1)
	}
	failure := r.step()
	if !same(&r.Status, &stored.Status) || !maps.Equal(r.Annotations, stored.Annotations) {
		_, err = d.api.Update(d.actor, ref, "status", r.Deployment)
	}
	return cmp.Or(failure, err)
}

// drain records the ReplicaSets for whose pods a Deployment is waiting.
func (d *deployments) drain(deployment trace.Ref, sets []types.UID) {
	d.draining.move(deployment, d.drains[deployment], sets)
	if d.drains[deployment] = sets; sets == nil {
		delete(d.drains, deployment)
	}
}

func (r *rollout) step() error {
	if deleting(r) {
		r.countReplicas()
		return nil
	}
	r.notePause()
	if err := r.refreshCurrent(); err != nil {
		return err
	}
	if r.Spec.Paused || r.rescaled() {
		if err := r.scaleInProportion(); err != nil {
			return err
		}
		r.countReplicas()
		if r.Spec.Paused {
			return r.trimHistory()
		}
		return nil
	}
	roll := r.rollGradually
	if r.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		roll = r.recreate
	}
	if err := roll(); err != nil {
		return err
	}
	r.reportProgress()
	if r.complete() {
		return r.trimHistory()
	}
	return nil
}

func (r *rollout) size() int32 { return ptr.Deref(r.Spec.Replicas, 1) }

func (r *rollout) all() []*appsv1.ReplicaSet {
	if r.current == nil {
		return slices.Clone(r.old)
	}
	return append(slices.Clone(r.old), r.current)
}

func (r *rollout) hasTemplate(set *appsv1.ReplicaSet) bool {
	a, b := set.Spec.Template, r.Spec.Template
	a.Labels, b.Labels = maps.Clone(a.Labels), maps.Clone(b.Labels)
	delete(a.Labels, templateHashLabel)
	delete(b.Labels, templateHashLabel)
	return same(&a, &b)
}

func revisionOf(set *appsv1.ReplicaSet) int { return intAnnotation(set, revisionAnnotation) }

// currentAnnotations are the Deployment's own, and a revision above every old one.
func (r *rollout) currentAnnotations(existing map[string]string) map[string]string {
	annotations := labels.Merge(existing, nil)
	for key, value := range r.Annotations {
		switch key {
		case revisionAnnotation, historyAnnotation, desiredAnnotation, maxReplicasAnnotation, corev1.LastAppliedConfigAnnotation, appsv1.DeprecatedRollbackTo:
		default:
			annotations[key] = value
		}
	}
	next := 1
	for _, set := range r.old {
		next = max(next, revisionOf(set)+1)
	}
	previous, rolledBack := annotations[revisionAnnotation]
	if n, _ := strconv.Atoi(previous); n < next {
		annotations[revisionAnnotation] = strconv.Itoa(next)
		if rolledBack {
			annotations[historyAnnotation] = strings.TrimPrefix(annotations[historyAnnotation]+","+previous, ",")
		}
	}
	return annotations
}

func (r *rollout) refreshCurrent() (err error) {
	if r.current == nil {
		return nil
	}
	annotations := r.currentAnnotations(r.current.Annotations)
	if !maps.Equal(annotations, r.current.Annotations) || r.current.Spec.MinReadySeconds != r.Spec.MinReadySeconds {
		r.current, err = edit(r.component, replicaSetKind, "", r.current, func(set *appsv1.ReplicaSet) {
			set.Annotations, set.Spec.MinReadySeconds = annotations, r.Spec.MinReadySeconds
		})
	}
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, revisionAnnotation, r.current.Annotations[revisionAnnotation])
	if r.progress() == nil {
		r.setProgress(corev1.ConditionTrue, "FoundNewReplicaSet", fmt.Sprintf("Found new replica set %q", r.current.Name))
	}
	return err
}

// templateHash is the real controller's, so that ReplicaSets get their real names.
func templateHash(template *corev1.PodTemplateSpec, collisions *int32) string {
	content := []byte(dump.ForHash(*template))
	if collisions != nil {
		content = binary.LittleEndian.AppendUint64(content, uint64(*collisions))
	}
	return shortHash(fnv.New32a(), content)
}

func (r *rollout) createCurrent(size int32) error {
	hash, spec := templateHash(&r.Spec.Template, r.Status.CollisionCount), r.Spec.DeepCopy()
	hashLabel := labels.Set{templateHashLabel: hash}
	spec.Template.Labels = labels.Merge(spec.Template.Labels, hashLabel)
	spec.Selector.MatchLabels = labels.Merge(spec.Selector.MatchLabels, hashLabel)
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Namespace, Name: fmt.Sprintf("%.*s-%s", 252-len(hash), r.Name, hash), OwnerReferences: r.reference(r),
			Labels: maps.Clone(spec.Template.Labels), Annotations: r.currentAnnotations(r.sizeAnnotations()),
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: &size, MinReadySeconds: spec.MinReadySeconds, Selector: spec.Selector, Template: spec.Template},
	}
	name := set.Name
	created, err := r.create(replicaSetKind, set)
	switch {
	case apierrors.IsAlreadyExists(err):
		r.Status.CollisionCount = ptr.To(ptr.Deref(r.Status.CollisionCount, 0) + 1)
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
	case err != nil:
		r.setProgress(corev1.ConditionFalse, "ReplicaSetCreateError", fmt.Sprintf("Failed to create new replica set %q: %v", name, err))
	default:
		if r.current = created.(*appsv1.ReplicaSet); !r.hasTemplate(r.current) {
			r.excuseMutation()
		}
		metav1.SetMetaDataAnnotation(&r.ObjectMeta, revisionAnnotation, r.current.Annotations[revisionAnnotation])
		r.setProgress(corev1.ConditionTrue, "NewReplicaSetCreated", fmt.Sprintf("Created new replica set %q", name))
	}
	return err
}

func (r *rollout) trimHistory() error {
	kept := filter(r.old, func(set *appsv1.ReplicaSet) bool { return !deleting(set) })
	slices.SortStableFunc(kept, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(revisionOf(a), revisionOf(b)) })
	excess := len(kept) - int(ptr.Deref(r.Spec.RevisionHistoryLimit, math.MaxInt32))
	for _, set := range kept[:max(excess, 0)] {
		if sizeOf(set) == 0 && set.Status.Replicas == 0 && set.Status.ObservedGeneration >= set.Generation {
			if err := r.remove(replicaSetKind, set, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}

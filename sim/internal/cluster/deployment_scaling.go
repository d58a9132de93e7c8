package cluster

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// limits returns how far a rolling update may go above and below the Deployment's size.
func (r *rollout) limits() (surge, unavailable int32) {
	update := r.Spec.Strategy.RollingUpdate
	if update == nil || r.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return 0, 0
	}
	surge, unavailable = scaled(update.MaxSurge, r.size(), true), scaled(update.MaxUnavailable, r.size(), false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, min(unavailable, r.size())
}

// scaled resolves a number or percentage that the server has validated.
func scaled(value *intstr.IntOrString, total int32, roundUp bool) int32 {
	n, _ := intstr.GetScaledValueFromIntOrPercent(value, int(total), roundUp)
	return int32(n)
}

func (r *rollout) ceiling() int32 {
	surge, _ := r.limits()
	return r.size() + surge
}

func (r *rollout) floor() int32 {
	_, unavailable := r.limits()
	return r.size() - unavailable
}

func total(sets []*appsv1.ReplicaSet, of func(*appsv1.ReplicaSet) int32) (sum int32) {
	for _, set := range sets {
		sum += of(set)
	}
	return sum
}

func availableIn(set *appsv1.ReplicaSet) int32 { return set.Status.AvailableReplicas }

func podsIn(set *appsv1.ReplicaSet) int32 { return set.Status.Replicas }

func inService(set *appsv1.ReplicaSet) bool { return sizeOf(set) > 0 }

func (r *rollout) sizeAnnotations() map[string]string {
	return map[string]string{desiredAnnotation: strconv.Itoa(int(r.size())), maxReplicasAnnotation: strconv.Itoa(int(r.ceiling()))}
}

// scale resizes a ReplicaSet, and notes on it the Deployment's size at the time.
func (r *rollout) scale(set *appsv1.ReplicaSet, size int32) error {
	annotations := labels.Merge(set.Annotations, r.sizeAnnotations())
	if sizeOf(set) == size && maps.Equal(annotations, set.Annotations) {
		return nil
	}
	stored, err := edit(r.component, replicaSetKind, "", set, func(set *appsv1.ReplicaSet) { set.Annotations, set.Spec.Replicas = annotations, &size })
	if i := slices.Index(r.old, set); i >= 0 {
		r.old[i] = stored
	} else {
		r.current = stored
	}
	return err
}

func (r *rollout) recreate() error {
	var draining []types.UID
	for _, set := range r.old {
		if inService(set) {
			if err := r.scale(set, 0); err != nil {
				return err
			}
		}
		pods := getAll[*corev1.Pod](r.api, r.indexes.dependents.sorted(set.UID))
		if inService(set) || podsIn(set) > 0 || int(count(pods, podEnded)) < len(pods) {
			draining = append(draining, set.UID)
		}
	}
	switch {
	case len(draining) > 0:
		r.drain(deploymentKind.of(r), draining)
		return nil
	case r.current == nil:
		return r.createCurrent(r.size())
	default:
		return r.scale(r.current, r.size())
	}
}

func (r *rollout) rollGradually() error {
	// Pods that a ReplicaSet has yet to drop still count, so that maxSurge holds under every seed.
	room := max(r.ceiling()-total(r.all(), func(set *appsv1.ReplicaSet) int32 { return max(sizeOf(set), podsIn(set)) }), 0)
	if r.current == nil {
		if err := r.createCurrent(min(room, r.size())); err != nil {
			return err
		}
	} else if size := min(sizeOf(r.current)+room, r.size()); size != sizeOf(r.current) {
		return r.scale(r.current, size)
	}
	// New pods that are not yet available cannot stand in for old ones.
	spare := total(r.old, sizeOf) + availableIn(r.current) - r.floor()
	if spare <= 0 {
		return nil
	}
	if err := r.shrinkOld(spare, func(set *appsv1.ReplicaSet) int32 { return sizeOf(set) - availableIn(set) }); err != nil {
		return err
	}
	// A status may still count pods that its ReplicaSet has been told to drop.
	staying := total(r.all(), func(set *appsv1.ReplicaSet) int32 { return min(availableIn(set), sizeOf(set)) })
	return r.shrinkOld(staying-r.floor(), sizeOf)
}

// shrinkOld takes up to budget replicas from the old ReplicaSets, oldest first.
func (r *rollout) shrinkOld(budget int32, limit func(*appsv1.ReplicaSet) int32) error {
	for _, set := range r.old {
		if n := min(budget, limit(set)); n > 0 {
			if err := r.scale(set, sizeOf(set)-n); err != nil {
				return err
			}
			budget -= n
		}
	}
	return nil
}

// rescaled reports whether the Deployment's size has changed since its ReplicaSets were last scaled.
func (r *rollout) rescaled() bool {
	return slices.ContainsFunc(r.all(), func(set *appsv1.ReplicaSet) bool {
		return inService(set) && metav1.HasAnnotation(set.ObjectMeta, desiredAnnotation) && intAnnotation(set, desiredAnnotation) != int(r.size())
	})
}

// scaleInProportion changes the size without advancing the rollout.
func (r *rollout) scaleInProportion() error {
	all := r.all()
	active := filter(all, inService)
	switch {
	case len(all) == 0:
		return nil
	case len(active) == 0:
		return r.scale(all[len(all)-1], r.size())
	case len(active) == 1:
		return r.scale(active[0], r.size())
	case r.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType || r.saturated():
		if err := r.shrinkOld(math.MaxInt32, sizeOf); err != nil || r.current == nil {
			return err
		}
		return r.scale(r.current, r.size())
	}
	for i, size := range r.shares(active) {
		if err := r.scale(active[i], size); err != nil {
			return err
		}
	}
	return nil
}

func (r *rollout) saturated() bool {
	return r.current != nil && sizeOf(r.current) == r.size() && availableIn(r.current) == r.size() &&
		intAnnotation(r.current, desiredAnnotation) == int(r.size())
}

// shares sorts the sets, largest first, and returns their new sizes. The largest takes the rounding error.
func (r *rollout) shares(sets []*appsv1.ReplicaSet) []int32 {
	sizes := make([]int32, len(sets))
	if r.size() == 0 {
		return sizes
	}
	before := total(sets, sizeOf)
	left := r.ceiling() - before
	if left > 0 {
		slices.Reverse(sets) // among equals, the newer grows first and the older shrinks first
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int { return cmp.Compare(sizeOf(b), sizeOf(a)) })
	for i, set := range sets {
		previous := cmp.Or(int32(intAnnotation(set, maxReplicasAnnotation)), before)
		change := int32(math.Round(float64(sizeOf(set))*float64(r.ceiling())/float64(previous))) - sizeOf(set)
		change = min(max(change, min(left, 0)), max(left, 0))
		sizes[i], left = sizeOf(set)+change, left-change
	}
	sizes[0] = max(sizes[0]+left, 0)
	return sizes
}

package faults

import (
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

// autoscalerPeriod is the real controller's.
const autoscalerPeriod = 15 * time.Second

var autoscalers = trace.Ref{Group: autoscalingv2.GroupName, Resource: "horizontalpodautoscalers"}

var autoscale = kind{
	name: Autoscale, family: familyUser,
	summary: "Under load, each HorizontalPodAutoscaler keeps its target at maxReplicas.",
	takes:   selectsObjects,
	check:   onlyResources(autoscalers.Resource),
	arm:     armAutoscale,
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Child || s.Match.Resource != autoscalers.Resource {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: s.Match, For: 8 * autoscalerPeriod})), nil
	},
}

func armAutoscale(in *injection) {
	var round func()
	round = func() {
		if !in.open {
			return
		}
		for _, o := range in.world.List(autoscalers) {
			if a, ok := o.(*autoscalingv2.HorizontalPodAutoscaler); ok && !aim.Terminating(a) && in.Match.Object(refOf(autoscalers, a), a.Labels) {
				in.scaleUp(a)
			}
		}
		in.world.After(autoscalerPeriod, round)
	}
	in.onOpen = append(in.onOpen, round)
}

// scaleUp is one pass of the controller over one autoscaler.
func (in *injection) scaleUp(a *autoscalingv2.HorizontalPodAutoscaler) {
	ref, target := refOf(autoscalers, a), a.Spec.ScaleTargetRef
	var current, desired int32
	err := in.world.Scale(levers.Autoscaler, a.Namespace, target, func(replicas int32) int32 {
		// The real controller leaves a target at zero alone.
		if current = replicas; current > 0 {
			desired = a.Spec.MaxReplicas
		}
		return desired
	})
	if err != nil {
		return // The target may be yet to come.
	}
	now := metav1.NewTime(in.trace.Start.Add(in.world.Elapsed()))
	changed := a.DeepCopy()
	changed.Status.CurrentReplicas, changed.Status.DesiredReplicas = current, desired
	if current != desired {
		scaled, _, _ := in.world.Resource(schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).GroupKind())
		scaled.Namespace, scaled.Name = a.Namespace, target.Name
		in.fired(trace.Event{Process: levers.Autoscaler, Ref: scaled}, "the autoscaler takes %s from %d replicas to %d", scaled, current, desired)
		changed.Status.LastScaleTime = &now
	}
	if desired > 0 && len(changed.Status.Conditions) == 0 {
		changed.Status.Conditions = []autoscalingv2.HorizontalPodAutoscalerCondition{
			{Type: autoscalingv2.AbleToScale, Status: corev1.ConditionTrue, Reason: "ReadyForNewScale", LastTransitionTime: now},
			{Type: autoscalingv2.ScalingActive, Status: corev1.ConditionTrue, Reason: "ValidMetricFound", LastTransitionTime: now},
			{Type: autoscalingv2.ScalingLimited, Status: corev1.ConditionTrue, Reason: "TooManyReplicas", LastTransitionTime: now},
		}
	}
	// If this is refused, the next round tries again.
	_, _ = in.world.Update(levers.Autoscaler, ref, "status", changed)
}

package kinds

import (
	"encoding/json"
	"maps"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
)

var autoscalerRules = rules[*autoscalingv2.HorizontalPodAutoscaler]{
	defaults:      defaultAutoscaler,
	prepareCreate: dropTolerance,
	prepareUpdate: func(a, _ *autoscalingv2.HorizontalPodAutoscaler) { dropTolerance(a) },
	validate:      validateAutoscaler,
	validateStatus: func(c *checker, a, _ *autoscalingv2.HorizontalPodAutoscaler) {
		c.counts(count{"currentReplicas", a.Status.CurrentReplicas}, count{"desiredReplicas", a.Status.DesiredReplicas})
	},
}

var firstAutoscalerRules = rules[*autoscalingv1.HorizontalPodAutoscaler]{
	defaults: func(a *autoscalingv1.HorizontalPodAutoscaler) { orPoint(&a.Spec.MinReplicas, 1) },
	validate: func(c *checker, a *autoscalingv1.HorizontalPodAutoscaler) { validateAutoscaler(c, autoscalerToV2(a)) },
}

func cpuTarget(percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name:   corev1.ResourceCPU,
		Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
	}}
}

func defaultAutoscaler(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	spec := &autoscaler.Spec
	orPoint(&spec.MinReplicas, 1)
	if len(spec.Metrics) == 0 {
		spec.Metrics = []autoscalingv2.MetricSpec{cpuTarget(80)}
	}
	if spec.Behavior == nil {
		return
	}
	double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	up, down := orEmpty(&spec.Behavior.ScaleUp), orEmpty(&spec.Behavior.ScaleDown)
	orPoint(&up.StabilizationWindowSeconds, 0)
	orPoint(&up.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	orPoint(&down.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if up.Policies == nil {
		up.Policies = []autoscalingv2.HPAScalingPolicy{{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, double}
	}
	if down.Policies == nil {
		down.Policies = []autoscalingv2.HPAScalingPolicy{double}
	}
}

func validateAutoscaler(c *checker, autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	spec := &autoscaler.Spec
	if least := spec.MinReplicas; least != nil && *least < 1 {
		c.invalid(specPath.Child("minReplicas"), *least, "must be greater than or equal to 1")
	}
	if spec.MaxReplicas < 1 {
		c.invalid(specPath.Child("maxReplicas"), spec.MaxReplicas, "must be greater than 0")
	}
	if spec.MaxReplicas < valueOf(spec.MinReplicas) {
		c.invalid(specPath.Child("maxReplicas"), spec.MaxReplicas, "must be greater than or equal to `minReplicas`")
	}
	c.scaledObject(specPath.Child("scaleTargetRef"), spec.ScaleTargetRef, spec.ScaleTargetRef.Kind == "ReplicationController")
	for i := range spec.Metrics {
		c.metric(specPath.Child("metrics").Index(i), &spec.Metrics[i])
	}
	outside := func(m autoscalingv2.MetricSpec) bool {
		return m.Type == autoscalingv2.ObjectMetricSourceType || m.Type == autoscalingv2.ExternalMetricSourceType
	}
	if least := spec.MinReplicas; least != nil && *least == 0 && !slices.ContainsFunc(spec.Metrics, outside) {
		c.forbidden(specPath.Child("metrics"), "must specify at least one Object or External metric to support scaling to zero replicas")
	}
	c.scalingRules(specPath.Child("behavior", "scaleUp"), valueOf(spec.Behavior).ScaleUp)
	c.scalingRules(specPath.Child("behavior", "scaleDown"), valueOf(spec.Behavior).ScaleDown)
}

// dropTolerance removes a field whose feature gate is off.
func dropTolerance(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	if behavior := autoscaler.Spec.Behavior; behavior != nil {
		behavior.ScaleUp.Tolerance, behavior.ScaleDown.Tolerance = nil, nil
	}
}

// laterFieldsKey is the annotation in which autoscaling/v1 carries what it has no
// field for, so that a read followed by a write loses nothing.
const laterFieldsKey = "autoscaling.alpha.kubernetes.io/v2-fields"

type laterFields struct {
	Metrics  []autoscalingv2.MetricSpec                     `json:"metrics,omitempty"`
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"behavior,omitempty"`
}

func autoscalerToV2(old *autoscalingv1.HorizontalPodAutoscaler) *autoscalingv2.HorizontalPodAutoscaler {
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: old.ObjectMeta,
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference(old.Spec.ScaleTargetRef),
			MinReplicas:    old.Spec.MinReplicas, MaxReplicas: old.Spec.MaxReplicas,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{
			ObservedGeneration: old.Status.ObservedGeneration, LastScaleTime: old.Status.LastScaleTime,
			CurrentReplicas: old.Status.CurrentReplicas, DesiredReplicas: old.Status.DesiredReplicas,
		},
	}
	var later laterFields
	if json.Unmarshal([]byte(old.Annotations[laterFieldsKey]), &later) == nil {
		autoscaler.Spec.Metrics, autoscaler.Spec.Behavior = later.Metrics, later.Behavior
		autoscaler.Annotations = maps.Clone(old.Annotations)
		delete(autoscaler.Annotations, laterFieldsKey)
	}
	if percent := old.Spec.TargetCPUUtilizationPercentage; percent != nil {
		autoscaler.Spec.Metrics = append(autoscaler.Spec.Metrics, cpuTarget(*percent))
	}
	defaultAutoscaler(autoscaler)
	return autoscaler
}

func autoscalerFromV2(autoscaler *autoscalingv2.HorizontalPodAutoscaler) *autoscalingv1.HorizontalPodAutoscaler {
	spec, status := &autoscaler.Spec, &autoscaler.Status
	old := &autoscalingv1.HorizontalPodAutoscaler{
		ObjectMeta: autoscaler.ObjectMeta,
		Spec: autoscalingv1.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv1.CrossVersionObjectReference(spec.ScaleTargetRef),
			MinReplicas:    spec.MinReplicas, MaxReplicas: spec.MaxReplicas,
		},
		Status: autoscalingv1.HorizontalPodAutoscalerStatus{
			ObservedGeneration: status.ObservedGeneration, LastScaleTime: status.LastScaleTime,
			CurrentReplicas: status.CurrentReplicas, DesiredReplicas: status.DesiredReplicas,
		},
	}
	later := laterFields{Behavior: spec.Behavior}
	for _, metric := range spec.Metrics {
		if source := valueOf(metric.Resource); source.Name == corev1.ResourceCPU && source.Target.AverageUtilization != nil {
			orPoint(&old.Spec.TargetCPUUtilizationPercentage, *source.Target.AverageUtilization)
		} else {
			later.Metrics = append(later.Metrics, metric)
		}
	}
	if text, err := json.Marshal(later); err == nil && string(text) != "{}" {
		old.Annotations = map[string]string{laterFieldsKey: string(text)}
		maps.Copy(old.Annotations, autoscaler.Annotations)
	}
	return old
}

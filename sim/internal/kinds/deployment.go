package kinds

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	selectorPath = specPath.Child("selector")
	templatePath = specPath.Child("template")
)

var deploymentRules = rules[*appsv1.Deployment]{
	defaults: defaultDeployment,
	podSpec:  func(d *appsv1.Deployment) *corev1.PodSpec { return &d.Spec.Template.Spec },
	validate: validateDeployment,
	validateUpdate: func(c *checker, d, old *appsv1.Deployment) {
		validateDeployment(c, d)
		c.immutable(selectorPath, d.Spec.Selector, old.Spec.Selector)
	},
	validateStatus: func(c *checker, d, old *appsv1.Deployment) {
		s := &d.Status
		s.TerminatingReplicas = nil // its feature gate is off
		c.workloadStatus(s.ObservedGeneration, s.CollisionCount, old.Status.CollisionCount)
		c.counts(count{"replicas", s.Replicas}, count{"updatedReplicas", s.UpdatedReplicas}, count{"readyReplicas", s.ReadyReplicas},
			count{"availableReplicas", s.AvailableReplicas}, count{"unavailableReplicas", s.UnavailableReplicas})
		c.withinReplicas("updatedReplicas", d.Status.UpdatedReplicas, d.Status.Replicas)
		c.readyCounts(d.Status.Replicas, d.Status.ReadyReplicas, d.Status.AvailableReplicas)
	},
	columns: []column[*appsv1.Deployment]{
		{"Ready", func(d *appsv1.Deployment) string { return fraction(d.Status.ReadyReplicas, valueOf(d.Spec.Replicas)) }},
		{"Up-to-date", func(d *appsv1.Deployment) string { return fmt.Sprint(d.Status.UpdatedReplicas) }},
		{"Available", func(d *appsv1.Deployment) string { return fmt.Sprint(d.Status.AvailableReplicas) }},
	},
}

var replicaSetRules = rules[*appsv1.ReplicaSet]{
	defaults: func(set *appsv1.ReplicaSet) {
		orPoint(&set.Spec.Replicas, 1)
		defaultPodSpec(&set.Spec.Template.Spec)
	},
	podSpec:  func(set *appsv1.ReplicaSet) *corev1.PodSpec { return &set.Spec.Template.Spec },
	validate: validateReplicaSet,
	validateUpdate: func(c *checker, set, old *appsv1.ReplicaSet) {
		validateReplicaSet(c, set)
		c.immutable(selectorPath, set.Spec.Selector, old.Spec.Selector)
	},
	validateStatus: func(c *checker, set, _ *appsv1.ReplicaSet) {
		s := &set.Status
		s.TerminatingReplicas = nil // its feature gate is off
		c.workloadStatus(s.ObservedGeneration, nil, nil)
		c.counts(count{"replicas", s.Replicas}, count{"fullyLabeledReplicas", s.FullyLabeledReplicas}, count{"readyReplicas", s.ReadyReplicas}, count{"availableReplicas", s.AvailableReplicas})
		c.withinReplicas("fullyLabeledReplicas", s.FullyLabeledReplicas, s.Replicas)
		c.readyCounts(set.Status.Replicas, set.Status.ReadyReplicas, set.Status.AvailableReplicas)
	},
	columns: []column[*appsv1.ReplicaSet]{
		{"Desired", func(set *appsv1.ReplicaSet) string { return fmt.Sprint(valueOf(set.Spec.Replicas)) }},
		{"Current", func(set *appsv1.ReplicaSet) string { return fmt.Sprint(set.Status.Replicas) }},
		{"Ready", func(set *appsv1.ReplicaSet) string { return fmt.Sprint(set.Status.ReadyReplicas) }},
	},
}

var replicationControllerRules = rules[*corev1.ReplicationController]{
	defaults: func(rc *corev1.ReplicationController) {
		orPoint(&rc.Spec.Replicas, 1)
		template := rc.Spec.Template
		if template == nil {
			return
		}
		defaultPodSpec(&template.Spec)
		if len(rc.Spec.Selector) == 0 {
			rc.Spec.Selector = template.Labels
		}
		if len(rc.Labels) == 0 {
			rc.Labels = template.Labels
		}
	},
	validate: func(c *checker, rc *corev1.ReplicationController) {
		notNegative(c, specPath.Child("replicas"), rc.Spec.Replicas)
		notNegative(c, specPath.Child("minReadySeconds"), &rc.Spec.MinReadySeconds)
		template := rc.Spec.Template
		if c.needs(specPath, given{"selector", len(rc.Spec.Selector) > 0}, given{"template", template != nil}); template == nil {
			return
		}
		if !labels.SelectorFromValidatedSet(rc.Spec.Selector).Matches(labels.Set(template.Labels)) {
			c.invalid(templatePath.Child("metadata", "labels"), template.Labels, "`selector` does not match template `labels`")
		}
		c.podTemplate(templatePath, template)
		c.runsForEver("ReplicationController", &template.Spec)
	},
	fields: map[string]func(*corev1.ReplicationController) string{
		"status.replicas": func(rc *corev1.ReplicationController) string { return fmt.Sprint(rc.Status.Replicas) },
	},
}

func defaultDeployment(deployment *appsv1.Deployment) {
	spec := &deployment.Spec
	orPoint(&spec.Replicas, 1)
	orPoint(&spec.RevisionHistoryLimit, 10)
	orPoint(&spec.ProgressDeadlineSeconds, 600)
	orDefault(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		rolling := orEmpty(&spec.Strategy.RollingUpdate)
		orPoint(&rolling.MaxUnavailable, intstr.FromString("25%"))
		orPoint(&rolling.MaxSurge, intstr.FromString("25%"))
	}
	defaultPodSpec(&spec.Template.Spec)
}

func validateDeployment(c *checker, deployment *appsv1.Deployment) {
	spec := &deployment.Spec
	notNegative(c, specPath.Child("replicas"), spec.Replicas)
	c.replicatedPods(spec.Selector, &spec.Template)
	c.deploymentStrategy(specPath.Child("strategy"), &spec.Strategy)
	notNegative(c, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	notNegative(c, specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit)
	notNegative(c, specPath.Child("progressDeadlineSeconds"), spec.ProgressDeadlineSeconds)
	if deadline := spec.ProgressDeadlineSeconds; deadline != nil && *deadline <= spec.MinReadySeconds {
		c.invalid(specPath.Child("progressDeadlineSeconds"), *deadline, "must be greater than minReadySeconds")
	}
}

func (c *checker) deploymentStrategy(at *field.Path, strategy *appsv1.DeploymentStrategy) {
	rolling := strategy.RollingUpdate
	switch strategy.Type {
	case appsv1.RecreateDeploymentStrategyType:
		if rolling != nil {
			c.forbidden(at.Child("rollingUpdate"), "may not be specified when strategy `type` is 'Recreate'")
		}
	case appsv1.RollingUpdateDeploymentStrategyType:
		unavailable := at.Child("rollingUpdate", "maxUnavailable")
		c.countOrPercent(unavailable, rolling.MaxUnavailable)
		c.countOrPercent(at.Child("rollingUpdate", "maxSurge"), rolling.MaxSurge)
		if amount(rolling.MaxUnavailable) == 0 && amount(rolling.MaxSurge) == 0 {
			c.invalid(unavailable, rolling.MaxUnavailable, "may not be 0 when `maxSurge` is 0")
		}
		c.atMostWhole(unavailable, rolling.MaxUnavailable)
	default:
		c.add(field.NotSupported(at, strategy, []string{"Recreate", "RollingUpdate"}))
	}
}

func validateReplicaSet(c *checker, set *appsv1.ReplicaSet) {
	notNegative(c, specPath.Child("replicas"), set.Spec.Replicas)
	notNegative(c, specPath.Child("minReadySeconds"), &set.Spec.MinReadySeconds)
	c.replicatedPods(set.Spec.Selector, &set.Spec.Template)
}

// replicatedPods checks the selector and template of a Deployment or ReplicaSet.
func (c *checker) replicatedPods(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	if c.ownSelector("deployment", selector, template) {
		c.podTemplate(templatePath, template)
		c.runsForEver("ReplicaSet", &template.Spec)
	}
}

// ownSelector checks a workload's selector, and says whether it can be parsed.
func (c *checker) ownSelector(noun string, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) bool {
	c.selector(selectorPath, selector)
	if selector == nil {
		c.required(selectorPath, "")
	}
	c.selectsSome(noun, selector)
	parsed := c.selects(templatePath, selector, template)
	if !parsed {
		c.invalid(selectorPath, selector, "invalid label selector")
	}
	return parsed
}

func (c *checker) selectsSome(noun string, selector *metav1.LabelSelector) {
	if selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		c.invalid(selectorPath, selector, "empty selector is invalid for "+noun)
	}
}

// selects requires the template to match a selector, if that can be parsed.
func (c *checker) selects(at *field.Path, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) (parsed bool) {
	matcher, err := metav1.LabelSelectorAsSelector(selector)
	if err == nil && !matcher.Matches(labels.Set(template.Labels)) {
		c.invalid(at.Child("metadata", "labels"), template.Labels, "`selector` does not match template `labels`")
	}
	return err == nil
}

func (c *checker) runsForEver(kind string, spec *corev1.PodSpec) {
	oneOf(c, templatePath.Child("spec", "restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways)
	if spec.ActiveDeadlineSeconds != nil {
		c.forbidden(templatePath.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds in "+kind+" is not Supported")
	}
}

func (c *checker) workloadStatus(observedGeneration int64, collisions, oldCollisions *int32) {
	notNegative(c, statusPath.Child("observedGeneration"), &observedGeneration)
	c.counts(count{"collisionCount", valueOf(collisions)})
	if oldCollisions != nil && (collisions == nil || *collisions < *oldCollisions) {
		c.invalid(statusPath.Child("collisionCount"), valueOf(collisions), "cannot be decremented")
	}
}

func (c *checker) withinReplicas(name string, count, replicas int32) {
	if count > replicas {
		c.invalid(statusPath.Child(name), count, "cannot be greater than status.replicas")
	}
}

func (c *checker) readyCounts(replicas, ready, available int32) {
	c.withinReplicas("readyReplicas", ready, replicas)
	c.withinReplicas("availableReplicas", available, replicas)
	if available > ready {
		c.invalid(statusPath.Child("availableReplicas"), available, "cannot be greater than readyReplicas")
	}
}

package kinds

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var daemonSetRules = rules[*appsv1.DaemonSet]{
	defaults:      defaultDaemonSet,
	podSpec:       func(set *appsv1.DaemonSet) *corev1.PodSpec { return &set.Spec.Template.Spec },
	prepareCreate: func(set *appsv1.DaemonSet) { setTemplateGeneration(set, max(1, templateGeneration(set))) },
	prepareUpdate: func(set, old *appsv1.DaemonSet) {
		setTemplateGeneration(set, templateGeneration(old)+countSet(!same(&set.Spec.Template, &old.Spec.Template)))
	},
	validate: validateDaemonSet,
	validateUpdate: func(c *checker, set, old *appsv1.DaemonSet) {
		validateDaemonSet(c, set)
		c.immutable(selectorPath, set.Spec.Selector, old.Spec.Selector)
	},
	validateStatus: func(c *checker, set, old *appsv1.DaemonSet) {
		s := &set.Status
		c.workloadStatus(s.ObservedGeneration, s.CollisionCount, old.Status.CollisionCount)
		c.counts(count{"currentNumberScheduled", s.CurrentNumberScheduled}, count{"numberMisscheduled", s.NumberMisscheduled},
			count{"desiredNumberScheduled", s.DesiredNumberScheduled}, count{"numberReady", s.NumberReady},
			count{"updatedNumberScheduled", s.UpdatedNumberScheduled}, count{"numberAvailable", s.NumberAvailable}, count{"numberUnavailable", s.NumberUnavailable})
	},
}

func defaultDaemonSet(set *appsv1.DaemonSet) {
	strategy := &set.Spec.UpdateStrategy
	setTemplateGeneration(set, templateGeneration(set))
	orPoint(&set.Spec.RevisionHistoryLimit, 10)
	orDefault(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		rolling := orEmpty(&strategy.RollingUpdate)
		orPoint(&rolling.MaxUnavailable, intstr.FromInt32(1))
		orPoint(&rolling.MaxSurge, intstr.FromInt32(0))
	}
	defaultPodSpec(&set.Spec.Template.Spec)
}

func templateGeneration(set *appsv1.DaemonSet) int {
	return int(intstr.Parse(set.Annotations[appsv1.DeprecatedTemplateGeneration]).IntVal)
}

func setTemplateGeneration(set *appsv1.DaemonSet, generation int) {
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, appsv1.DeprecatedTemplateGeneration, fmt.Sprint(generation))
}

func validateDaemonSet(c *checker, set *appsv1.DaemonSet) {
	spec := &set.Spec
	c.selector(selectorPath, spec.Selector)
	c.selects(templatePath, spec.Selector, &spec.Template)
	c.selectsSome("daemonset", spec.Selector)
	c.podTemplate(templatePath, &spec.Template)
	c.runsForEver("DaemonSet", &spec.Template.Spec)
	notNegative(c, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	switch at := specPath.Child("updateStrategy"); spec.UpdateStrategy.Type {
	case appsv1.OnDeleteDaemonSetStrategyType:
	case appsv1.RollingUpdateDaemonSetStrategyType:
		c.daemonRollout(at.Child("rollingUpdate"), spec.UpdateStrategy.RollingUpdate)
	default:
		c.add(field.NotSupported(at, spec.UpdateStrategy, []string{"RollingUpdate", "OnDelete"}))
	}
	notNegative(c, specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit)
}

func (c *checker) daemonRollout(at *field.Path, rolling *appsv1.RollingUpdateDaemonSet) {
	unavailable, surge := at.Child("maxUnavailable"), at.Child("maxSurge")
	c.countOrPercent(unavailable, rolling.MaxUnavailable)
	c.countOrPercent(surge, rolling.MaxSurge)
	c.atMostWhole(unavailable, rolling.MaxUnavailable)
	c.atMostWhole(surge, rolling.MaxSurge)
	switch countSet(amount(rolling.MaxUnavailable) != 0, amount(rolling.MaxSurge) != 0) {
	case 0:
		c.required(unavailable, "cannot be 0 when maxSurge is 0")
	case 2:
		c.invalid(surge, rolling.MaxSurge, "may not be set when maxUnavailable is non-zero")
	}
}

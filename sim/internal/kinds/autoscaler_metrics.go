package kinds

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) scaledObject(at *field.Path, ref autoscalingv2.CrossVersionObjectReference, mayBeCore bool) {
	c.requiredFormat(at.Child("kind"), ref.Kind, isPathSegment)
	c.requiredFormat(at.Child("name"), ref.Name, isPathSegment)
	if version, err := schema.ParseGroupVersion(ref.APIVersion); err != nil {
		c.invalid(at.Child("apiVersion"), ref.APIVersion, err.Error())
	} else if version.Group == "" && !mayBeCore {
		c.invalid(at.Child("apiVersion"), ref.APIVersion, "apiVersion must specify API group")
	}
}

func (c *checker) metric(at *field.Path, m *autoscalingv2.MetricSpec) {
	if m.Type == "" {
		c.required(at.Child("type"), "must specify a metric source type")
	}
	oneOf(c, at.Child("type"), m.Type, autoscalingv2.ContainerResourceMetricSourceType, autoscalingv2.ExternalMetricSourceType,
		autoscalingv2.ObjectMetricSourceType, autoscalingv2.PodsMetricSourceType, autoscalingv2.ResourceMetricSourceType)
	c.metricSource(at, m)
	sources := map[autoscalingv2.MetricSourceType]given{
		autoscalingv2.ObjectMetricSourceType:            {"object", m.Object != nil},
		autoscalingv2.ExternalMetricSourceType:          {"external", m.External != nil},
		autoscalingv2.PodsMetricSourceType:              {"pods", m.Pods != nil},
		autoscalingv2.ResourceMetricSourceType:          {"resource", m.Resource != nil},
		autoscalingv2.ContainerResourceMetricSourceType: {"containerResource", m.ContainerResource != nil},
	}
	several := countSet(m.Object != nil, m.External != nil, m.Pods != nil, m.Resource != nil, m.ContainerResource != nil) > 1
	for _, kind := range sortedKeys(sources) {
		if source := sources[kind]; kind == m.Type && !source.set {
			c.required(at.Child(source.name), "must populate information for the given metric source")
		} else if kind != m.Type && several {
			c.refuse(at, "must populate the given metric source only", source)
		}
	}
}

// metricSource checks the first source that is set.
func (c *checker) metricSource(at *field.Path, m *autoscalingv2.MetricSpec) {
	switch {
	case m.Object != nil:
		c.scaledObject(at.Child("object", "describedObject"), m.Object.DescribedObject, true)
		c.namedMetric(at.Child("object"), m.Object.Metric, m.Object.Target, m.Object.Target.Value, "must set either a target value or averageValue")
	case m.External != nil:
		target := m.External.Target
		c.namedMetric(at.Child("external"), m.External.Metric, target, target.Value, "must set either a target value for metric or a per-pod target")
		c.refuse(at.Child("external", "target"), "may not set both a target value for metric and a per-pod target", given{"value", target.Value != nil && target.AverageValue != nil})
	case m.Pods != nil:
		c.namedMetric(at.Child("pods"), m.Pods.Metric, m.Pods.Target, nil, "must specify a positive target averageValue")
	case m.Resource != nil:
		c.resourceMetric(at.Child("resource"), string(m.Resource.Name), m.Resource.Target)
	case m.ContainerResource != nil:
		source, at := m.ContainerResource, at.Child("containerResource")
		if source.Name != "" {
			c.containerResourceName(at.Child("name"), source.Name)
		}
		if source.Container == "" {
			c.required(at.Child("container"), "must specify a container")
		}
		c.optionalFormat(at.Child("container"), source.Container, isDNSLabel)
		c.resourceMetric(at, string(source.Name), source.Target)
	}
}

// namedMetric needs an average, or else the total if its source can have one.
func (c *checker) namedMetric(at *field.Path, metric autoscalingv2.MetricIdentifier, target autoscalingv2.MetricTarget, total *resource.Quantity, lacking string) {
	if metric.Name == "" {
		c.required(at.Child("metric", "name"), "must specify a metric name")
	}
	c.format(at.Child("metric", "name"), metric.Name, isPathSegment)
	c.metricTarget(at.Child("target"), target)
	if target.AverageValue == nil && total == nil {
		c.required(at.Child("target", "averageValue"), lacking)
	}
}

func (c *checker) resourceMetric(at *field.Path, name string, target autoscalingv2.MetricTarget) {
	if name == "" {
		c.required(at.Child("name"), "must specify a resource name")
	}
	c.metricTarget(at.Child("target"), target)
	switch countSet(target.AverageUtilization != nil, target.AverageValue != nil) {
	case 0:
		c.required(at.Child("target", "averageUtilization"), "must set either a target raw value or a target utilization")
	case 2:
		c.forbidden(at.Child("target", "averageValue"), "may not set both a target raw value and a target utilization")
	}
}

func (c *checker) metricTarget(at *field.Path, target autoscalingv2.MetricTarget) {
	if target.Type == "" {
		c.required(at.Child("type"), "must specify a metric target type")
	}
	if target.Type != autoscalingv2.UtilizationMetricType && target.Type != autoscalingv2.ValueMetricType && target.Type != autoscalingv2.AverageValueMetricType {
		c.invalid(at.Child("type"), target.Type, "must be either Utilization, Value, or AverageValue")
	}
	if value := target.Value; value != nil && value.Sign() <= 0 {
		c.invalid(at.Child("value"), text(*value), "must be positive")
	}
	if value := target.AverageValue; value != nil && value.Sign() <= 0 {
		c.invalid(at.Child("averageValue"), text(*value), "must be positive")
	}
	if percent := target.AverageUtilization; percent != nil && *percent < 1 {
		c.invalid(at.Child("averageUtilization"), *percent, "must be greater than 0")
	}
}

func (c *checker) scalingRules(at *field.Path, rules *autoscalingv2.HPAScalingRules) {
	if rules == nil {
		return
	}
	if window := valueOf(rules.StabilizationWindowSeconds); window < 0 {
		c.invalid(at.Child("stabilizationWindowSeconds"), window, "must be greater than or equal to zero")
	}
	c.atMost(at.Child("stabilizationWindowSeconds"), rules.StabilizationWindowSeconds, 3600, "")
	optionalOneOf(c, at.Child("selectPolicy"), rules.SelectPolicy, autoscalingv2.DisabledPolicySelect, autoscalingv2.MaxChangePolicySelect, autoscalingv2.MinChangePolicySelect)
	if len(rules.Policies) == 0 {
		c.required(at.Child("policies"), "must specify at least one Policy")
	}
	for i, policy := range rules.Policies {
		policyAt := at.Child("policies").Index(i)
		oneOf(c, policyAt.Child("type"), policy.Type, autoscalingv2.PercentScalingPolicy, autoscalingv2.PodsScalingPolicy)
		c.positive(policyAt.Child("value"), policy.Value)
		c.positive(policyAt.Child("periodSeconds"), policy.PeriodSeconds)
		c.atMost(policyAt.Child("periodSeconds"), &policy.PeriodSeconds, 1800, "")
	}
}

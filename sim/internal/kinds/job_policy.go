package kinds

import (
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/indexlist"
)

const (
	maxJobRules = 20
	// A Job with more completions than maxIndexes must keep its other numbers under maxIndexesOfHugeJob.
	maxIndexes, maxIndexesOfHugeJob = 100_000, 10_000
	needsIndexes                    = "requires indexed completion mode"
)

func isIndexed(spec *batchv1.JobSpec) bool {
	return valueOf(spec.CompletionMode) == batchv1.IndexedCompletion
}

func (c *checker) completionMode(at *field.Path, spec *batchv1.JobSpec) {
	optionalOneOf(c, at.Child("completionMode"), spec.CompletionMode, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)
	parallelism, failures := at.Child("parallelism"), at.Child("maxFailedIndexes")
	if mode := spec.CompletionMode; mode == nil || *mode == batchv1.NonIndexedCompletion {
		if spec.BackoffLimitPerIndex != nil {
			c.invalid(at.Child("backoffLimitPerIndex"), *spec.BackoffLimitPerIndex, needsIndexes)
		}
		if spec.MaxFailedIndexes != nil {
			c.invalid(failures, *spec.MaxFailedIndexes, needsIndexes)
		}
	}
	if !isIndexed(spec) {
		return
	}
	c.atMost(parallelism, spec.Parallelism, maxIndexes, " when completion mode is Indexed")
	if spec.Completions == nil {
		c.required(at.Child("completions"), "when completion mode is Indexed")
	} else if spec.MaxFailedIndexes != nil && *spec.MaxFailedIndexes > *spec.Completions {
		c.invalid(failures, *spec.MaxFailedIndexes, "must be less than or equal to completions")
	}
	c.atMost(failures, spec.MaxFailedIndexes, maxIndexes, "")
	if valueOf(spec.Completions) > maxIndexes && spec.BackoffLimitPerIndex != nil {
		if spec.MaxFailedIndexes == nil {
			c.required(failures, fmt.Sprint("must be specified when completions is above ", maxIndexes))
		}
		when := fmt.Sprintf(" when completions are above %d and used with backoff limit per index", maxIndexes)
		c.atMost(parallelism, spec.Parallelism, maxIndexesOfHugeJob, when)
		c.atMost(failures, spec.MaxFailedIndexes, maxIndexesOfHugeJob, when)
	}
}

// listedOneOf is requiredOneOf as Jobs word it.
func listedOneOf[S ~string](c *checker, at *field.Path, value S, supported ...S) {
	requiredOneOf(c, at, value, fmt.Sprintf("valid values: %q", supported), supported...)
}

func (c *checker) failurePolicy(list *field.Path, spec *batchv1.JobSpec) {
	c.atMostMany(list, len(spec.PodFailurePolicy.Rules), maxJobRules)
	for i, rule := range spec.PodFailurePolicy.Rules {
		at := list.Index(i)
		listedOneOf(c, at.Child("action"), rule.Action,
			batchv1.PodFailurePolicyActionCount, batchv1.PodFailurePolicyActionFailIndex, batchv1.PodFailurePolicyActionFailJob, batchv1.PodFailurePolicyActionIgnore)
		if rule.Action == batchv1.PodFailurePolicyActionFailIndex && spec.BackoffLimitPerIndex == nil {
			c.invalid(at.Child("action"), rule.Action, "requires the backoffLimitPerIndex to be set")
		}
		if rule.OnExitCodes != nil {
			c.exitCodes(at.Child("onExitCodes"), rule.OnExitCodes, &spec.Template.Spec)
		}
		patterns := at.Child("onPodConditions")
		c.atMostMany(patterns, len(rule.OnPodConditions), maxJobRules)
		for j, pattern := range rule.OnPodConditions {
			c.format(patterns.Index(j).Child("type"), string(pattern.Type), isQualifiedName)
			listedOneOf(c, patterns.Index(j).Child("status"), pattern.Status, corev1.ConditionFalse, corev1.ConditionTrue, corev1.ConditionUnknown)
		}
		switch countSet(rule.OnExitCodes != nil, len(rule.OnPodConditions) > 0) {
		case 0:
			c.invalid(at, field.OmitValueType{}, "specifying one of OnExitCodes and OnPodConditions is required")
		case 2:
			c.invalid(at, field.OmitValueType{}, "specifying both OnExitCodes and OnPodConditions is not supported")
		}
	}
}

func (c *checker) exitCodes(at *field.Path, codes *batchv1.PodFailurePolicyOnExitCodesRequirement, pod *corev1.PodSpec) {
	listedOneOf(c, at.Child("operator"), codes.Operator, batchv1.PodFailurePolicyOnExitCodesOpIn, batchv1.PodFailurePolicyOnExitCodesOpNotIn)
	if name := codes.ContainerName; name != nil && !hasContainer(pod, *name) {
		c.invalid(at.Child("containerName"), *name, "must be one of the container or initContainer names in the pod template")
	}
	list := at.Child("values")
	if len(codes.Values) == 0 {
		c.invalid(list, codes.Values, "at least one value is required")
	}
	c.atMostMany(list, len(codes.Values), 255)
	for i, code := range codes.Values {
		if code == 0 && codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn {
			c.invalid(list.Index(i), code, "must not be 0 for the In operator")
		}
		if slices.Contains(codes.Values[:i], code) {
			c.duplicate(list.Index(i), code)
		}
	}
	if !slices.IsSorted(codes.Values) {
		c.invalid(list, codes.Values, "must be ordered")
	}
}

func (c *checker) successPolicy(policy *field.Path, spec *batchv1.JobSpec) {
	if !isIndexed(spec) {
		c.invalid(policy, spec.SuccessPolicy, needsIndexes)
		return
	}
	list, completions := policy.Child("rules"), valueOf(spec.Completions)
	if len(spec.SuccessPolicy.Rules) == 0 {
		c.required(list, "at least one rules must be specified when the successPolicy is specified")
	}
	c.atMostMany(list, len(spec.SuccessPolicy.Rules), maxJobRules)
	for i, rule := range spec.SuccessPolicy.Rules {
		at := list.Index(i)
		if rule.SucceededCount == nil && rule.SucceededIndexes == nil {
			c.required(at, "at least one of succeededCount or succeededIndexes must be specified")
		}
		named := c.indexList(at, "succeededIndexes", valueOf(rule.SucceededIndexes), completions)
		notNegative(c, at.Child("succeededCount"), rule.SucceededCount)
		c.atMost(at.Child("succeededCount"), rule.SucceededCount, completions, " (the number of specified completions)")
		if rule.SucceededIndexes != nil {
			c.atMost(at.Child("succeededCount"), rule.SucceededCount, int32(named.Len()), " (the number of indexes in the specified succeededIndexes field)")
		}
	}
}

func (c *checker) indexList(parent *field.Path, name, text string, completions int32) indexlist.List {
	list, err := indexlist.Parse(text, int(completions))
	if err != nil {
		c.invalid(parent.Child(name), text, fmt.Sprintf("error parsing %s: %v", name, err))
	}
	return list
}

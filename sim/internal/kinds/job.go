package kinds

import (
	"fmt"
	"math"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var jobRules = rules[*batchv1.Job]{
	defaults:       defaultJob,
	podSpec:        func(job *batchv1.Job) *corev1.PodSpec { return &job.Spec.Template.Spec },
	prepareCreate:  generateJobSelector,
	validate:       validateJob,
	validateUpdate: validateJobUpdate,
	validateStatus: validateJobStatus,
	fields: map[string]func(*batchv1.Job) string{
		"status.successful": func(job *batchv1.Job) string { return fmt.Sprint(job.Status.Succeeded) },
	},
	columns: []column[*batchv1.Job]{
		{"Status", jobStatusCell},
		{"Completions", func(job *batchv1.Job) string {
			return fraction(job.Status.Succeeded, max(1, valueOf(job.Spec.Completions)))
		}},
	},
}

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		orPoint(&spec.Completions, 1)
	}
	orPoint(&spec.Parallelism, 1)
	if spec.BackoffLimitPerIndex != nil {
		orPoint(&spec.BackoffLimit, math.MaxInt32)
	}
	orPoint(&spec.BackoffLimit, 6)
	orPoint(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	orPoint(&spec.Suspend, false)
	orPoint(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		orPoint(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	orPoint(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	// The map is shared on purpose: such a Job also gets the generated labels.
	if len(job.Labels) == 0 {
		job.Labels = spec.Template.Labels
	}
	defaultJobTemplate(spec)
}

func defaultJobTemplate(spec *batchv1.JobSpec) {
	for _, rule := range valueOf(spec.PodFailurePolicy).Rules {
		for i := range rule.OnPodConditions {
			orDefault(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
		}
	}
	defaultPodSpec(&spec.Template.Spec)
}

// generatedLabels are the keys and values that tie a Job's pods to it.
func generatedLabels(job *batchv1.Job) [4][2]string {
	uid := string(job.UID)
	return [4][2]string{{"controller-uid", uid}, {"job-name", job.Name}, {batchv1.ControllerUidLabel, uid}, {batchv1.JobNameLabel, job.Name}}
}

func generateJobSelector(job *batchv1.Job) {
	if valueOf(job.Spec.ManualSelector) {
		return
	}
	for _, label := range generatedLabels(job) {
		addMissingLabel(&job.Spec.Template.Labels, label[0], label[1])
	}
	addMissingLabel(&orEmpty(&job.Spec.Selector).MatchLabels, batchv1.ControllerUidLabel, string(job.UID))
	// The real server copies these after it has validated, so a name that is too
	// long for a label is reported in the template alone.
	if len(job.Labels) == 0 && len(job.Name) <= validation.LabelValueMaxLength {
		job.Labels = job.Spec.Template.Labels
	}
}

func addMissingLabel(labels *map[string]string, key, value string) {
	if *labels == nil {
		*labels = map[string]string{}
	}
	if _, ok := (*labels)[key]; !ok {
		(*labels)[key] = value
	}
}

func validateJob(c *checker, job *batchv1.Job) {
	if !valueOf(job.Spec.ManualSelector) && job.Spec.Selector != nil {
		c.generatedSelector(job)
	}
	c.selectingJobSpec(&job.Spec)
	if completions := valueOf(job.Spec.Completions); isIndexed(&job.Spec) && completions > 0 {
		if hostname := fmt.Sprintf("%s-%d", job.Name, completions-1); len(isDNSLabel(hostname)) > 0 {
			c.invalid(namePath, job.Name, "will not able to create pod with invalid DNS label: "+hostname)
		}
	}
}

func (c *checker) generatedSelector(job *batchv1.Job) {
	at, generated := templatePath.Child("metadata", "labels"), labels.Set{}
	for _, label := range generatedLabels(job) {
		key, want := label[0], label[1]
		generated[key] = want
		if got, ok := job.Spec.Template.Labels[key]; !ok {
			c.required(at.Key(key), fmt.Sprintf("must be '%s'", want))
		} else if got != want {
			c.invalid(at.Key(key), job.Spec.Template.Labels, fmt.Sprintf("must be '%s'", want))
		}
	}
	if matcher, err := metav1.LabelSelectorAsSelector(job.Spec.Selector); err == nil && !matcher.Matches(generated) {
		c.invalid(selectorPath, job.Spec.Selector, "`selector` not auto-generated")
	}
}

func (c *checker) selectingJobSpec(spec *batchv1.JobSpec) {
	c.jobSpec(specPath, spec)
	if spec.Selector == nil {
		c.required(selectorPath, "")
	}
	c.selector(selectorPath, spec.Selector)
	c.selects(templatePath, spec.Selector, &spec.Template)
}

func (c *checker) jobSpec(at *field.Path, spec *batchv1.JobSpec) {
	notNegative(c, at.Child("parallelism"), spec.Parallelism)
	notNegative(c, at.Child("completions"), spec.Completions)
	notNegative(c, at.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds)
	notNegative(c, at.Child("backoffLimit"), spec.BackoffLimit)
	notNegative(c, at.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished)
	notNegative(c, at.Child("backoffLimitPerIndex"), spec.BackoffLimitPerIndex)
	notNegative(c, at.Child("maxFailedIndexes"), spec.MaxFailedIndexes)
	if spec.MaxFailedIndexes != nil && spec.BackoffLimitPerIndex == nil {
		c.required(at.Child("backoffLimitPerIndex"), "when maxFailedIndexes is specified")
	}
	if spec.ManagedBy != nil {
		c.add(validation.IsDomainPrefixedPath(at.Child("managedBy"), *spec.ManagedBy)...)
		c.atMostLong(at.Child("managedBy"), *spec.ManagedBy, 63)
	}
	c.completionMode(at, spec)
	replacements := []batchv1.PodReplacementPolicy{batchv1.Failed, batchv1.TerminatingOrFailed}
	if spec.PodFailurePolicy != nil {
		c.failurePolicy(at.Child("podFailurePolicy", "rules"), spec)
		replacements = replacements[:1]
	}
	if spec.SuccessPolicy != nil {
		c.successPolicy(at.Child("successPolicy"), spec)
	}
	optionalOneOf(c, at.Child("podReplacementPolicy"), spec.PodReplacementPolicy, replacements...)
	c.podTemplate(at.Child("template"), &spec.Template)
	restartAt := at.Child("template", "spec", "restartPolicy")
	switch restart := spec.Template.Spec.RestartPolicy; {
	case restart == corev1.RestartPolicyAlways:
		c.required(restartAt, `valid values: "OnFailure", "Never"`)
	case restart == corev1.RestartPolicyOnFailure && spec.PodFailurePolicy != nil:
		c.invalid(restartAt, restart, `only "Never" is supported when podFailurePolicy is specified`)
	default:
		oneOf(c, restartAt, restart, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	}
}

func validateJobUpdate(c *checker, job, old *batchv1.Job) {
	spec, was := &job.Spec, &old.Spec
	// The real server checks the spec twice, and lists its causes twice.
	validateJob(c, job)
	if len(c.errs) > 0 {
		c.selectingJobSpec(spec)
	}
	if !isIndexed(spec) {
		c.immutable(specPath.Child("completions"), spec.Completions, was.Completions)
	} else if spec.Completions != nil && !same(spec.Completions, was.Completions) && !same(spec.Completions, spec.Parallelism) {
		c.invalid(specPath.Child("completions"), spec.Completions, "can only be modified in tandem with spec.parallelism")
	}
	c.immutable(selectorPath, spec.Selector, was.Selector)
	template := was.Template
	if valueOf(was.Suspend) && old.Status.StartTime == nil {
		allowPlacement(&template, &spec.Template)
	}
	c.immutable(templatePath, &spec.Template, &template)
	c.immutable(specPath.Child("completionMode"), spec.CompletionMode, was.CompletionMode)
	c.immutable(specPath.Child("podFailurePolicy"), spec.PodFailurePolicy, was.PodFailurePolicy)
	c.immutable(specPath.Child("backoffLimitPerIndex"), spec.BackoffLimitPerIndex, was.BackoffLimitPerIndex)
	c.immutable(specPath.Child("managedBy"), spec.ManagedBy, was.ManagedBy)
	c.immutable(specPath.Child("successPolicy"), spec.SuccessPolicy, was.SuccessPolicy)
}

// allowPlacement takes over what may change in a Job that has never run.
func allowPlacement(template, from *corev1.PodTemplateSpec) {
	template.Labels, template.Annotations = from.Labels, from.Annotations
	spec := &template.Spec
	spec.NodeSelector, spec.Tolerations, spec.SchedulingGates = from.Spec.NodeSelector, from.Spec.Tolerations, from.Spec.SchedulingGates
	affinity := valueOf(spec.Affinity)
	affinity.NodeAffinity = valueOf(from.Spec.Affinity).NodeAffinity
	if same(affinity, valueOf(from.Spec.Affinity)) {
		spec.Affinity = from.Spec.Affinity
	}
}

func jobStatusCell(job *batchv1.Job) string {
	for _, kind := range []batchv1.JobConditionType{
		batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuspended, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet,
	} {
		if jobIs(job, kind) {
			return string(kind)
		}
	}
	if job.DeletionTimestamp != nil {
		return "Terminating"
	}
	return "Running"
}

package kinds

import (
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a CronJob's zone must not depend on what the machine has installed

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var cronJobRules = rules[*batchv1.CronJob]{
	defaults: func(job *batchv1.CronJob) {
		spec := &job.Spec
		orDefault(&spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		orPoint(&spec.Suspend, false)
		orPoint(&spec.SuccessfulJobsHistoryLimit, 3)
		orPoint(&spec.FailedJobsHistoryLimit, 1)
		defaultJobTemplate(&spec.JobTemplate.Spec)
	},
	podSpec:  func(job *batchv1.CronJob) *corev1.PodSpec { return &job.Spec.JobTemplate.Spec.Template.Spec },
	validate: validateCronJob,
	columns: []column[*batchv1.CronJob]{
		{"Schedule", func(job *batchv1.CronJob) string { return job.Spec.Schedule }},
		{"Active", func(job *batchv1.CronJob) string { return strconv.Itoa(len(job.Status.Active)) }},
	},
}

func validateCronJob(c *checker, job *batchv1.CronJob) {
	spec := &job.Spec
	c.requiredFormat(specPath.Child("schedule"), spec.Schedule, isSchedule)
	notNegative(c, specPath.Child("startingDeadlineSeconds"), spec.StartingDeadlineSeconds)
	c.formatIfSet(specPath.Child("timeZone"), spec.TimeZone, isTimeZone)
	oneOf(c, specPath.Child("concurrencyPolicy"), spec.ConcurrencyPolicy, batchv1.AllowConcurrent, batchv1.ForbidConcurrent, batchv1.ReplaceConcurrent)
	at, template := specPath.Child("jobTemplate", "spec"), &spec.JobTemplate.Spec
	c.jobSpec(at, template)
	if template.Selector != nil {
		c.invalid(at.Child("selector"), template.Selector, "`selector` will be auto-generated")
	}
	if valueOf(template.ManualSelector) {
		c.add(field.NotSupported(at.Child("manualSelector"), true, []string{"nil", "false"}))
	}
	notNegative(c, specPath.Child("successfulJobsHistoryLimit"), spec.SuccessfulJobsHistoryLimit)
	notNegative(c, specPath.Child("failedJobsHistoryLimit"), spec.FailedJobsHistoryLimit)
	if len(job.Name) > 52 {
		c.invalid(namePath, job.Name, "must be no more than 52 characters")
	}
}

func isSchedule(text string) []string {
	if strings.Contains(text, "TZ") {
		return []string{"cannot use TZ or CRON_TZ in schedule, use timeZone field instead"}
	}
	if _, err := cron.ParseStandard(text); err != nil {
		return []string{err.Error()}
	}
	return nil
}

func isTimeZone(name string) []string {
	switch _, err := time.LoadLocation(name); {
	case name == "":
		return []string{"timeZone must be nil or non-empty string"}
	case strings.EqualFold(name, "Local"):
		return []string{"timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones"}
	case err != nil:
		return []string{"unknown time zone " + name}
	}
	return nil
}

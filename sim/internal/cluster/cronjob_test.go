package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
)

func TestCronJobSchedules(t *testing.T) {
	for spec, c := range map[string]struct {
		runFor        string
		started, left int
	}{
		`schedule: "* * * * *"`:                               {"10s", 10, 3 + 1},
		`{schedule: "* * * * *", concurrencyPolicy: Forbid}`:  {"forever", 1, 1},
		`{schedule: "* * * * *", concurrencyPolicy: Replace}`: {"forever", 10, 1},
		`{schedule: "* * * * *", suspend: true}`:              {"10s", 0, 0},
		`{schedule: "5 1 * * *", timeZone: Europe/Paris}`:     {"10s", 1, 1},
		`schedule: "5 1 * * *"`:                               {"10s", 0, 0},
	} {
		w := newWorld(t, Options{})
		job := &batchv1.CronJob{ObjectMeta: named("report"), Spec: *decode[batchv1.CronJobSpec](t, spec)}
		job.Spec.JobTemplate.Spec.Template = w.template(never)
		job.Spec.JobTemplate.Spec.Template.Annotations = map[string]string{RunForAnnotation: c.runFor}
		w.add(cronJobKind, job)
		w.advance(10*time.Minute + 5*time.Second)
		assert.EqualValues(t, c.started, count(w.lifeEvents(jobKind), func(event string) bool { return event[0] == '+' }), spec)
		assert.Len(t, w.names(jobKind), c.left, spec)
	}
}

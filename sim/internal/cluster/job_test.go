package cluster

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/internal/levers"
)

func (w *world) addJob(spec, podSpec string) {
	job := &batchv1.Job{ObjectMeta: named("work"), Spec: *decode[batchv1.JobSpec](w.t, spec)}
	job.Spec.Template = w.template(cmp.Or(podSpec, never))
	w.add(jobKind, job)
}

func (w *world) job() *batchv1.Job { return get[*batchv1.Job](w.server, jobKind.named("work")) }

func jobSummary(job *batchv1.Job) string {
	end := ptr.Deref(jobEnd(job), batchv1.JobCondition{Reason: "unfinished"})
	return strings.TrimSpace(fmt.Sprintf("%s +%d -%d %s", end.Reason, job.Status.Succeeded, job.Status.Failed, job.Status.CompletedIndexes))
}

func TestJobEnds(t *testing.T) {
	for name, c := range map[string]struct {
		spec, podSpec string
		obstacle      levers.Stage
		want          string
		podsLeft      int
		about         time.Duration
	}{
		"once":       {"", "", "", "CompletionsReached +1 -0", 1, 11 * time.Second},
		"in waves":   {"{completions: 5, parallelism: 2}", "", "", "CompletionsReached +5 -0", 5, 33 * time.Second},
		"work queue": {"parallelism: 3", "", "", "CompletionsReached +3 -0", 3, 11 * time.Second},
		"indexed":    {"{completions: 4, parallelism: 2, completionMode: Indexed}", "", "", "CompletionsReached +4 -0 0-3", 4, 22 * time.Second},
		"backs off":  {"backoffLimit: 2", "", levers.ContainerStart, "BackoffLimitExceeded +0 -3", 3, 34 * time.Second},
		"in place":   {"backoffLimit: 2", onFailure, levers.ContainerStart, "BackoffLimitExceeded +0 -1", 0, 14 * time.Second},
		"deadline":   {"activeDeadlineSeconds: 5", "", "", "DeadlineExceeded +0 -1", 0, 5 * time.Second},
		"suspended":  {"suspend: true", "", "", "unfinished +0 -0", 0, 0},
		"policy":     {"podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]}", "", levers.ContainerStart, "PodFailurePolicy +0 -1", 1, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, Options{})
			w.obstacles[c.obstacle] = true
			w.addJob(c.spec, c.podSpec)
			assert.InDelta(t, c.about.Seconds(), w.settle().Seconds(), 2)
			assert.Equal(t, c.want, jobSummary(w.job()))
			assert.Len(t, w.pods(), c.podsLeft)
			assert.Zero(t, count(w.pods(), tracked))
		})
	}
}

func TestSuspendingIsNoFailure(t *testing.T) {
	w := newWorld(t, Options{})
	w.addJob("backoffLimit: 0", "")
	for _, suspend := range []bool{true, false} {
		w.advance(5 * time.Second)
		change(w, jobKind.named("work"), "", func(job *batchv1.Job) { job.Spec.Suspend = &suspend })
	}
	assert.Empty(t, w.pods())
	w.settle()
	assert.Equal(t, "CompletionsReached +1 -0", jobSummary(w.job()))
}

func TestPodReplacementPolicy(t *testing.T) {
	for policy, want := range map[string]int{"TerminatingOrFailed": 2, "Failed": 1} {
		w := newWorld(t, Options{})
		w.addJob("podReplacementPolicy: "+policy, never+withProgram)
		w.settle()
		w.delete(podKind.of(w.pods()[0]))
		w.advance(20 * time.Second)
		assert.Len(t, w.pods(), want, policy)
		w.settle()
		assert.Equal(t, "unfinished +0 -1", jobSummary(w.job()), policy)
		assert.Len(t, w.pods(), 1, policy)
	}
}

func TestDeletedJobLetsItsPodsGo(t *testing.T) {
	for policy, left := range map[metav1.DeletionPropagation]int{"Background": 0, "Foreground": 0, "Orphan": 1} {
		w := newWorld(t, Options{})
		w.addJob("", "")
		w.advance(5 * time.Second)
		w.deleteWith(jobKind.named("work"), policy)
		w.settle()
		assert.Nil(t, w.job(), policy)
		assert.Len(t, w.pods(), left, policy)
		assert.Zero(t, count(w.pods(), tracked), policy)
	}
}

func TestFinishedJobExpires(t *testing.T) {
	w := newWorld(t, Options{})
	w.addJob("ttlSecondsAfterFinished: 60", "")
	w.advance(time.Minute)
	assert.NotNil(t, w.job())
	w.settle()
	assert.Nil(t, w.job())
	assert.Empty(t, w.pods())
}

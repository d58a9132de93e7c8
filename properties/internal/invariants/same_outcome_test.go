package invariants

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func TestSameOutcome(t *testing.T) {
	const running = `{phase: Running, readyReplicas: 2, retries: 0, since: "2000-01-01T00:00:00Z"}`
	reference := against(servedWidget(2, running, time.Minute))
	failures := func(n int, reply trace.Reply) func(*tracetest.Builder, *unstructured.Unstructured) {
		return func(b *tracetest.Builder, _ *unstructured.Unstructured) {
			for range n {
				b.Call(serviceCreate, reply)
			}
		}
	}
	failed := func(also ...func(*tracetest.Builder, *unstructured.Unstructured)) func(*tracetest.Builder) {
		return servedWidget(2, "{phase: Failed}", pastEveryDeadline, also...)
	}
	resize := func(from, to string, wait time.Duration, moreSpecs ...string) func(*tracetest.Builder) {
		return servedWidget(1, running, wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: tracetest.Meta("data-web-0", nil)}
			claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(from)}
			b.Put("statefulset-controller", claim)
			b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 15}"))
			for _, spec := range moreSpecs {
				b.Put(trace.User, tracetest.Set(widget, "spec", spec))
			}
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse(to)
			b.Put(theOperator, claim)
		})
	}
	secret := func(value string, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(2, running, wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Put(theOperator, &corev1.ConfigMap{ObjectMeta: tracetest.Meta("web", widget), Data: map[string]string{"key": value}})
		})
	}
	history := func(states string, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(0, "{state: Released, history: "+states+"}", wait)
	}
	secondJob := func(ends, deleted bool, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(0, "{phase: Completed}", wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			job := &batchv1.Job{ObjectMeta: tracetest.Meta("web-2", widget)}
			b.Put(theOperator, job)
			if ends {
				job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue}}
				b.Put("job-controller", job)
			}
			if deleted {
				b.Delete(theOperator, job)
			}
		})
	}
	rerun := func(rest time.Duration, reruns bool, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(0, "{phase: Completed}", wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			runOnce := func(i int) {
				pod := createWorkers(b, widget, i, i+1)[0]
				pod.Status.Phase = corev1.PodSucceeded
				b.Put("kubelet", pod)
			}
			runOnce(0)
			b.Wait(rest)
			if b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 2}")); reruns {
				runOnce(1)
			}
		})
	}
	// The operator lists its worker in a ConfigMap once it sees it run, which it does after lag.
	hosts := func(lag time.Duration, listed string, phase corev1.PodPhase, wait time.Duration) func(*tracetest.Builder) {
		return servedWidget(0, "{phase: Completed}", wait, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			list := &corev1.ConfigMap{ObjectMeta: tracetest.Meta("hosts", widget), Data: map[string]string{"hosts": "none"}}
			b.Put(theOperator, list)
			pod, watching := createWorkers(b, widget, 0, 1)[0], b.Watch(theOperator, trace.Ref{Resource: "pods"})
			running := b.Put("kubelet", pod)
			b.Wait(lag)
			b.Deliver(watching, running)
			list.Data = map[string]string{"hosts": listed}
			b.Put(theOperator, list)
			pod.Status.Phase = phase
			b.Put("kubelet", pod)
		})
	}
	listed := func(phase corev1.PodPhase) []func(*tracetest.Builder) {
		return against(hosts(0, "worker", phase, time.Minute))
	}
	succeeded := against(history("[{state: Succeeded}]", time.Minute))
	runTraceCases(t, "same-outcome", []traceCase{
		{name: "lost reply taken for failure", references: reference, run: failed(failures(1, trace.Reply{Fault: "lost-reply"})), violation: "status.phase Failed, against Running without the faults"},
		{name: "stale count", references: reference, run: servedWidget(2, `{phase: Running, readyReplicas: 1}`, pastEveryDeadline), violation: "status.readyReplicas 1, against 2"},
		{name: "surplus child", references: reference, run: servedWidget(3, running, pastEveryDeadline), violation: "3 live pods, against 2"},
		{name: "unfinished resize", references: against(resize("10Gi", "15Gi", time.Minute)), run: resize("10Gi", "10Gi", pastEveryDeadline), violation: "storage 10Gi, against 15Gi"},
		{name: "edit taken back at once", references: against(resize("10Gi", "15Gi", time.Minute, "{size: 10}")), run: resize("10Gi", "10Gi", pastEveryDeadline, "{size: 10}")},
		{name: "field that the edit does not move", references: against(resize("10Gi", "10Gi", time.Minute)), run: resize("15Gi", "15Gi", pastEveryDeadline)},
		{name: "failure only in the history", references: succeeded, run: history("[{state: SchedulingFailure}]", pastEveryDeadline), violation: "SchedulingFailure"},
		{name: "recovered from a failure", references: succeeded, run: history("[{state: Error}, {state: Succeeded}]", pastEveryDeadline)},
		{name: "a Job ends before it is stopped", references: against(secondJob(false, true, time.Minute)), run: secondJob(true, false, pastEveryDeadline)},
		{name: "a Job is stopped before it ends", references: against(secondJob(true, false, time.Minute)), run: secondJob(false, true, pastEveryDeadline)},
		{name: "a Job is never stopped", references: against(secondJob(false, true, time.Minute)), run: secondJob(false, false, pastEveryDeadline), violation: "1 live jobs, against 0"},
		{name: "an ended Job is never removed", references: against(secondJob(true, true, time.Minute)), run: secondJob(true, false, pastEveryDeadline), violation: "1 live jobs, against 0"},
		{name: "a finished job is not run again", references: against(rerun(time.Minute, true, time.Minute)), run: rerun(time.Minute, false, pastEveryDeadline), violation: "no new pods after it was edited"},
		{name: "a job ends unseen", references: listed(corev1.PodSucceeded), run: hosts(10*time.Second, "none", corev1.PodSucceeded, pastEveryDeadline)},
		{name: "a job is seen in time", references: listed(corev1.PodSucceeded), run: hosts(0, "none", corev1.PodSucceeded, pastEveryDeadline), violation: "data.hosts none"},
		{name: "a service is seen late", references: listed(corev1.PodRunning), run: hosts(10*time.Second, "none", corev1.PodRunning, pastEveryDeadline), violation: "data.hosts none"},
		{name: "an edit meets it at work", references: against(rerun(time.Minute, true, time.Minute)), run: rerun(time.Second, false, pastEveryDeadline)},
		{name: "it is never run again", references: against(rerun(time.Minute, false, time.Minute)), run: rerun(time.Minute, false, pastEveryDeadline)},
		{name: "ran twice", references: reference, violation: "made 3 pods of one role", run: servedWidget(1, running, time.Minute, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Delete(theOperator, createWorkers(b, widget, 1, 2)[0])
			createWorkers(b, widget, 1, 2)
		})},
		{name: "may yet recover", references: reference, run: servedWidget(2, "{phase: Failed}", time.Minute), undecided: true},
		{name: "counters and times", references: reference, run: servedWidget(2, `{phase: Running, readyReplicas: 2, retries: 4, since: "2000-01-01T00:09:00Z", lastError: x}`, time.Minute)},
		{name: "over budget", abstention: "FaultBudget", references: reference, run: failed(failures(3, injected500))},
		{name: "larger budget", rules: judge.Rules{FaultBudget: 3}, references: reference, run: failed(failures(3, injected500)), violation: "Failed"},
		{name: "forbidden is final", abstention: "refused for good", references: reference, run: failed(failures(1, trace.Reply{Code: http.StatusForbidden, Fault: "forbid"}))},
		{name: "long pause", abstention: "held the operator up", references: reference, run: failed(func(b *tracetest.Builder, _ *unstructured.Unstructured) {
			b.Process(theOperator, trace.ProcessPaused)
			b.Wait(5 * time.Minute)
			b.Process(theOperator, trace.ProcessResumed)
		})},
		{name: "child's field", references: against(secret("a", time.Minute)), run: secret("b", pastEveryDeadline), violation: "configmaps/web has data.key b, against a"},
		{name: "varies anyway", references: against(secret("a", time.Minute), secret("c", time.Minute)), run: secret("b", pastEveryDeadline)},
		{name: "another writer's label, copied", run: secret("a", time.Minute), references: against(servedWidget(2, running, time.Minute, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			widget.SetLabels(map[string]string{"other": "1"})
			b.Put("other-writer", widget)
			b.Put(theOperator, &corev1.ConfigMap{ObjectMeta: tracetest.Meta("web", widget, "other", "1")})
		}))},
		{name: "embedded time", references: against(secret("at=946684800", time.Minute)), run: secret("at=946684807", pastEveryDeadline)},
		{name: "ignored", rules: judge.Rules{IgnoreFields: []string{"data"}}, references: against(secret("a", time.Minute)), run: secret("b", pastEveryDeadline)},
	})
}

func TestTwoPhasesInWhichToStickAreTwoBugs(t *testing.T) {
	reference := servedWidget(2, "{phase: Running}", time.Minute)
	causeOf := func(phases ...string) string {
		run := servedWidget(2, "{phase: "+phases[0]+"}", pastEveryDeadline, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			for _, phase := range phases {
				reportStatus(b, widget, "{phase: "+phase+"}")
			}
		})
		return judge.Check(everything, runsOf(run, judge.WithoutFaults, reference)).Violations[0].Cause
	}
	assert.NotEqual(t, causeOf("Pending"), causeOf("Updating"))
	assert.Equal(t, causeOf("Pending", "Updating"), causeOf("Updating"))
	assert.NotEqual(t, causeOf("Pending", "Failed"), causeOf("Updating", "Failed"))
	assert.Equal(t, causeOf("Pending", "Failing", "Failed"), causeOf("Pending", "Failed"))
}

func TestAWriteThatIsGivenUpIsOneBug(t *testing.T) {
	causeOf := func(missing string, retried bool) string {
		reference := servedWidget(2, "{conditions: [{type: "+missing+`, status: "True"}]}`, time.Minute)
		run := servedWidget(2, "{}", pastEveryDeadline, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			call := trace.Call{Verb: "update", Ref: tracetest.RefOf(widget), Subresource: "status", Function: "report"}
			if b.Call(call, trace.Reply{Code: 500, Fault: "server-error"}); retried {
				b.Call(call, trace.Reply{Code: 200})
			}
		})
		return judge.Check(everything, runsOf(run, judge.WithoutFaults, reference)).Violations[0].Cause
	}
	assert.Equal(t, "report gives up on widgets/status", causeOf("Ready", false))
	assert.Equal(t, "report gives up on widgets/status", causeOf("Scaled", false))
	assert.NotEqual(t, causeOf("Ready", true), causeOf("Scaled", true))
}

package invariants

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

// silenceLimit is how long a driver may be short of executors and give no reason.
const silenceLimit = 2 * time.Minute

// passingReasons explain a shortage only for a while, so none may outlast the deadline.
var passingReasons = []string{facts.ShortRequesting, facts.ShortBackingOff, facts.ShortAPIError}

func checkExecutorTarget(e *properties.Evidence) {
	for _, d := range drivers(e.Trace) {
		statuses := slices.Collect(d.all(facts.ExecutorStatus))
		for i, status := range statuses {
			e.Judged()
			due, bounded := shortageEnds(e, status)
			if !bounded || i+1 < len(statuses) && statuses[i+1].At <= due || !d.runsAt(due) || e.Await(due) {
				continue
			}
			cause, text, write := obstacle(d.pods(e.Trace, due))
			if reason := status.Fields[facts.KeyReason]; reason != "" {
				cause, text = reason, "it only said "+reason
			}
			e.Violate(cause, []*trace.Event{lastFailure(d, status), status, write}, "%s ran with %d of %d executors for %s and did not say why: %s",
				d.app(), number(status, facts.KeyRunning), number(status, facts.KeyTarget), (due - status.At).Round(time.Second), text)
		}
	}
}

// shortageEnds returns the time by which another status must follow this one, if one must.
func shortageEnds(e *properties.Evidence, status *trace.Event) (due time.Duration, bounded bool) {
	reason := status.Fields[facts.KeyReason]
	switch {
	case number(status, facts.KeyRunning) >= number(status, facts.KeyTarget):
		return 0, false
	case reason == "":
		return status.At + silenceLimit, true
	}
	// A pod that the driver has not seen is waited for for ten minutes.
	return max(status.At+11*time.Minute, e.Deadline()), slices.Contains(passingReasons, reason)
}

func lastFailure(d *driver, at *trace.Event) (last *trace.Event) {
	for failure := range d.all(facts.ExecutorFailed) {
		if before(failure, at) {
			last = failure
		}
	}
	return last
}

// obstacle says what the API shows of the executors that are missing.
func obstacle(pods []*trace.Event) (cause, text string, write *trace.Event) {
	for _, write := range pods {
		pod, ok := write.Change.Object.(*corev1.Pod)
		if !ok || pod.Status.Phase == corev1.PodRunning || pod.Labels["spark-exec-inactive"] == "true" {
			continue
		}
		for _, c := range pod.Status.InitContainerStatuses {
			if ended := c.State.Terminated; ended != nil && ended.ExitCode != 0 {
				return "init-container", fmt.Sprintf("the init container %s of %s failed, and the pod was not replaced", c.Name, pod.Name), write
			}
		}
		return "not-running", fmt.Sprintf("%s stayed %s, and was not replaced", pod.Name, pod.Status.Phase), write
	}
	return "idle", "it neither asked for more nor ended", nil
}

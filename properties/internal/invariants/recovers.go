package invariants

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// checkRecovers judges services: subjects whose pods still serve at the end of a healthy run.
func checkRecovers(e *judge.Evidence) {
	h := e.History()
	if !e.Run().Disrupted() {
		return
	}
	pairs := e.Survivors(judge.Healthy)
	for _, pair := range pairs {
		wanted := math.MaxInt
		for _, reference := range pair.References {
			wanted = min(wanted, servingPods(reference))
		}
		if wanted == 0 {
			continue
		}
		e.Judged()
		serving, unready := servingPods(pair.Side), pair.Unreached(h.End())
		if serving >= wanted && unready == nil || pair.Failed() || fields.StatusOf(pair.Subject.Latest()).Done() {
			continue
		}
		if doubt := pair.Doubt(pairs); doubt != "" {
			e.Abstain(doubt)
			continue
		}
		if slices.ContainsFunc(pair.Family(), outlivedBySidecar) {
			e.Abstain("a container ended for good and its sidecar runs on, which a real sidecar might not")
			continue
		}
		// An edit that came while pods were down may have been taken otherwise.
		if serving > 0 && unready == nil && len(pair.Edits()) > 0 {
			e.Abstain("an edit met the operator at another point of its work than in the reference")
			continue
		}
		if e.Await(e.Deadline() + pair.Needs()) {
			continue
		}
		story := []*trace.Event{pair.Subject.Created(), e.LastFault(), pair.Subject.LastWrite(), h.Heal()}
		if serving < wanted {
			// With some pods left it still serves, and the operator may be content.
			e.Judge(serving == 0 || unready != nil, pair.Subject.Resource+" pods", story, "%s after healing, %s has %s ready, against %d with no pod or node fault",
				e.Rules.Deadline, pair.Subject.Ref, words.Count(serving, "pod"), wanted)
			continue
		}
		e.Violate(unready.Cause, story, "%s after healing, %s with no pod or node fault", e.Rules.Deadline, unready.Text)
	}
}

func outlivedBySidecar(o *history.Object) bool {
	pod, ok := o.Latest().(*corev1.Pod)
	return ok && o.Doomed == nil && pod.Status.Phase == corev1.PodRunning && pod.Spec.RestartPolicy == corev1.RestartPolicyNever &&
		slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated != nil })
}

func servingPods(side outcome.Side) (count int) {
	for _, o := range side.Family() {
		if history.Ready(o.At(side.Run.End())) {
			count++
		}
	}
	return count
}

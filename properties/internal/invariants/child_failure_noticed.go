package invariants

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// podFailure is a stretch of time in which a pod was dead or could not start.
type podFailure struct {
	pod     *history.Object
	subject *history.Object
	onset   *trace.Event
	// end is nil while it lasts.
	end *trace.Event
}

// checkChildFailureNoticed judges pods that an operator made itself. Those of a
// Deployment or a Job show in that object's status.
func checkChildFailureNoticed(e *judge.Evidence) {
	h := e.History()
	for _, pod := range h.Objects {
		if pod.Resource != "pods" || !h.IsOperator(pod.Maker()) || h.Subject(pod) == nil {
			continue
		}
		failure := podFailure{pod: pod, subject: h.Subject(pod)}
		for _, write := range pod.Writes {
			switch {
			case failure.onset == nil && podTrouble(write.Change.Object) != "" && write.Change.Object.GetDeletionTimestamp() == nil && write != pod.Gone:
				failure.onset = write
			case failure.onset != nil && (write == pod.Doomed || podRecovered(write.Change.Object)):
				failure.end = write
				judgePodFailure(e, failure)
				failure.onset, failure.end = nil, nil
			}
		}
		if failure.onset != nil {
			judgePodFailure(e, failure)
		}
	}
}

// podTrouble says, to follow "has", why an object is a pod that does no work.
func podTrouble(object trace.Object) string {
	pod, ok := object.(*corev1.Pod)
	switch {
	case !ok:
		return ""
	case pod.Status.Phase == corev1.PodFailed:
		return "been Failed"
	case outcome.Unschedulable(pod):
		return "been unschedulable"
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting := status.State.Waiting; {
		case waiting == nil:
		case strings.Contains(waiting.Reason, "Image"):
			return "been unable to pull its image"
		case waiting.Reason == "CrashLoopBackOff" || strings.HasSuffix(waiting.Reason, "Error"):
			return "been unable to start its containers"
		}
	}
	return ""
}

func podRecovered(object trace.Object) bool {
	pod, ok := object.(*corev1.Pod)
	return !ok || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodRunning && podTrouble(pod) == ""
}

func judgePodFailure(e *judge.Evidence, failure podFailure) {
	e.Judged()
	h := e.History()
	over := failure.end
	if doomed := failure.subject.Doomed; doomed != nil && (over == nil || doomed.Seq < over.Seq) {
		over = doomed
	}
	if over != nil && over.At < failure.onset.At+e.Rules.Notice {
		return
	}
	until := h.End()
	if over != nil {
		until = over.Seq
	}
	if failure.answered(h, until) {
		return
	}
	due := failure.due(h, until, e.Rules.Notice)
	if over != nil && over.At < due || over == nil && e.Await(due) {
		return
	}
	status := fields.StatusOf(failure.subject.At(until))
	if e.Reader().Failed(failure.subject.Ref, failure.subject.At(until)) || status.Done() || failure.shownAsUnready(h, status, until) {
		return
	}
	trouble := podTrouble(failure.onset.Change.Object)
	written := failure.subject.Before(until)
	// An owner that reports nothing at all may be meant to be that simple.
	e.Judge(status.HasState(), failure.subject.Resource+" "+trouble, []*trace.Event{failure.pod.Created(), written[len(written)-1], failure.onset},
		"%s has %s for %s, but it was not replaced and %s shows nothing of it", failure.pod.Ref, trouble, roughly(due-failure.onset.At), failure.subject.Ref)
}

// answered reports whether the operator replaced the pod, changed the owner's status
// or tried to record a warning while the pod was down.
func (o podFailure) answered(h *history.History, until int) bool {
	during := func(e *trace.Event) bool { return e.Seq > o.onset.Seq && e.Seq < until && h.IsOperator(e.Process) }
	return slices.ContainsFunc(h.Family(o.subject), func(sibling *history.Object) bool {
		return sibling.Resource == "pods" && during(sibling.Created())
	}) || slices.ContainsFunc(o.subject.Writes, func(write *trace.Event) bool {
		return during(write) && fields.StatusOf(write.Change.Object).HasNews(fields.StatusOf(write.Change.Previous))
	}) || slices.ContainsFunc(h.All(trace.Write), func(write *trace.Event) bool {
		event, ok := write.Change.Object.(*corev1.Event)
		return ok && during(write) && (event.InvolvedObject.UID == o.subject.UID || event.InvolvedObject.UID == o.pod.UID) &&
			(event.Type == corev1.EventTypeWarning || strings.Contains(event.Message, o.pod.Name) && write.At > o.onset.At+time.Second)
	}) || slices.ContainsFunc(h.Exchanges, func(x *history.Exchange) bool {
		return x.Resource == "events" && during(x.Request) && x.Failed()
	})
}

// due is when the operator has had the notice period free of faults of its own. An
// outage earns as long again, since its back-off has grown meanwhile.
func (o podFailure) due(h *history.History, until int, notice time.Duration) time.Duration {
	free := o.onset.At
	hinder := func(at time.Duration) { free = max(free, at) }
	for _, fault := range h.All(trace.Fault) {
		family := history.Family(fault)
		switch {
		case fault.Seq >= until:
		case family == "watch" || family == "process":
			hinder(o.firstSeen(h))
			hinder(fault.At)
		case family == "request":
			hinder(fault.At)
		}
	}
	for _, event := range h.All(trace.Process) {
		if event.Seq < until && h.IsOperator(event.Process) {
			hinder(event.At)
		}
	}
	for _, x := range h.Exchanges {
		if x.Response != nil && x.Response.Seq < until && x.Response.Reply.Fault != "" && h.IsOperator(x.Process) {
			hinder(x.Response.At + x.Response.Reply.RetryAfter)
		}
	}
	return free + notice + min(free-o.onset.At, judge.DefaultDeadline)
}

// firstSeen is when an operator was shown the trouble or, if none was, the healing.
func (o podFailure) firstSeen(h *history.History) time.Duration {
	for _, sighting := range h.Sightings(o.pod) {
		if sighting.Revision >= o.onset.Change.Revision {
			return sighting.At
		}
	}
	return h.HealedAt()
}

func (o podFailure) shownAsUnready(h *history.History, status fields.Status, until int) bool {
	pods := 0
	for _, sibling := range h.Family(o.subject) {
		if sibling.Resource == "pods" && (sibling.Active(until) || sibling == o.pod) {
			pods++
		}
	}
	var versions []fields.Status
	for _, subject := range h.Subjects {
		if subject.Resource == o.subject.Resource {
			for _, write := range subject.Writes {
				versions = append(versions, fields.StatusOf(write.Change.Object))
			}
		}
	}
	return status.Unready(pods, versions)
}

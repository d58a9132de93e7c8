package report

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

const maxSummaryLines = 40

// Summary tells how a run went, in indented lines: its steps and faults, and the
// lives of the user's objects and of pods.
func Summary(t *trace.Trace) string {
	t, _ = t.Redacted()
	return layout(t, summaryLines(t))
}

func summaryLines(t *trace.Trace) []line {
	var lines []line
	users := map[types.UID]bool{}
	faulted, start := false, origin(t)
	for _, e := range t.Events {
		faulted = faulted || e.Type == trace.Fault
		switch {
		case e.Type == trace.Step, e.Type == trace.Fault, faulted && isHeal(e):
			lines = append(lines, lineOf(t, e))
		case e.Type == trace.Process && t.Role(e.Process) == trace.RoleOperator && (e.Life > 1 && e.Name == trace.ProcessStarted || e.Name == trace.ProcessPanicked):
			lines = append(lines, lineOf(t, e))
		case e.Type == trace.Write && e.At >= start:
			if e.Process == trace.User && e.Change.Type == watch.Added && !isPlumbing(e.Change.Ref) {
				users[e.Change.UID] = true
			}
			if news := lifeEvent(e, users[e.Change.UID]); news != "" {
				l := line{event: e, label: "object", text: e.Change.Ref.String() + " " + news}
				if trouble := troubleOf(e.Change.Object); trouble != "" && e.Change.Type == watch.Modified {
					l.below = []string{trouble}
				}
				lines = append(lines, l)
			}
		}
	}
	kept := func(l line) bool { return l.event.Type != trace.Write || users[l.event.Change.UID] }
	return shorten(foldFaults(lines, func(line) bool { return false }), maxSummaryLines, kept)
}

// lifeEvent says what a write did to the life of a user's object or a pod, if anything.
func lifeEvent(write *trace.Event, users bool) string {
	c := write.Change
	switch {
	case !users && c.Resource != "pods":
		return ""
	case c.Type == watch.Added && users:
		return "" // Its step says so.
	case c.Type == watch.Added:
		return "created"
	case c.Type == watch.Deleted:
		return "deleted"
	}
	if state := stateOf(c.Object); state != "" && state != stateOf(c.Previous) {
		return "is " + state
	}
	return ""
}

// isPlumbing reports whether a resource sets a cluster up or keeps its books, and so
// seldom has a part in a story.
func isPlumbing(ref trace.Ref) bool {
	switch ref.Resource {
	case "events", "leases", "customresourcedefinitions", "namespaces", "serviceaccounts", "storageclasses", "priorityclasses", "endpoints", "endpointslices":
		return true
	default:
		return ref.Group == "rbac.authorization.k8s.io" || ref.Group == "admissionregistration.k8s.io" || ref.Name == "kube-root-ca.crt"
	}
}

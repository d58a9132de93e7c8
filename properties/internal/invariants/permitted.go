package invariants

import (
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/policy/rbac"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func checkPermitted(e *judge.Evidence) {
	h := e.History()
	if !slices.ContainsFunc(h.All(trace.Process), func(start *trace.Event) bool { return start.Fields["serviceAccount"] != "" }) {
		return
	}
	e.Judged()
	revoked := firstRevocation(h)
	for _, x := range h.Exchanges {
		if x.Response == nil || len(x.Response.Reply.Denied) == 0 {
			continue
		}
		if revoked < x.Response.Seq {
			e.Abstain("the run took a role or a binding away")
			return
		}
		var rules, markers []string
		for _, p := range x.Response.Reply.Denied {
			p.Name = ""
			rules, markers = append(rules, p.String()), append(markers, rbac.Marker(p))
		}
		cause := strings.Join(slices.Compact(rules), ", ")
		if e.Recorded(false, cause) {
			continue
		}
		where := "one of its libraries"
		if x.Source != "" {
			where = x.Source
		}
		e.Judge(needsIt(h, x), cause, []*trace.Event{x.Request, x.Response}, "the roles of %s do not allow %s, which %s asks for; add %s",
			h.Who(x.Process), x.Call, where, strings.Join(slices.Compact(markers), " and "))
	}
}

// firstRevocation returns where someone other than an operator first changed or deleted a
// role or a binding, as deleting a namespace does. After that a refusal may be rightful.
func firstRevocation(h *history.History) int {
	for _, write := range h.All(trace.Write) {
		if write.Change.Group == rbacv1.GroupName && write.Change.Previous != nil && !h.IsOperator(write.Process) && len(h.Lives) > 0 && write.Seq > h.Lives[0].Started.Seq {
			return write.Seq
		}
	}
	return h.End()
}

// needsIt tells a need from a look at whether something optional is there. An informer
// makes its requests itself, and never gives up.
func needsIt(h *history.History, x *history.Exchange) bool {
	if x.Mutates() || x.Verb == "watch" || x.Source == "" || x.Subresource == "exec" {
		return true
	}
	complains := func(event *trace.Event) bool {
		return event.Seq > x.Response.Seq && event.Process == x.Process && event.Name != "info" && strings.Contains(event.Message, x.Response.Reply.Message)
	}
	return slices.ContainsFunc(h.All(trace.Log), complains) || slices.ContainsFunc(h.All(trace.Process), complains)
}

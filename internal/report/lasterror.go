package report

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// lastError tells the operator's last error for the object that a violation is about.
// It returns "" if there was none, or if the story has it already.
func lastError(t *trace.Trace, v trace.Violation) string {
	h, told := history.New(t), toldEvents(t, v)
	subject := subjectOf(h, v, told)
	if subject == nil {
		return ""
	}
	e := lastLogged(h, subject)
	if e == nil {
		e = lastRefused(h, subject)
	}
	if e == nil || slices.Contains(told, e.Seq) {
		return ""
	}
	text := phrase(e.Message, e.Fields["err"], e.Fields["error"])
	if e.Type == trace.Response {
		text = phrase(describe(t, e)+":", e.Reply.Message, by("at ", e.Call.Source))
	}
	text, _, _ = strings.Cut(text, "\n")
	return clip(Printable(fmt.Sprintf("the operator's last for %s, at %s: %s", subject.Ref, clock(e.At-origin(t)), text)), 2*maxText)
}

// subjectOf returns the user's object that the last of the told events bear on, or nil.
func subjectOf(h *history.History, v trace.Violation, told []int) *history.Object {
	for _, seq := range slices.Backward(told) {
		var found *history.Object
		switch e := h.Events[seq]; {
		case e.Type == trace.Write:
			found = h.Subject(h.ByUID(e.Change.UID))
		case e.Call != nil:
			found = addressee(h, e)
		}
		if found != nil && (v.Comparison == nil || found.Ref == v.Comparison.Subject) {
			return found
		}
	}
	if v.Comparison != nil {
		return h.Named(v.Comparison.Subject, h.End())
	}
	return nil
}

// addressee returns the user's object for whose sake an event's call was made, or nil.
func addressee(h *history.History, e *trace.Event) *history.Object {
	if o := h.Named(e.Call.Ref, e.Seq); o != nil {
		return h.Subject(o)
	}
	return h.Guess(e.Call.Ref, e.Call.Labels, e.Seq)
}

// lastLogged knows an object by the fields that controller-runtime logs, or by its work queue key.
func lastLogged(h *history.History, subject *history.Object) *trace.Event {
	key := regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimPrefix(subject.Namespace+"/"+subject.Name, "/"), "")) + `($|[^\w-])`)
	for _, e := range slices.Backward(h.All(trace.Log)) {
		if e.Name != "error" || !h.IsOperator(e.Process) || e.Seq < subject.Created().Seq {
			continue
		}
		if e.Fields["name"] == subject.Name && e.Fields["namespace"] == subject.Namespace || key.MatchString(e.Message+" "+describeFields(e.Fields)) {
			return e
		}
	}
	return nil
}

// lastRefused leaves out what a fault refused, which the story has, and asking whether something exists.
func lastRefused(h *history.History, subject *history.Object) *trace.Event {
	for _, e := range slices.Backward(h.All(trace.Response)) {
		refused := e.Reply.Code >= http.StatusBadRequest && e.Reply.Code != http.StatusNotFound && e.Reply.Fault == ""
		if refused && h.IsOperator(e.Process) && !history.Bookkeeping(e.Call.Ref) && addressee(h, e) == subject {
			return e
		}
	}
	return nil
}

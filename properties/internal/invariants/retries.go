package invariants

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

const (
	// Fewer failures in a row are a race that the next try wins.
	persistentFailures = 5
	// The back-off of client-go's work queues, which controller-runtime uses too.
	firstBackOff, longestBackOff = 5 * time.Millisecond, 1000 * time.Second
)

// nextRetry is the latest time at which work that failed at these events would be tried again.
func nextRetry(failures []*trace.Event) time.Duration {
	last := failures[len(failures)-1].At
	wait := firstBackOff << min(len(failures), 20)
	if len(failures) > 1 {
		wait = max(wait, 2*(last-failures[len(failures)-2].At))
	}
	return last + min(wait, longestBackOff) + 10*time.Second
}

// goesOnFailing reports whether failures, which are in order, outlast the deadline.
// While that cannot be known, it has the run go on.
func goesOnFailing(e *judge.Evidence, failures []*trace.Event) bool {
	next := nextRetry(failures)
	if len(failures) < persistentFailures || next < e.Trace.Duration() {
		return false
	}
	if failures[len(failures)-1].At >= e.Deadline() {
		return true
	}
	// A success leaves no sign, so only the next failure shows that there was none.
	e.Await(max(next, e.Trace.Duration()) + time.Second)
	return false
}

// judgePersistentFailure judges work that fails for good. With only the author's own
// samples there is no excuse. After a change or a fault there is: telling the user.
func judgePersistentFailure(e *judge.Evidence, subject *history.Object, first, last *trace.Event, cause string, story []*trace.Event, message string) {
	h := e.History()
	if !pristine(e) && slices.ContainsFunc(h.Subjects, func(o *history.Object) bool {
		return (subject == nil || o == subject) && toldTheUser(e, o, first, last)
	}) {
		e.Abstain("work went on failing after a change, and the status or an event says so")
		return
	}
	// An operator can hardly be asked to do without what the user took away.
	withdrawn := slices.ContainsFunc(h.Subjects, func(o *history.Object) bool {
		return o != subject && (subject == nil || o.Resource != subject.Resource) && o.Doomed != nil && h.IsOutsider(o.Doomed.Process) &&
			h.Named(o.Ref, h.End()) == o && (subject == nil || subject.Doomed == nil) && slices.ContainsFunc(h.Subjects, isLive)
	})
	// Nor to make sense of a list item that says nothing.
	blank := !pristine(e) && slices.ContainsFunc(h.Subjects, func(o *history.Object) bool {
		object, ok := o.Latest().(*unstructured.Unstructured)
		return ok && o.Doomed == nil && hasBlankItem(object.Object["spec"])
	})
	e.Judge(!withdrawn && !blank, cause, story, "%s", message)
}

func hasBlankItem(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(value)), hasBlankItem)
	case []any:
		return slices.ContainsFunc(value, func(item any) bool {
			object, isObject := item.(map[string]any)
			return isObject && len(object) == 0 || hasBlankItem(item)
		})
	}
	return false
}

func isLive(o *history.Object) bool { return o.Doomed == nil && !history.Supporting(o.Ref) }

// pristine reports whether nothing happened but that the author's samples were created.
func pristine(e *judge.Evidence) bool {
	h := e.History()
	return h.Last(trace.Fault) == nil && !slices.ContainsFunc(h.All(trace.Step), func(step *trace.Event) bool {
		return step.Name != "apply" || step.Fields["generated"] != ""
	})
}

// toldTheUser reports whether a subject's status shows trouble, or a warning event about it came since.
func toldTheUser(e *judge.Evidence, subject *history.Object, since, failure *trace.Event) bool {
	if e.Reader().Failed(subject.Ref, subject.Latest()) || quotes(subject, failure) {
		return true
	}
	h := e.History()
	return slices.ContainsFunc(h.All(trace.Write), func(write *trace.Event) bool {
		event, ok := write.Change.Object.(*corev1.Event)
		return ok && write.At >= since.At-time.Second && h.IsOperator(write.Process) && event.Type == corev1.EventTypeWarning && event.InvolvedObject.UID == subject.UID
	})
}

// quotes reports whether a subject's status has three words in a row of an error, or all of a short one.
func quotes(subject *history.Object, failure *trace.Event) bool {
	text := strings.TrimPrefix(failure.Message, reconcileError+": ")
	if failure.Reply != nil {
		text = failure.Reply.Message
	}
	words := strings.Fields(text)
	span := min(len(words), 3)
	for _, value := range fields.StatusOf(subject.Latest()) {
		for i := 0; span > 0 && i+span <= len(words); i++ {
			if strings.Contains(value, strings.Join(words[i:i+span], " ")) {
				return true
			}
		}
	}
	return false
}

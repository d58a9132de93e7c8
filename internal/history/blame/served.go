package blame

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/sim/trace"
)

// Terms are what judging a session of squall serve takes beside its events and rules.
// A note at the end of the trace holds them, so that a saved trace is judged alike.
type Terms struct {
	// Doubtful names the processes that may stand for several programs.
	Doubtful []string
	// Strict makes every hint binding, and WantsFault means that the scenario had faults.
	Strict, WantsFault bool
}

const termsName = "served"

// Event returns the note that holds the terms.
func (t Terms) Event(at time.Duration) *trace.Event {
	return &trace.Event{Type: trace.Note, At: at, Name: termsName, Message: "this trace is from squall serve", Fields: map[string]string{
		"doubtful": strings.Join(t.Doubtful, " "), "strict": strconv.FormatBool(t.Strict), "wantsFault": strconv.FormatBool(t.WantsFault),
	}}
}

// IsTerms reports whether e is the note that marks a session's trace, which is no news to a reader.
func IsTerms(e *trace.Event) bool { return e.Type == trace.Note && e.Name == termsName }

// TermsOf reports false for a trace that is not a session's.
func TermsOf(record *trace.Trace) (Terms, bool) {
	at := slices.IndexFunc(record.Events, IsTerms)
	if at < 0 {
		return Terms{}, false
	}
	fields := record.Events[at].Fields
	return Terms{Doubtful: strings.Fields(fields["doubtful"]), Strict: fields["strict"] == "true", WantsFault: fields["wantsFault"] == "true"}, true
}

// Fair keeps as a warning what a program cannot fairly be blamed for.
func (t Terms) Fair(record *trace.Trace, findings []trace.Violation) (violations, warnings []trace.Violation) {
	for _, v := range findings {
		if v.Invariant == "watch-resumes" && tells(record, v, func(e *trace.Event) bool { return endedAsAsked(record, e) }) {
			continue
		}
		doubtful := tells(record, v, func(e *trace.Event) bool { return slices.Contains(t.Doubtful, e.Process) })
		if v.Warning = v.Warning || doubtful || excused(record, v); v.Warning {
			warnings = append(warnings, v)
		} else {
			violations = append(violations, v)
		}
	}
	return violations, warnings
}

// Gaps returns why the session tested nothing, if it did not.
func (t Terms) Gaps(record *trace.Trace) []string {
	if t.WantsFault && !slices.ContainsFunc(record.Events, func(e *trace.Event) bool { return e.Type == trace.Fault }) {
		return []string{"none of the scenario's faults fired, so nothing was tested"}
	}
	return nil
}

func tells(record *trace.Trace, v trace.Violation, fits func(*trace.Event) bool) bool {
	return slices.ContainsFunc(v.Events, func(seq int) bool { return seq >= 0 && seq < len(record.Events) && fits(record.Events[seq]) })
}

// excused reports whether something unmodelled may be the cause of v: it came first, or
// a process in v's story met it.
func excused(record *trace.Trace, v trace.Violation) bool {
	first := slices.IndexFunc(record.Events, func(e *trace.Event) bool { return e.Type == trace.Unmodelled })
	if first < 0 {
		return false
	}
	met := map[string]bool{}
	for _, e := range record.Events[first:] {
		// A feature is named once, but every request for it is refused.
		if e.Process != "" && (e.Type == trace.Unmodelled || e.Reply != nil && e.Reply.Code == http.StatusNotImplemented) {
			met[e.Process] = true
		}
	}
	return len(v.Events) == 0 || tells(record, v, func(e *trace.Event) bool { return e.Seq >= first || met[e.Process] })
}

// endedAsAsked reports whether end is a watch reaching the timeout that its client set.
// A script that watches for ten seconds owes nobody an eleventh.
func endedAsAsked(record *trace.Trace, end *trace.Event) bool {
	if end.Type != trace.WatchEnd || end.Name != trace.WatchClosed || record.Role(end.Process) != trace.RoleClient {
		return false
	}
	query, _ := url.ParseQuery(end.Call.Query) // what is left of a malformed one is what the server read
	seconds, _ := strconv.Atoi(query.Get("timeoutSeconds"))
	for request := range record.Of(trace.Request) {
		if request.Call == end.Call {
			return seconds > 0 && end.At-request.At >= time.Duration(seconds)*time.Second
		}
	}
	return false
}

package serve

import (
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/trace"
)

// terms are what judging a session takes beside its events and rules. A note at the end
// of the trace holds them, so that a saved trace is judged alike.
type terms struct {
	// doubtful names the processes that may stand for several programs.
	doubtful []string
	// strict makes every hint binding, and wantsFault means that the scenario had faults.
	strict, wantsFault bool
}

const termsName = "served"

func (s *session) terms() terms {
	return terms{
		doubtful: s.programs.doubtful(), wantsFault: len(s.Scenario.Faults) > 0,
		strict: reflect.DeepEqual(s.Suite.Rules.Strict, []trace.Match{{}}),
	}
}

func (t terms) event(at time.Duration) *trace.Event {
	return &trace.Event{Type: trace.Note, At: at, Name: termsName, Message: "this trace is from squall serve", Fields: map[string]string{
		"doubtful": strings.Join(t.doubtful, " "), "strict": strconv.FormatBool(t.strict), "wantsFault": strconv.FormatBool(t.wantsFault),
	}}
}

// IsTerms reports whether e is the note that marks a session's trace, which is no news to a reader.
func IsTerms(e *trace.Event) bool { return e.Type == trace.Note && e.Name == termsName }

// Judge judges the trace of a session. It reports false for any other trace.
func Judge(record *trace.Trace, rules properties.Rules) (properties.Outcome, bool) {
	at := slices.IndexFunc(record.Events, IsTerms)
	if at < 0 {
		return properties.Outcome{}, false
	}
	fields := record.Events[at].Fields
	t := terms{doubtful: strings.Fields(fields["doubtful"]), strict: fields["strict"] == "true", wantsFault: fields["wantsFault"] == "true"}
	return t.judge(record, rules), true
}

// judge keeps as a warning what a program cannot fairly be blamed for.
func (t terms) judge(record *trace.Trace, rules properties.Rules) properties.Outcome {
	if t.strict {
		rules.Strict = []trace.Match{{}}
	}
	o := properties.Outcome{Trace: record, Verdict: properties.Pass, Judgement: rules.Judge(record)}
	_, mask := record.Redacted()
	findings := slices.Concat(o.Violations, o.Warnings)
	o.Violations, o.Warnings = nil, nil
	for _, v := range findings {
		v.Message = mask(v.Message)
		if v.Invariant == "watch-resumes" && tells(record, v, func(e *trace.Event) bool { return endedAsAsked(record, e) }) {
			continue
		}
		doubtful := tells(record, v, func(e *trace.Event) bool { return slices.Contains(t.doubtful, e.Process) })
		if v.Warning = v.Warning || doubtful || excused(record, v); v.Warning {
			o.Warnings = append(o.Warnings, v)
		} else {
			o.Violations = append(o.Violations, v)
		}
	}
	if len(o.Violations) > 0 {
		o.Verdict = properties.Fail
		return o
	}
	if o.Inconclusive = record.Inconclusive(); t.wantsFault && len(o.FaultsFired()) == 0 {
		o.Inconclusive = append(o.Inconclusive, "none of the scenario's faults fired, so nothing was tested")
	}
	if len(o.Inconclusive) > 0 {
		o.Verdict = properties.Inconclusive
	}
	return o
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

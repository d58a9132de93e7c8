package serve

import (
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/trace"
)

// judge blames no program for a session that met something unmodelled: what it would
// have been blamed for stays as a warning.
func (s *session) judge(record *trace.Trace) properties.Outcome {
	o := properties.Outcome{Scenario: s.Scenario, Trace: record, Verdict: properties.Pass, Judgement: s.Suite.Rules.Judge(record)}
	unmodelled := len(slices.Collect(record.Of(trace.Unmodelled))) > 0
	_, mask := record.Redacted()
	findings := slices.Concat(o.Violations, o.Warnings)
	o.Violations, o.Warnings = nil, nil
	for _, v := range findings {
		v.Message = mask(v.Message)
		tells := func(fits func(*trace.Event) bool) bool {
			return slices.ContainsFunc(v.Events, func(seq int) bool { return fits(record.Events[seq]) })
		}
		if v.Invariant == "watch-resumes" && tells(func(e *trace.Event) bool { return endedAsAsked(record, e) }) {
			continue
		}
		if v.Warning = v.Warning || unmodelled || tells(func(e *trace.Event) bool { return s.programs.doubtful(e.Process) }); v.Warning {
			o.Warnings = append(o.Warnings, v)
		} else {
			o.Violations = append(o.Violations, v)
		}
	}
	if len(o.Violations) > 0 {
		o.Verdict = properties.Fail
	} else if o.Inconclusive = record.Inconclusive(); len(o.Inconclusive) > 0 {
		o.Verdict = properties.Inconclusive
	}
	return o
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

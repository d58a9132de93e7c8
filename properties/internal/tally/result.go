package tally

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/search"
	"github.com/squall/squall/sim/trace"
)

// ResultOf returns what a search keeps of a run once its trace is dropped.
func ResultOf(o play.Outcome) (worker.Result, error) {
	result := CountsOf(o)
	switch o.Verdict {
	case judge.Pass:
		return result, nil
	case judge.Inconclusive:
		result.Inconclusive = o.Inconclusive[0]
	case judge.Fail:
		for _, v := range o.Distinct() {
			result.Also = append(result.Also, worker.Failure{Problem: problemOf(v), Story: Story(o, v), Steps: len(o.Scenario.Steps), Faults: len(o.Scenario.Faults)})
		}
		result.Failure, result.Also = &result.Also[0], result.Also[1:]
	}
	text, err := o.Scenario.YAML()
	result.Scenario = string(text)
	return result, err
}

// CountsOf is [ResultOf] without the stories and the scenario, which are slow to make.
func CountsOf(o play.Outcome) worker.Result {
	result := worker.Result{Simulated: o.Trace.Duration(), Fired: play.FaultsFired(o.Trace), Judged: o.Judged, Hung: play.Hung(o.Trace)}
	mask := sync.OnceValue(o.Trace.Mask)
	if result.Reconciled = search.Answered(o.Trace); !result.Reconciled {
		result.Complaint = mask()(firstComplaint(o.Trace))
	}
	addSteps(&result, o.Trace, mask)
	for _, warning := range o.Warnings {
		result.Warnings = append(result.Warnings, problemOf(warning))
	}
	for _, abstention := range o.Abstained {
		result.Abstained = append(result.Abstained, worker.Problem{Invariant: abstention.Invariant, Message: abstention.Reason})
	}
	return result
}

// Story tells a violation, and then names the symptoms that follow from it.
func Story(o play.Outcome, v trace.Violation) string {
	return report.Story(o.Trace, v) + Symptoms(o, v)
}

// Symptoms has a line for each violation that follows from v.
func Symptoms(o play.Outcome, v trace.Violation) string {
	var lines strings.Builder
	for _, other := range o.Violations {
		for cause, follows := o.Follows[judge.IdentityOf(other)]; follows; cause, follows = o.Follows[cause] {
			if cause == judge.IdentityOf(v) {
				fmt.Fprintf(&lines, "\n  and so, %s: %s", other.Invariant, report.Printable(other.Message))
			}
		}
	}
	if lines.Len() > 0 {
		lines.WriteString("\n")
	}
	return lines.String()
}

func problemOf(v trace.Violation) worker.Problem {
	return worker.Problem{Invariant: v.Invariant, Cause: v.Cause, Message: v.Message}
}

// addSteps adds which objects the server took from the user, which steps it refused, and what the world remarked.
func addSteps(result *worker.Result, record *trace.Trace, mask func() func(string) string) {
	result.Samples = map[string]worker.Sample{}
	generated, faulted := map[trace.Ref]bool{}, false
	for _, event := range record.Events {
		switch {
		case event.Type == trace.Fault:
			faulted = true
		case event.Type == trace.Note && event.Process == "" && event.Name == "" && event.Stack == "":
			result.Notes = append(result.Notes, mask()(event.Message))
		case event.Process != trace.User:
		case event.Type == trace.Step:
			generated[event.Ref] = event.Fields["generated"] != ""
		case event.Type == trace.Write:
			result.Samples[event.Change.Ref.String()] = worker.Sample{Accepted: true}
		case event.Type == trace.Note:
			reason := mask()(event.Message)
			result.Refused = append(result.Refused, fmt.Sprintf("%.240s", reason))
			if sample := result.Samples[event.Ref.String()]; !sample.Accepted && !generated[event.Ref] {
				if sample.Refusals++; !faulted {
					sample.Refusals = max(sample.Refusals, worker.TooManyRefusals)
				}
				result.Samples[event.Ref.String()] = worker.Sample{Refusals: sample.Refusals, Reason: cmp.Or(sample.Reason, reason)}
			}
		}
	}
}

// firstComplaint is the first refused step or logged error.
func firstComplaint(t *trace.Trace) string {
	for _, event := range t.Events {
		if event.Type == trace.Fault {
			break
		}
		if event.Type == trace.Note && event.Process == trace.User || event.Type == trace.Log && event.Name == "error" {
			return event.Message
		}
	}
	return ""
}

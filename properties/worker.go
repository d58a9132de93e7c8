package properties

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// takenBySoak does a soak's work if this process is one of its workers, and reports
// whether that leaves [Verify] nothing to do.
func takenBySoak(t *testing.T, suite Suite, id suiteID) bool {
	conn := worker.Connect()
	if conn == nil {
		return false
	}
	if conn.Suite != "" && conn.Suite != id.String() {
		return true
	}
	if isolatedChild() {
		return false
	}
	if conn.Suite != "" {
		*isolateFlag = conn.Isolate
	}
	c, err := newCheck(t, suite, id)
	if err != nil {
		conn.Send(worker.Reply{Error: fmt.Sprintf("%s: %v", id, err)})
		return true
	}
	description := worker.Suite{ID: id.String(), Test: testPattern(t), Exact: exact.Enabled(), Faults: c.kinds}
	for _, invariant := range suite.Rules.enabled() {
		description.Invariants = append(description.Invariants, invariant.Name)
	}
	conn.Send(worker.Reply{Suite: &description})
	if conn.Suite != "" {
		for request := range conn.Requests {
			c.beforeRun = func(scenario scenarios.Scenario) { conn.Send(signOfLife(request, scenario)) }
			conn.Send(c.answer(request))
		}
	}
	return true
}

func signOfLife(request worker.Request, scenario scenarios.Scenario) worker.Reply {
	if !request.Announce {
		return worker.Reply{}
	}
	text, _ := scenario.YAML() // with none, the supervisor still has the seed
	return worker.Reply{Playing: string(text)}
}

func (c *check) answer(request worker.Request) worker.Reply {
	work := c.replayForSoak
	if request.Action == worker.Try {
		work = c.tryForSoak
	}
	result, err := work(request)
	if _, died := errors.AsType[*exec.ExitError](err); died && c.isolated != nil {
		return worker.Reply{Died: err.Error()}
	} else if err != nil {
		return worker.Reply{Error: err.Error()}
	}
	result.MemoryBytes = worker.Memory()
	return worker.Reply{Result: &result}
}

func (c *check) tryForSoak(request worker.Request) (worker.Result, error) {
	outcome, err := c.Try(c.t, request.Seed)
	if err != nil {
		return worker.Result{}, err
	}
	result, err := resultOf(outcome)
	if err != nil || !request.Repeat || !outcome.Trace.Exact || result.Hung {
		return result, err
	}
	again, err := c.Try(c.t, request.Seed)
	if err != nil {
		return result, err
	}
	return resultOfRepeat(outcome, again)
}

// resultOfRepeat keeps a violation that only the second play met.
func resultOfRepeat(first, again Outcome) (worker.Result, error) {
	kept := first
	if first.Verdict != Fail && again.Verdict == Fail {
		kept = again
	}
	result, err := resultOf(kept)
	result.Repeated, result.Differed, result.Hung = true, again.Trace.Digest() != first.Trace.Digest(), again.hung()
	return result, err
}

// replayForSoak gives a failure that is to be shrunk several chances to show again,
// as a race may need on the stock runtime.
func (c *check) replayForSoak(request worker.Request) (worker.Result, error) {
	scenario, err := scenarios.Parse("the soak's scenario", []byte(request.Scenario))
	if err != nil {
		return worker.Result{}, err
	}
	for range replays {
		outcome, err := c.Play(c.t, scenario)
		if err != nil {
			return worker.Result{}, err
		}
		if request.Action == worker.Play {
			return resultOf(outcome)
		}
		at := slices.IndexFunc(outcome.Violations, func(v trace.Violation) bool {
			return v.Invariant == request.Invariant && v.Cause == request.Cause
		})
		if at >= 0 {
			outcome.Violations = outcome.Violations[at:]
			return resultOfFinding(c.Shrink(c.t, outcome))
		}
		if outcome.hung() {
			break
		}
	}
	return worker.Result{}, nil
}

func resultOfFinding(finding Finding) (worker.Result, error) {
	finding.Violations = []trace.Violation{finding.Violation}
	result, err := resultOf(finding.Outcome)
	result.Failure.Story = finding.String()
	return result, err
}

func resultOf(o Outcome) (worker.Result, error) {
	result := worker.Result{Simulated: o.Trace.Duration(), Fired: o.FaultsFired(), Judged: o.Judged, Hung: o.hung()}
	problem := func(v trace.Violation) worker.Problem {
		return worker.Problem{Invariant: v.Invariant, Cause: v.Cause, Message: v.Message}
	}
	if result.Reconciled = answeredWorkload(o.Trace); !result.Reconciled {
		result.Complaint = firstComplaint(o.Trace)
	}
	result.Samples = samplesOf(o.Trace)
	for _, warning := range o.Warnings {
		result.Warnings = append(result.Warnings, problem(warning))
	}
	switch o.Verdict {
	case Pass:
		return result, nil
	case Inconclusive:
		result.Inconclusive = o.Inconclusive[0]
	case Fail:
		result.Failure = &worker.Failure{
			Problem: problem(o.Violations[0]), Story: report.Story(o.Trace, o.Violations[0]),
			Steps: len(o.Scenario.Steps), Faults: len(o.Scenario.Faults),
		}
	}
	text, err := o.Scenario.YAML()
	result.Scenario = string(text)
	return result, err
}

func samplesOf(record *trace.Trace) map[string]worker.Sample {
	t := tally{refusals: map[trace.Ref][]string{}, accepted: map[trace.Ref]bool{}}
	t.addSamples(record)
	samples := map[string]worker.Sample{}
	for ref, reasons := range t.refusals {
		samples[ref.String()] = worker.Sample{Refusals: len(reasons), Reason: reasons[0]}
	}
	for ref := range t.accepted {
		samples[ref.String()] = worker.Sample{Accepted: true}
	}
	return samples
}

package properties

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/search"
	"github.com/squall/squall/properties/internal/tally"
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
	if play.IsolatedChild() {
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
	description := worker.Suite{ID: id.String(), Test: testPattern(t), Exact: exact.Enabled(), Faults: c.kinds, Inputs: c.search.Inputs()}
	for _, invariant := range c.player.Rules.Invariants {
		description.Invariants = append(description.Invariants, invariant.Name)
	}
	conn.Send(worker.Reply{Suite: &description})
	if conn.Suite != "" {
		for request := range conn.Requests {
			c.player.BeforeRun = func(scenario scenarios.Scenario) { conn.Send(c.signOfLife(request, scenario)) }
			conn.Send(c.answer(request))
		}
	}
	return true
}

func (c *check) signOfLife(request worker.Request, scenario scenarios.Scenario) worker.Reply {
	if !request.Announce {
		return worker.Reply{}
	}
	text, _ := scenario.YAML() // with none, the supervisor still has the seed
	return worker.Reply{Playing: string(text), Seed: c.number}
}

func (c *check) answer(request worker.Request) worker.Reply {
	work := c.replayForSoak
	switch request.Action {
	case worker.Try:
		work = c.tryForSoak
	case worker.Survey:
		work = c.surveyForSoak
	}
	result, err := work(request)
	if _, died := errors.AsType[*exec.ExitError](err); died && c.player.Isolation != nil {
		return worker.Reply{Died: err.Error()}
	} else if err != nil {
		return worker.Reply{Error: err.Error()}
	}
	result.MemoryBytes = worker.Memory()
	return worker.Reply{Result: &result}
}

func (c *check) tryForSoak(request worker.Request) (result worker.Result, err error) {
	c.number = request.Seed
	if request.Place > 0 {
		// Planning plays runs too. If one of them ends the process, it stands for this place.
		c.number = request.Place
		if c.number, err = c.search.Number(c.t, request.Place, request.Seed); err != nil {
			return result, err
		}
	}
	defer func() { result.Seed = c.number }()
	outcome, err := c.search.Try(c.t, c.number)
	if err != nil {
		return result, err
	}
	if !request.Repeat || !outcome.Trace.Exact || play.Hung(outcome.Trace) {
		return tally.ResultOf(outcome)
	}
	again, err := c.search.Try(c.t, c.number)
	if err != nil {
		return result, err
	}
	return resultOfRepeat(outcome, again)
}

func (c *check) surveyForSoak(request worker.Request) (worker.Result, error) {
	progress, err := c.search.ProgressOf(c.t, request.Played)
	return worker.Result{UntriedSites: progress.Untried, UnchangedFields: progress.Unchanged}, err
}

// resultOfRepeat keeps a violation that only the second play met.
func resultOfRepeat(first, again play.Outcome) (worker.Result, error) {
	kept := first
	if first.Verdict != judge.Fail && again.Verdict == judge.Fail {
		kept = again
	}
	result, err := tally.ResultOf(kept)
	result.Repeated, result.Differed, result.Hung = true, again.Trace.Digest() != first.Trace.Digest(), play.Hung(again.Trace)
	return result, err
}

// replayForSoak gives a failure that is to be shrunk several chances to show again,
// as a race may need on the stock runtime.
func (c *check) replayForSoak(request worker.Request) (worker.Result, error) {
	scenario, err := scenarios.Parse("the soak's scenario", []byte(request.Scenario))
	if err != nil {
		return worker.Result{}, err
	}
	for range search.Replays {
		outcome, err := c.player.Play(c.t, scenario)
		if err != nil {
			return worker.Result{}, err
		}
		if request.Action == worker.Play {
			return tally.ResultOf(outcome)
		}
		if at := (judge.Identity{Invariant: request.Invariant, Cause: request.Cause}).In(outcome.Violations); at >= 0 {
			return resultOfFinding(c.shrink(c.t, outcome, outcome.Violations[at]))
		}
		if play.Hung(outcome.Trace) {
			break
		}
	}
	return worker.Result{}, nil
}

func resultOfFinding(finding Finding) (worker.Result, error) {
	v := finding.Violation
	result, err := tally.ResultOf(play.Outcome{Scenario: finding.Scenario, Trace: finding.Trace, Judgement: judge.Judgement{Verdict: judge.Fail, Violations: []trace.Violation{v}}})
	var page strings.Builder
	err = errors.Join(err, finding.WriteHTML(&page, v.Invariant, ""))
	result.Failure.Story, result.Page = finding.String(), page.String()
	return result, err
}

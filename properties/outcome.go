package properties

import (
	"io"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// Verdict is the result of one run.
type Verdict string

// The verdicts.
const (
	Pass Verdict = "pass"
	Fail Verdict = "fail"
	// Inconclusive is a run that needed something that is not modelled, did not finish, or tested nothing.
	Inconclusive Verdict = "inconclusive"
)

// Judgement is what the invariants made of one trace.
type Judgement struct {
	// Violations are in the order of the invariants, which puts causes before symptoms.
	Violations []trace.Violation
	Warnings   []trace.Violation
	// Judged names the invariants that held, were violated or warned.
	Judged []string
	// Abstained has those that had something to judge and stepped aside.
	Abstained []Abstention

	// symptoms are the lines that end the story of a [Finding].
	symptoms string
}

// Abstention is why an invariant stepped aside.
type Abstention struct {
	Invariant string `json:"invariant"`
	Reason    string `json:"reason"`
}

// String gives a sentence.
func (a Abstention) String() string { return a.Invariant + " abstained: " + a.Reason }

func judgementOf(j judge.Judgement) Judgement {
	public := Judgement{Violations: j.Violations, Warnings: j.Warnings, Judged: j.Judged}
	for _, abstention := range j.Abstained {
		public.Abstained = append(public.Abstained, Abstention(abstention))
	}
	return public
}

// Outcome is a scenario, what happened in it, and how that was judged.
type Outcome struct {
	Scenario scenarios.Scenario
	Trace    *trace.Trace
	Verdict  Verdict
	// Judgement has violations only if the verdict is [Fail].
	Judgement
	// Inconclusive has the reasons for that verdict.
	Inconclusive []string
}

func outcomeOf(o play.Outcome) Outcome {
	public := Outcome{Scenario: o.Scenario, Trace: o.Trace, Verdict: Verdict(o.Verdict), Judgement: judgementOf(o.Judgement)}
	if public.Verdict == Inconclusive {
		public.Inconclusive = o.Inconclusive
	}
	return public
}

// judgedOutcome is outcomeOf for a run that was played here, whose trace then keeps the verdict.
func judgedOutcome(o play.Outcome) Outcome {
	public := outcomeOf(o)
	if o.Trace != nil {
		o.Trace.Verdict = public.verdict()
	}
	return public
}

func (o Outcome) verdict() *trace.Verdict {
	verdict := &trace.Verdict{Result: string(o.Verdict), Violations: o.Violations, Warnings: o.Warnings, Inconclusive: o.Inconclusive}
	for _, a := range o.Abstained {
		verdict.Abstained = append(verdict.Abstained, a.String())
	}
	return verdict
}

// FaultsFired counts the times that each kind of fault hit something.
func (o Outcome) FaultsFired() map[string]int { return play.FaultsFired(o.Trace) }

// WriteHTML writes a self-contained report of the run. replay is the command to show for repeating it.
func (o Outcome) WriteHTML(w io.Writer, title, replay string) error {
	scenario, err := o.Scenario.YAML()
	if err != nil {
		return err
	}
	return report.HTML(w, report.Run{
		Title: title, Verdict: string(o.Verdict), Trace: o.Trace, Violations: o.Violations, Warnings: o.Warnings,
		Inconclusive: o.Inconclusive, Abstained: o.verdict().Abstained, Scenario: string(scenario), Replay: replay,
	})
}

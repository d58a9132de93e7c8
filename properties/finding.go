package properties

import (
	"fmt"
	"slices"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/saved"
	"github.com/squall/squall/properties/internal/tally"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// Finding is a failure, shrunk.
type Finding struct {
	// Outcome is that of the shrunk scenario.
	Outcome
	Violation trace.Violation
	// Original is the scenario that first failed.
	Original scenarios.Scenario
	// Recurred is in how many of Replays the shrunk scenario failed again.
	Recurred, Replays int
}

// findingOf puts the violation first, where a report looks for it.
func findingOf(o play.Outcome, v trace.Violation) Finding {
	bug := judge.IdentityOf(v)
	f := Finding{Outcome: judgedOutcome(o), Violation: v, Original: o.Scenario}
	if at := bug.In(f.Violations); at > 0 {
		f.Violations = slices.Concat(f.Violations[at:at+1], f.Violations[:at], f.Violations[at+1:])
	}
	f.symptoms = tally.Symptoms(o, v)
	f.Scenario.Finding = &scenarios.Finding{Invariant: v.Invariant, Message: v.Message, Cause: v.Cause, ID: bug.ID(), Runtime: play.RuntimeOf(o.Trace)}
	return f
}

// String tells the story of the failure, and how it was shrunk.
func (f Finding) String() string {
	size := func(s scenarios.Scenario) string {
		return words.Count(len(s.Steps), "step") + " and " + words.Count(len(s.Faults), "fault")
	}
	story := report.Story(f.Trace, f.Violation) + f.symptoms
	if f.Replays == 0 {
		return fmt.Sprintf("%s\n  not shrunk: %s\n", story, size(f.Scenario))
	}
	caveat := ""
	if !f.Trace.Exact {
		caveat = " on the stock runtime, where goroutine order varies"
	}
	return fmt.Sprintf("%s\n  shrunk from %s to %s; replayed %d of %d times%s\n", story, size(f.Original), size(f.Scenario), f.Recurred, f.Replays, caveat)
}

// Save writes the scenario into a folder, under a name made of its invariant and its
// content, and returns the file's path.
func (f Finding) Save(folder string) (string, error) {
	return saved.Write(folder, f.Violation.Invariant, f.Scenario)
}

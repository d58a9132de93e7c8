// Package gopters lets gopter draw and shrink a suite's scenarios.
//
//	runner, err := properties.NewRunner(suite)
//	...
//	checks := gopter.NewProperties(nil)
//	checks.Property("the operator is sound", prop.ForAll(gopters.Holds(t, runner), gopters.Scenarios(t, runner)))
//	checks.TestingRun(t)
package gopters

import (
	"strings"
	"testing"

	"github.com/leanovate/gopter"

	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
)

// Scenarios generates scenarios.Scenario values, with [Shrinker] as their shrinker.
// Drawing one plays its workload, to aim the faults. A broken suite fails t.
func Scenarios(t *testing.T, runner *properties.Runner) gopter.Gen {
	return func(parameters *gopter.GenParameters) *gopter.GenResult {
		outcome, err := runner.Try(t, parameters.NextUint64())
		if err != nil {
			t.Fatal(err)
		}
		return gopter.NewGenResult(outcome.Scenario, Shrinker)
	}
}

// Shrinker is a gopter.Shrinker for scenarios.Scenario values.
func Shrinker(value any) gopter.Shrink {
	simpler := value.(scenarios.Scenario).Simpler()
	return func() (any, bool) {
		if len(simpler) == 0 {
			return nil, false
		}
		next := simpler[0]
		simpler = simpler[1:]
		return next, true
	}
}

// Holds returns a condition for prop.ForAll: the empty string if a scenario passes,
// and otherwise why it does not.
func Holds(t *testing.T, runner *properties.Runner) func(scenarios.Scenario) string {
	return func(scenario scenarios.Scenario) string {
		outcome, err := runner.Play(t, scenario)
		switch {
		case err != nil:
			return err.Error()
		case outcome.Verdict == properties.Fail:
			return report.Story(outcome.Trace, outcome.Violations[0])
		default:
			return strings.Join(outcome.Inconclusive, "\n")
		}
	}
}

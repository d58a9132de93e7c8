package judge

import (
	"slices"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// Reference is a recipe for the runs that a comparison sets beside the one that it judges.
type Reference struct {
	// Name is unique.
	Name string
	// Caption heads the reference's side of a comparison: "without the faults".
	Caption string
	// OtherSteps marks a reference that gets to the same objects by other steps, and so parts from the run at once.
	OtherSteps bool
	// Derive returns the scenario to play, or false if the reference does not apply.
	Derive func(scenarios.Scenario) (scenarios.Scenario, bool)
	// Continue, if set, makes the reference the judged run's own world, taken further
	// once that run is over. Only the second result of Derive then counts.
	Continue func(*sim.World)
}

// Runs are a trace and the runs of its references.
type Runs struct {
	Trace      *trace.Trace
	References map[*Reference][]*outcome.Run
}

// WithoutFaults has none of the faults that an operator is expected to hide. Pod,
// node and user faults stay, as they change the outcome by right.
var WithoutFaults = &Reference{Name: "without-faults", Caption: "without the faults", Derive: func(s scenarios.Scenario) (scenarios.Scenario, bool) {
	return Dropping(s, func(f faults.Fault) bool { return !f.Visible() })
}}

// Healthy has what users did, and no other fault. It applies to a scenario with pod or node faults.
var Healthy = &Reference{Name: "healthy", Caption: "with no pod or node fault", Derive: func(s scenarios.Scenario) (scenarios.Scenario, bool) {
	healthy, _ := Dropping(s, func(f faults.Fault) bool { return FamilyOf(f) != "user" })
	return healthy, slices.ContainsFunc(s.Faults, Disrupts)
}}

// Dropping returns a scenario less some faults, and whether it had any of them.
func Dropping(s scenarios.Scenario, drop func(faults.Fault) bool) (scenarios.Scenario, bool) {
	before := len(s.Faults)
	s.Faults = slices.DeleteFunc(slices.Clone(s.Faults), drop)
	return s, len(s.Faults) < before
}

// Disrupts reports whether a fault strikes pods or nodes.
func Disrupts(f faults.Fault) bool { return f.Visible() && FamilyOf(f) != "user" }

// FamilyOf returns a fault's family, as in [faults.Kind].
func FamilyOf(f faults.Fault) string {
	for _, kind := range faults.Kinds() {
		if kind.Name == f.Kind {
			return kind.Family
		}
	}
	return ""
}

package serve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// unfiredFaults goes by kind, which is all that a trace says of the fault that fired.
func unfiredFaults(o properties.Outcome) []string {
	var unfired []string
	fired := o.FaultsFired()
	for _, fault := range o.Scenario.Faults {
		if fired[fault.Kind] == 0 {
			unfired = append(unfired, fault.String())
		}
	}
	return unfired
}

// unplayedSteps names the actions that left no event: the session ended first, or there was nothing to edit.
func unplayedSteps(o properties.Outcome) []string {
	var unplayed []string
	events := slices.Collect(o.Trace.Of(trace.Step))
	for i, step := range o.Scenario.Steps {
		action, object := actionOf(step)
		if action == "" {
			continue
		}
		at := slices.IndexFunc(events, func(e *trace.Event) bool {
			return e.Name == action && (step.Edit == "" || strings.Contains(object, e.Ref.Name))
		})
		if events = events[at+1:]; at < 0 {
			unplayed = append(unplayed, fmt.Sprintf("step %d, %s %s", i+1, action, object))
		}
	}
	return unplayed
}

func actionOf(step scenarios.Step) (action, object string) {
	for _, pair := range [][2]string{{"apply", step.Apply}, {"edit", step.Edit}, {"delete", step.Delete}, {"churn", step.Churn}, {"do", step.Do}} {
		if pair[1] != "" {
			return pair[0], pair[1]
		}
	}
	return "", ""
}

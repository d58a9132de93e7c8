// Package blame decides which violations an operator can fairly be blamed for.
package blame

import (
	"slices"

	"github.com/squall/squall/sim/trace"
)

// Fair returns none of the violations of a run that met something unmodelled, unless
// tolerated, which may be nil, accepts that feature. Of a run that hung it keeps only
// a crash, since what else the cut-off trace seems to show may be only the hang.
func Fair(record *trace.Trace, violations []trace.Violation, tolerated func(feature string) bool) []trace.Violation {
	for event := range record.Of(trace.Unmodelled) {
		if event.Name == trace.UnmodelledHang {
			violations = slices.DeleteFunc(slices.Clone(violations), func(v trace.Violation) bool { return v.Invariant != "no-crash" })
		} else if event.Name == trace.UnmodelledLoop || tolerated == nil || !tolerated(event.Message) {
			return nil
		}
	}
	return violations
}

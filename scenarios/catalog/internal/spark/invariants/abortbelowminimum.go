package invariants

import (
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
)

func checkAbortBelowMinimum(e *properties.Evidence) {
	for _, d := range drivers(e.Trace) {
		for abort := range d.all(facts.ApplicationAborted) {
			if abort.Fields[facts.KeyReason] != facts.AbortExecutorFailures {
				continue
			}
			e.Judged()
			if serving, minimum := d.serving(abort), number(d.started, facts.KeyMinimum); len(serving) >= minimum {
				e.Violate("healthy", append(serving, lastFailure(d, abort), abort), "%s was aborted for executor failures while it had %s and needed %d",
					d.app(), words.Count(len(serving), "healthy executor"), minimum)
			}
		}
	}
}

package invariants

import (
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func checkOnlySignalledDrains(e *properties.Evidence) {
	for _, d := range drivers(e.Trace) {
		var lastNotice *trace.Event
		for _, fact := range d.facts {
			switch fact.Name {
			case facts.ExecutorNoticed:
				lastNotice = fact
			case facts.ExecutorDraining:
				e.Judged()
				if !before(d.about(fact, facts.ExecutorNoticed), fact) {
					e.Violate("unsignalled", []*trace.Event{lastNotice, fact}, "executor %s of %s began to drain, though it was given no notice", executorOf(fact), d.app())
				}
			}
		}
	}
}

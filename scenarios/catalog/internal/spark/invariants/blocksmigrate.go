package invariants

import (
	"slices"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

func checkBlocksMigrate(e *properties.Evidence) {
	for _, d := range drivers(e.Trace) {
		if d.started.Fields[facts.KeyMigrates] != "true" {
			continue
		}
		// An executor that was killed before it had drained ran out of grace.
		for drained := range d.all(facts.ExecutorDrained) {
			e.Judged()
			peer := d.peerFor(drained)
			for lost := range d.all(facts.BlockLost) {
				if peer != nil && executorOf(lost) == executorOf(drained) && !d.triedToMove(lost) {
					e.Violate("unmoved", []*trace.Event{d.about(drained, facts.ExecutorNoticed), drained, lost},
						"block %s of %s was lost with executor %s, which had time to move it to executor %s",
						lost.Fields[facts.KeyBlock], d.app(), executorOf(lost), executorOf(peer))
				}
			}
		}
	}
}

// peerFor returns the registration of an executor that could have taken blocks, or nil.
func (d *driver) peerFor(drained *trace.Event) *trace.Event {
	for _, peer := range d.serving(drained) {
		if !before(d.about(peer, facts.ExecutorDraining), drained) && executorOf(peer) != executorOf(drained) {
			return peer
		}
	}
	return nil
}

func (d *driver) triedToMove(lost *trace.Event) bool {
	return slices.ContainsFunc(d.facts, func(fact *trace.Event) bool {
		return (fact.Name == facts.BlockMoved || fact.Name == facts.BlockUnmovable) &&
			executorOf(fact) == executorOf(lost) && fact.Fields[facts.KeyBlock] == lost.Fields[facts.KeyBlock]
	})
}

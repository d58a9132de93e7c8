// Package invariants has the built-in invariants, each in a file of its name.
package invariants

import (
	"github.com/squall/squall/properties/internal/judge"
)

// All returns the built-in invariants, the most telling first.
func All() []judge.Invariant {
	return []judge.Invariant{
		{Name: "no-crash", Check: checkNoCrash, Harmful: true,
			Summary: "No process panics or deadlocks, and no operator exits unexpectedly."},
		{Name: "retry-after", Check: checkRetryAfter,
			Summary: "A request that was told to wait is not repeated until the wait is over."},
		{Name: "watch-resumes", Check: checkWatchResumes, Harmful: true,
			Summary: "When the server ends a watch, the process starts another."},
		{Name: "single-leader", Check: checkSingleLeader, Harmful: true,
			Summary: "A replica that has lost the lease stops writing."},
		{Name: "no-lost-update", Check: checkNoLostUpdate, Harmful: true,
			Summary: "A write keeps the values from other writers that its sender has not seen."},
		{Name: "no-stale-delete", Check: checkNoStaleDelete, Harmful: true,
			Summary: "The operator does not delete on the strength of a cache that has gone backwards."},
		{Name: "stays-deleted", Check: checkStaysDeleted, Harmful: true,
			Summary: "What the user deleted does not come back by the operator's hand."},
		{Name: "no-duplicates", Check: checkNoDuplicates, Harmful: true,
			Summary: "Faults do not give an owner extra children in any one role."},
		{Name: "backs-off", Check: checkBacksOff,
			Summary: "The longer a request keeps failing, the less often it is sent."},
		{Name: "no-stale-entries", Check: checkNoStaleEntries,
			Summary: "The operator forgets a deleted object before the grace runs out."},
		{Name: "bounded-growth", Check: checkBoundedGrowth,
			Summary: "Memory, goroutines, series and objects grow with live objects, not with past ones."},
		{Name: "goes-quiet", Check: checkGoesQuiet, Harmful: true,
			Summary: "With nothing changing, writes stop."},
		{Name: "writes-are-valid", Check: checkWritesAreValid, Harmful: true,
			Summary: "The server does not go on refusing one of the operator's writes as invalid."},
		{Name: "deletion-finishes", Check: checkDeletionFinishes, Harmful: true, Symptom: true,
			Summary: "Deletions, of namespaces too, end."},
		{Name: "drain-finishes", Check: checkDrainFinishes,
			Summary: "A node can be drained if its pods have somewhere to go."},
		{Name: "child-failure-noticed", Check: checkChildFailureNoticed, Harmful: true,
			Summary: "An owner replaces or reports a pod that has died or will not start."},
		{Name: "reachable", Check: checkReachable, Harmful: true,
			Summary: "No NetworkPolicy blocks a flow that the suite declares."},
		{Name: "reconciles-succeed", Check: checkReconcilesSucceed, Harmful: true, Symptom: true,
			Summary: "At rest, reconciles do not go on failing."},
		{Name: "no-orphans", Check: checkNoOrphans, Harmful: true, Symptom: true,
			Summary: "What the operator created for an object goes when the object does."},
		{Name: "converges", Check: checkConverges, Harmful: true, Symptom: true,
			Summary: "Once the faults stop, the world gets to its goal in time and stays there."},
		{Name: "same-outcome", Check: checkSameOutcome, Harmful: true, Symptom: true,
			Summary: "Hiccups in requests, watches and processes do not change how things end."},
		{Name: "recovers", Check: checkRecovers, Against: judge.Healthy, Harmful: true, Symptom: true,
			Summary: "A service that loses pods or nodes comes back, or says that it has failed."},
		{Name: "stands-alone", Check: checkStandsAlone, Against: alone, Harmful: true, Symptom: true,
			Summary: "An object fares as it would with no namesake before it and no neighbour beside it."},
		{Name: "fresh-start", Check: checkFreshStart, Against: freshStart, Harmful: true, Symptom: true,
			Summary: "An edited object gets what it would have got if it had been created so."},
		{Name: "restart-changes-nothing", Check: checkRestartChangesNothing, Against: restarted, Symptom: true,
			Summary: "An operator that is restarted at rest finds nothing to change."},
		{Name: "status-is-current", Check: checkStatusIsCurrent,
			Summary: "A warning: an object is not ready at a generation that none of its pods has."},
	}
}

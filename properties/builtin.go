package properties

// Builtin returns the built-in invariants, the most telling first.
func Builtin() []Invariant {
	return []Invariant{
		{"no-crash", "No process panics or deadlocks, and no operator exits unexpectedly.", checkNoCrash},
		{"retry-after", "A request that was told to wait is not repeated until the wait is over.", checkRetryAfter},
		{"watch-resumes", "When the server ends a watch, the process starts another.", checkWatchResumes},
		{"single-leader", "A replica that has lost the lease stops writing.", checkSingleLeader},
		{"no-lost-update", "A write keeps the values from other writers that its sender has not seen.", checkNoLostUpdate},
		{"no-stale-delete", "The operator does not delete on the strength of a cache that has gone backwards.", checkNoStaleDelete},
		{"no-duplicates", "Faults do not give an owner extra children in any one role.", checkNoDuplicates},
		{"backs-off", "The longer a request keeps failing, the less often it is sent.", checkBacksOff},
		{"no-stale-entries", "The operator forgets a deleted object before the grace runs out.", checkNoStaleEntries},
		{"bounded-growth", "Memory, goroutines, series and objects grow with live objects, not with past ones.", checkBoundedGrowth},
		{"goes-quiet", "With nothing changing, writes stop.", checkGoesQuiet},
		{"deletion-finishes", "Deletions, of namespaces too, end.", checkDeletionFinishes},
		{"drain-finishes", "A node can be drained if its pods have somewhere to go.", checkDrainFinishes},
		{"child-failure-noticed", "An owner replaces or reports a pod that has died or will not start.", checkChildFailureNoticed},
		{"reachable", "No NetworkPolicy blocks a flow that the suite declares.", checkReachable},
		{"no-orphans", "What the operator created for an object goes when the object does.", checkNoOrphans},
		{"converges", "Once the faults stop, the world gets to its goal in time and stays there.", checkConverges},
		{"same-outcome", "Hiccups in requests, watches and processes do not change how things end.", checkSameOutcome},
	}
}

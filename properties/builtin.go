package properties

// Builtin returns the built-in invariants, the most telling first.
func Builtin() []Invariant {
	return []Invariant{
		{"no-crash", "No process panics or deadlocks, and no operator exits unexpectedly.", checkNoCrash},
		{"retry-after", "After a retry hint, the same request is not sent before the hint has passed.", checkRetryAfter},
		{"watch-resumes", "A watch ended by the server is opened again.", checkWatchResumes},
		{"single-leader", "A replica that has lost the lease stops writing.", checkSingleLeader},
		{"no-lost-update", "No write erases another writer's value that its sender never read.", checkNoLostUpdate},
		{"no-stale-delete", "Nothing is deleted on a view older than one the operator had already seen.", checkNoStaleDelete},
		{"no-duplicates", "An owner never has more live children of one role than without faults.", checkNoDuplicates},
		{"backs-off", "While errors persist, the request rate falls.", checkBacksOff},
		{"no-stale-entries", "Once an object is gone and the grace has passed, no probed entry refers to it.", checkNoStaleEntries},
		{"bounded-growth", "Memory, goroutines, series and objects grow with live objects, not with past ones.", checkBoundedGrowth},
		{"goes-quiet", "With nothing changing, writes stop.", checkGoesQuiet},
		{"deletion-finishes", "Deletions, of namespaces too, end.", checkDeletionFinishes},
		{"drain-finishes", "A drain ends when there is room elsewhere.", checkDrainFinishes},
		{"child-failure-noticed", "A pod that is dead or cannot start is replaced, or shows in its owner's status or events.", checkChildFailureNoticed},
		{"reachable", "Declared pod-to-pod flows pass the NetworkPolicies.", checkReachable},
		{"no-orphans", "Nothing that the operator made for an object outlives it.", checkNoOrphans},
		{"converges", "After healing, the goal is reached within the deadline and kept.", checkConverges},
		{"same-outcome", "Faults that should be invisible leave the same end state as no faults.", checkSameOutcome},
	}
}

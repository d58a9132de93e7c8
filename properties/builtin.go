package properties

// Builtin returns the built-in invariants, the most telling first.
func Builtin() []Invariant {
	return []Invariant{
		{"no-crash", "No process panics or deadlocks, and no operator exits unexpectedly.", checkNoCrash},
		{"retry-after", "After a retry hint, the same request is not sent before the hint has passed.", checkRetryAfter},
		{"converges", "After healing, the goal is reached within the deadline and kept.", checkConverges},
		{"no-stale-entries", "Once an object is gone and the grace has passed, no probed entry refers to it.", checkNoStaleEntries},
		{"bounded-growth", "Memory, goroutines, series and objects grow with live objects, not with past ones.", checkBoundedGrowth},
	}
}

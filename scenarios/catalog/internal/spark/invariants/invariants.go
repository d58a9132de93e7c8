// Package invariants holds the rules that are Spark's own. They judge the trace, the
// probes and the facts that the operator and the programs log.
package invariants

import "github.com/squall/squall/properties"

// All returns Spark's invariants, causes before symptoms.
func All() []properties.Invariant {
	return []properties.Invariant{
		{Name: "create-gets-attempts", Summary: "A create is given its full number of attempts.", Check: checkCreateGetsAttempts},
		{Name: "parked-sends-nothing", Summary: "Parked work sends no request before it is due.", Check: checkParkedSendsNothing},
		{Name: "tracker-entry-ends", Summary: "A tracker entry lives only while its create is parked or its grace runs.", Check: checkTrackerEntryEnds},
		{Name: "client-waits", Summary: "The submit client finishes only when the driver has.", Check: checkClientWaits},
		{Name: "executor-target", Summary: "The executor target is reached, or the application says why not.", Check: checkExecutorTarget},
		{Name: "failed-executors-go", Summary: "A failed executor's pod is deleted, unless the user asked to keep it.", Check: checkFailedExecutorsGo},
		{Name: "abort-below-minimum", Summary: "Executor failures abort an application only below its minimum of executors.", Check: checkAbortBelowMinimum},
		{Name: "no-task-after-notice", Summary: "No task starts on an executor after its notice.", Check: checkNoTaskAfterNotice},
		{Name: "only-signalled-drains", Summary: "Only an executor that was given notice drains.", Check: checkOnlySignalledDrains},
		{Name: "drained-executor-exits", Summary: "A drained executor exits.", Check: checkDrainedExecutorExits},
		{Name: "blocks-migrate", Summary: "No block is lost when the grace allowed moving it.", Check: checkBlocksMigrate},
	}
}

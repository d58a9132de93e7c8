// Package invariants holds the rules that are Spark's own. They judge the trace, the
// probes and the facts that the operator and the programs log.
package invariants

import "github.com/squall/squall/properties"

// All returns Spark's invariants, causes before symptoms.
func All() []properties.Invariant {
	return []properties.Invariant{
		{Name: "create-gets-attempts", Summary: "The operator gives up on a create only after all its tries.", Check: checkCreateGetsAttempts},
		{Name: "parked-sends-nothing", Summary: "Parked work sends no request before it is due.", Check: checkParkedSendsNothing},
		{Name: "tracker-entry-ends", Summary: "The tracker holds nothing but parked creates and those within their grace.", Check: checkTrackerEntryEnds},
		{Name: "client-waits", Summary: "The submit client finishes only when the driver has.", Check: checkClientWaits},
		{Name: "executor-target", Summary: "A driver that stays short of executors gives a reason.", Check: checkExecutorTarget},
		{Name: "failed-executors-go", Summary: "A failed executor's pod is deleted, unless the user asked to keep it.", Check: checkFailedExecutorsGo},
		{Name: "abort-below-minimum", Summary: "Executor failures abort an application only below its minimum of executors.", Check: checkAbortBelowMinimum},
		{Name: "no-task-after-notice", Summary: "An executor that has been given notice takes no new task.", Check: checkNoTaskAfterNotice},
		{Name: "only-signalled-drains", Summary: "Only an executor that was given notice drains.", Check: checkOnlySignalledDrains},
		{Name: "drained-executor-exits", Summary: "A drained executor exits.", Check: checkDrainedExecutorExits},
		{Name: "blocks-migrate", Summary: "A draining executor hands over every block that it has time to.", Check: checkBlocksMigrate},
	}
}

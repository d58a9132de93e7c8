// Package properties finds bugs in an operator with no assertion written. [Check]
// plans scenarios for a [Suite], plays each in a simulated cluster, judges the
// trace by the invariants, and cuts a failure down to a scenario file.
//
//	func TestPropertyWidgets(t *testing.T) {
//		properties.Check(t, properties.Suite{
//			CRDs:     []string{"config/crd/bases"},
//			Workload: scenarios.Manifests("config/samples"),
//			Operator: sim.Manager(scheme, func(mgr ctrl.Manager) error {
//				return (&WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr)
//			}),
//		})
//	}
//
// The test binary takes these flags:
//
//	-squall.runs N        how many runs to play
//	-squall.seed N        the number of the first
//	-squall.replay FILE   play one scenario file and nothing else
//	-squall.suite NAME    in a test with several suites, use this one alone
//	-squall.report FILE   write an HTML report of a failure or a replay
//	-squall.json FILE     write the result as JSON
//	-squall.backend NAME  replay on "envtest", a real API server
//	-squall.deadline D    the time to recover after healing, in place of Rules.Deadline
//	-squall.isolate       play each run in a process of its own
package properties

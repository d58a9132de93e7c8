// Package squall is deterministic simulation and chaos testing for Kubernetes operators.
// It has no code of its own. Start with one of these:
//
//   - [github.com/squall/squall/properties] searches an operator for bugs.
//   - [github.com/squall/squall/sim] is the simulated cluster, for hand-written tests.
//   - [github.com/squall/squall/faults] is what can go wrong in it.
//   - [github.com/squall/squall/scenarios] is a run as a file.
package squall

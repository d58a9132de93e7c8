// Package trace is the record of one run: every request, reply, write, watch
// delivery, fault, log line and probe, in the order and at the virtual time it
// happened. Invariants are functions of a [Trace] and report a [Violation].
//
// Everything reachable from a Trace is shared with the simulator and with other
// events. Read it; never change it.
package trace

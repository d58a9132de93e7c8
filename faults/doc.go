// Package faults makes things go wrong in a simulated cluster: requests fail,
// watches lag and expire, pods do not start, nodes vanish, operators crash, and
// users change their minds.
//
// A [Fault] is plain data. Inject one by hand:
//
//	heal := faults.Fault{
//		Kind:       faults.Throttle,
//		Match:      trace.Match{Verb: "create", Resource: "pods"},
//		RetryAfter: 5 * time.Second,
//		Times:      2,
//	}.Inject(w)
//
// or let [Sites], [Generator] and [CrashPoints] aim faults at what a fault-free run did.
// Each time that a fault hits something, it records a [trace.Fault] event.
package faults

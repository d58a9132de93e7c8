// Package sim runs unmodified Kubernetes operators against a simulated cluster on
// a virtual clock.
//
// A run takes place inside a [testing/synctest] bubble, which puts everything that
// uses package time on the virtual clock. A [Process] gets a *rest.Config whose transport
// leads to an API server in the same process, and real client-go runs above it.
// The [World] moves only inside [World.Advance] and [World.Settle]: it waits until
// every goroutine is idle, does the next pending request, watch delivery or
// cluster action, records it, and repeats. The seed decides their order.
//
// Use [Test] for a hand-written test. Package properties searches for failures
// without one.
//
// Runs in one process take turns, because the Kubernetes libraries keep global
// state. From the first run on, klog's output goes to the trace or nowhere.
package sim

// Package apiserver is a Kubernetes API server as a passive state machine. It has
// no goroutines, timers or clock of its own, so the same calls in the same order
// give the same bytes. One goroutine at a time may use a [Server].
//
// An HTTP request is read by [Server.Parse] and answered, at a moment of the
// caller's choosing, by [Server.Serve] or [Server.Refuse]. The cluster's own
// components call [Server.Create] and its kin, which apply the same rules with no
// encoding.
//
// Stored objects never change. Built-in kinds have their k8s.io/api type, and
// custom resources are unstructured, in their storage version.
package apiserver

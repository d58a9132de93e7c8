// Package cluster holds the parts of a Kubernetes cluster other than the API
// server: the scheduler, the kubelets and the built-in controllers.
//
// It runs on one goroutine. [Cluster.Observe] updates indexes and queues keys,
// and each part later brings one key up to date from the current state, through
// [Host.After]. Nothing but a CronJob is periodic, so a cluster with nothing to do has no
// pending timer. To add a controller, write its file and list it in parts.
package cluster

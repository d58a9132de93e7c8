// Package cluster holds the parts of a Kubernetes cluster other than the API server.
package cluster

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// Options configures a [Cluster].
type Options struct {
	Nodes    []*corev1.Node
	Disabled []string
}

// Cluster is the set of components. They are not written yet.
type Cluster struct{}

// Parts returns the names accepted in [Options.Disabled].
func Parts() []string { return nil }

// New returns a cluster and writes nothing.
func New(api API, host Host, o Options) *Cluster { return &Cluster{} }

func (c *Cluster) Start() error                 { return errors.New("the cluster's components are not written yet") }
func (c *Cluster) Observe(change *trace.Change) {}
func (c *Cluster) KillContainer(pod trace.Ref, container string, code int32, reason string) bool {
	return false
}
func (c *Cluster) EvictByKubelet(pod trace.Ref) bool         { return false }
func (c *Cluster) LoseNode(name string) bool                 { return false }
func (c *Cluster) RestoreNode(name string) bool              { return false }
func (c *Cluster) SetDiskPressure(name string, on bool) bool { return false }
func (c *Cluster) Retry()                                    {}
func (c *Cluster) Resolve(fromNamespace, host string, port int) (pod *corev1.Pod, targetPort int, ok bool) {
	return nil, 0, false
}

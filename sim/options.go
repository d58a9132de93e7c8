package sim

import (
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Options describe a world. The zero value is an empty cluster of three nodes.
type Options struct {
	// Seed decides latencies, and so the order of everything, as well as UIDs and
	// generated names. On the exact runtime it also decides goroutine order.
	Seed uint64

	// Deploy is what installs the operators: kustomizations, Helm charts or plain manifests.
	// Its objects are installed, less those of kinds that the cluster lacks. An operator's own
	// Deployment is not: it gives the operator its namespace, service account, arguments,
	// environment, mounted files and replicas.
	Deploy []string
	// HelmValues are values files for the charts in Deploy.
	HelmValues []string
	// ServiceAccount, as namespace/name, is whose roles bind the operators where Deploy
	// does not say. With neither, nothing is enforced.
	ServiceAccount string

	// CRDs are files or folders whose CustomResourceDefinitions are installed.
	// Other objects in them are passed over.
	CRDs []string
	// Install are files or folders whose objects exist before any process starts:
	// namespaces, ConfigMaps, webhook configurations. Here as everywhere, a folder with
	// a kustomization is rendered.
	Install []string
	// InstallYAML is like Install, with the manifests given as text.
	InstallYAML []string
	// Scheme is for [World.Client] and [World.Apply]. The default has the built-in kinds.
	Scheme *runtime.Scheme

	// Operators run from the start, and are restarted whenever they end.
	Operators []Operator
	// Images maps an image's name, or a pattern such as "apache/spark:*", to the
	// program that its containers run. Other containers run nothing.
	Images map[string]Program
	// Containers chooses a program by more than the image, for a container that Images
	// has none for. It returns nil to run nothing, and must not change its arguments.
	Containers func(*corev1.Pod, *corev1.Container) Program
	// Stubs maps a host name, or a pattern, to the HTTP service found there, by
	// way of [Process.Dial] or http.DefaultTransport. The function is called once
	// in each run. Each request is a call in the trace, which faults can hit.
	Stubs map[string]func() http.Handler
	// Exec maps an image, or a pattern, to what answers a pod exec in its containers.
	// The function is called once in each run.
	Exec map[string]func() Command
	// Logs maps an image, or a pattern, to the log of its containers. TailLines and
	// LimitBytes are applied to the result. The function must not block.
	Logs map[string]func(*corev1.Pod, corev1.PodLogOptions) string
	// Commands is like Exec, for the programs that a process starts with os/exec, by their
	// file's name. It needs the exact runtime.
	Commands map[string]func() Command
	// Webhooks maps a path in a webhook configuration to its handler. A [Manager]'s
	// own webhooks need no entry.
	Webhooks map[string]http.Handler

	// Nodes replace the default three. What a node leaves out is filled in.
	Nodes []*corev1.Node
	// Disable turns off parts of the cluster by name, such as "kubelet".
	Disable []string
	// ManagedFields tracks metadata.managedFields from an object's creation. By
	// default they appear with its first server-side apply, which is much faster.
	ManagedFields bool

	// Start is the virtual clock's first reading. The default is the first instant of 2027
	// in UTC. Set it to a day on which the operator's certificates are valid.
	Start time.Time
	// Quiet is how long nothing must happen for the world to count as settled.
	// The default is 90 seconds, or 5 on a real-time backend.
	Quiet time.Duration
	// Backend is [Virtual] by default.
	Backend Backend
}

// Operator is a program that the world keeps running.
type Operator struct {
	// Name is the process's name, "operator" by default. Replicas add -1, -2...
	// Among several Deployments, it picks the one whose name is or ends with it.
	Name    string
	Program Program
	// Replicas above 1 make a manager use leader election. The default is the Deployment's.
	Replicas int
}

// Backend chooses the clock and the API server.
type Backend string

const (
	// Virtual is the simulated cluster on a virtual clock.
	Virtual Backend = ""
	// RealTime is the simulated cluster on the real clock, for clients outside the
	// process. Runs do not repeat, and memory is not probed.
	RealTime Backend = "real-time"
	// Envtest is a real kube-apiserver on the real clock, from the binaries in
	// $KUBEBUILDER_ASSETS, under the same faults and the same cluster parts. Runs do
	// not repeat, and memory is not probed.
	Envtest Backend = "envtest"
)

func (o *Options) quiet() time.Duration {
	switch {
	case o.Quiet > 0:
		return o.Quiet
	case o.Backend == Virtual:
		return 90 * time.Second
	default:
		return 5 * time.Second
	}
}

// start is fixed, as real time must not reach a digest.
func (o *Options) start() time.Time {
	if o.Start.IsZero() {
		return time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return o.Start
}

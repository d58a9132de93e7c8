package cluster

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/internal/seeded"
	"github.com/squall/squall/sim/trace"
)

// Options configures a [Cluster].
type Options struct {
	// Seed decides how long each part takes, and its ties.
	Seed uint64
	// Nodes may be partial: a name is enough. With none there are three large
	// ready nodes, node-1 to node-3.
	Nodes []*corev1.Node
	// Disabled names the [Parts] to leave out.
	Disabled []string
}

// observer is a part of the cluster. observe may only update indexes and queue work.
type observer interface {
	observe(change *trace.Change)
}

// lazy is a part that waits for a reader.
type lazy interface {
	demand(ref trace.Ref)
}

// ServiceAccountPart is the part without which ServiceAccount admission is off too.
const ServiceAccountPart = "serviceaccount-controller"

// parts lists every part. Its name is also the actor of its writes.
var parts = []struct {
	name  string
	build func(component) observer
}{
	{"scheduler", newScheduler},
	{"kubelet", newKubelet},
	{"garbage-collector", newCollector},
	{"namespace-controller", newNamespaceController},
	{"deployment-controller", newDeployments},
	{"replicaset-controller", newReplicaSets},
	{"statefulset-controller", newStatefulSets},
	{"daemonset-controller", newDaemonSets},
	{"job-controller", newJobs},
	{"cronjob-controller", newCronJobs},
	{"ttl-after-finished-controller", newJobTTL},
	{"disruption-controller", newBudgets},
	{"node-lifecycle-controller", newNodeLifecycle},
	{"taint-eviction-controller", newTaintEviction},
	{"pod-garbage-collector", newPodCollector},
	{ServiceAccountPart, newServiceAccounts},
	{"token-controller", newTokens},
	{"root-ca-certificate-publisher", newRootPublisher},
	{"resourcequota-controller", newQuotas},
	{"endpoints-controller", newEndpoints},
	{"endpointslice-controller", newEndpointSlices},
	{"endpointslice-mirroring-controller", newEndpointMirror},
	{"clusterrole-aggregation-controller", newRoleAggregation},
	{"load-balancer-controller", newLoadBalancers},
	{"volume-binder", newBinder},
	{provisionerName, newProvisioner},
	{"volume-protection-controller", newVolumeProtection},
	{"ephemeral-volume-controller", newEphemeralVolumes},
}

// Parts returns the names accepted in [Options.Disabled].
func Parts() []string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.name
	}
	return names
}

// Cluster is the scheduler, the kubelets and the controllers of one world.
type Cluster struct {
	api               API
	host              Host
	options           Options
	random            *seeded.Streams
	actors            []string
	indexes           *indexes
	machines          *machines
	kubelet           *kubelet // nil if disabled
	guard             loopGuard
	observers         []observer
	warnings          *warnings
	onAdmissionChange []func()
	onDemand          []lazy
	onRetry           []func()
}

// New returns a cluster and writes nothing.
func New(api API, host Host, o Options) *Cluster {
	c := &Cluster{api: api, host: host, options: o, random: seeded.New(o.Seed), actors: Parts(), indexes: newIndexes(), guard: loopGuard{host: host}}
	c.machines = newMachines(component{c, "kubelet"})
	c.warnings = newWarnings(component{c, "events"})
	c.onDemand = []lazy{c.warnings}
	c.observers = []observer{c.indexes, c.machines}
	for _, part := range parts {
		if c.enabled(part.name) {
			built := part.build(component{c, part.name})
			c.observers = append(c.observers, built)
			if d, ok := built.(lazy); ok {
				c.onDemand = append(c.onDemand, d)
			}
		}
	}
	return c
}

func (c *Cluster) enabled(part string) bool { return !slices.Contains(c.options.Disabled, part) }

// Start creates the nodes and the default StorageClass.
func (c *Cluster) Start() error {
	for _, name := range c.options.Disabled {
		if !slices.Contains(Parts(), name) {
			return fmt.Errorf("cannot disable %q: the cluster's parts are %s", name, strings.Join(Parts(), ", "))
		}
	}
	if err := c.machines.start(c.options.Nodes); err != nil {
		return err
	}
	return c.createDefaultClass()
}

// Observe must be told of every commit, from the first. It makes no API call,
// so it may be called from inside one.
func (c *Cluster) Observe(actor string, change *trace.Change) {
	c.guard.observe(actor, slices.Contains(c.actors, actor), change)
	for _, o := range c.observers {
		o.observe(change)
	}
	if slices.Contains(admissionInputs, change.Resource) {
		for _, retry := range c.onAdmissionChange {
			retry()
		}
	}
}

// admissionInputs are what the API server's own admission goes by.
var admissionInputs = []string{"resourcequotas", "limitranges", "serviceaccounts", "namespaces", "runtimeclasses", "priorityclasses"}

// Demand must be told of every read, before it is served. Some objects are written only
// once they have a reader, so that most runs pay nothing for them.
func (c *Cluster) Demand(ref trace.Ref) {
	for _, d := range c.onDemand {
		d.demand(ref)
	}
}

// Retry looks again at unschedulable pods and at all work whose writes failed.
// Call it whenever a fault ends, since nothing here polls.
func (c *Cluster) Retry() {
	for _, retry := range c.onRetry {
		retry()
	}
}

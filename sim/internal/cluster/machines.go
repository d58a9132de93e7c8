package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// machines are the computers behind the Node objects. They register themselves
// and report their own health, which is the kubelet's other job.
type machines struct {
	component
	queue  *queue[string]
	byName map[string]*machine
	// onSilence hears of a machine that was lost or came back.
	onSilence func(name string)
}

type machine struct {
	number int
	// original is the Node as it was first given.
	original                   *corev1.Node
	lostAt                     time.Time
	diskPressure, shuttingDown bool
	// Each of these is work that the next sync owes.
	register, reportHealth bool
}

func newMachines(c component) *machines {
	m := &machines{component: c, byName: map[string]*machine{}, onSilence: func(string) {}}
	m.queue = newQueue(c, m.sync)
	return m
}

func (m *machines) start(nodes []*corev1.Node) error {
	if len(nodes) == 0 {
		for i, zone := range []string{"zone-a", "zone-b", "zone-c"} {
			nodes = append(nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{
				Name: fmt.Sprintf("node-%d", i+1), Labels: map[string]string{corev1.LabelTopologyZone: zone},
			}})
		}
	}
	for i, node := range nodes {
		if node == nil || node.Name == "" {
			return fmt.Errorf("node %d of %d has no name", i+1, len(nodes))
		}
		if m.byName[node.Name] != nil {
			return fmt.Errorf("there are two nodes named %q", node.Name)
		}
		m.add(node.DeepCopy()).register = true
		if err := m.sync(node.Name); err != nil {
			return fmt.Errorf("create node %q: %w", node.Name, err)
		}
	}
	return nil
}

func (m *machines) add(node *corev1.Node) *machine {
	m.byName[node.Name] = &machine{number: len(m.byName) + 1, original: node}
	return m.byName[node.Name]
}

func (m *machines) lost(name string) bool {
	return m.byName[name] != nil && !m.byName[name].lostAt.IsZero()
}

// observe gives a machine to a Node that someone else created.
func (m *machines) observe(change *trace.Change) {
	node, ok := change.Object.(*corev1.Node)
	if !ok || change.Type != watch.Added {
		return
	}
	if m.byName[node.Name] == nil {
		m.add(node)
	}
	if m.kubelet != nil && !m.byName[node.Name].register {
		m.queue.add(node.Name)
	}
}

func (m *machines) sync(name string) error {
	box := m.byName[name]
	node := get[*corev1.Node](m.api, nodeKind.ref("", name))
	if m.lost(name) || node == nil && !box.register {
		return nil
	}
	if box.register {
		if node == nil {
			if err := m.register(box); err != nil {
				return err
			}
		}
		box.register = false
		if node = get[*corev1.Node](m.api, nodeKind.ref("", name)); node == nil {
			return nil
		}
	}
	status := m.completeStatus(box, node)
	if !same(status, node.Status) {
		if _, err := edit(m.component, nodeKind, "status", node, func(n *corev1.Node) { n.Status = status }); err != nil {
			return err
		}
	}
	box.reportHealth = false
	return nil
}

func (m *machines) register(box *machine) error {
	original := box.original.DeepCopy()
	defaults := labels.Set{corev1.LabelHostname: original.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	_, err := m.create(nodeKind, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: original.Name, Labels: labels.Merge(defaults, original.Labels), Annotations: original.Annotations},
		Spec:       original.Spec,
		Status:     m.completeStatus(box, original),
	})
	return err
}

// largeNode is more than any ordinary manifest asks for, many times over.
var largeNode = corev1.ResourceList{
	corev1.ResourceCPU:              resource.MustParse("16384"),
	corev1.ResourceMemory:           resource.MustParse("64Ti"),
	corev1.ResourceEphemeralStorage: resource.MustParse("512Ti"),
	corev1.ResourcePods:             resource.MustParse("100000"),
}

// completeStatus fills in what the node's status lacks.
func (m *machines) completeStatus(box *machine, node *corev1.Node) corev1.NodeStatus {
	status := *node.Status.DeepCopy()
	capacity := largeNode.DeepCopy()
	if len(status.Capacity)+len(status.Allocatable) == 0 {
		capacity["nvidia.com/gpu"] = resource.MustParse("1024")
	}
	maps.Copy(capacity, status.Allocatable)
	maps.Copy(capacity, status.Capacity)
	allocatable := capacity.DeepCopy()
	maps.Copy(allocatable, status.Allocatable)
	status.Capacity, status.Allocatable = capacity, allocatable
	if len(status.Addresses) == 0 {
		ip := netip.AddrFrom4([4]byte{172, 18, byte((box.number + 1) >> 8), byte(box.number + 1)})
		status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: ip.String()}, {Type: corev1.NodeHostName, Address: node.Name}}
	}
	info := &status.NodeInfo
	info.OperatingSystem, info.Architecture = cmp.Or(info.OperatingSystem, "linux"), cmp.Or(info.Architecture, "amd64")
	info.KubeletVersion = cmp.Or(info.KubeletVersion, "v1.34.3")
	for _, condition := range box.health() {
		if box.reportHealth || nodeCondition(&status, condition.Type) == nil {
			condition.LastHeartbeatTime = m.timestamp()
			m.setNodeCondition(&status, condition)
		}
	}
	return status
}

func (box *machine) health() []corev1.NodeCondition {
	disk := corev1.NodeCondition{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"}
	if box.diskPressure {
		disk.Status, disk.Reason, disk.Message = corev1.ConditionTrue, "KubeletHasDiskPressure", "kubelet has disk pressure"
	}
	ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"}
	if box.shuttingDown {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionFalse, "KubeletNotReady", "node is shutting down"
	}
	return []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
		disk,
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID", Message: "kubelet has sufficient PID available"},
		ready,
	}
}

func nodeCondition(status *corev1.NodeStatus, t corev1.NodeConditionType) *corev1.NodeCondition {
	return find(status.Conditions, func(c *corev1.NodeCondition) bool { return c.Type == t })
}

func nodeConditionStatus(node *corev1.Node, t corev1.NodeConditionType) corev1.ConditionStatus {
	return ptr.Deref(nodeCondition(&node.Status, t), corev1.NodeCondition{}).Status
}

func nodeReady(node *corev1.Node) bool {
	return nodeConditionStatus(node, corev1.NodeReady) == corev1.ConditionTrue
}

func (c *Cluster) setNodeCondition(status *corev1.NodeStatus, condition corev1.NodeCondition) {
	condition.LastTransitionTime = c.timestamp()
	if old := nodeCondition(status, condition.Type); old == nil {
		status.Conditions = append(status.Conditions, condition)
	} else if old.Status != condition.Status {
		*old = condition
	}
}

// LoseNode cuts a node's power. Its containers die unseen, and the control plane
// notices only after the grace period. It reports whether the node was up.
func (c *Cluster) LoseNode(name string) bool {
	m := c.machines
	if m.lost(name) || c.api.Get(nodeKind.ref("", name)) == nil {
		return false
	}
	m.byName[name].lostAt = c.host.Now()
	if c.kubelet != nil {
		c.kubelet.powerOff(name)
	}
	m.onSilence(name)
	return true
}

// ShutDownNode is a graceful shutdown: the node stops being ready, and its kubelet
// fails every pod within grace. It reports whether the node was up.
func (c *Cluster) ShutDownNode(name string, grace time.Duration) bool {
	m := c.machines
	if m.lost(name) || c.api.Get(nodeKind.ref("", name)) == nil {
		return false
	}
	m.byName[name].shuttingDown, m.byName[name].reportHealth = true, true
	m.queue.run(name)
	if c.kubelet != nil {
		c.kubelet.shutDown(name, grace)
	}
	return true
}

// RestoreNode brings a node back ready, creating it again if it was deleted. Cordons
// and taints are left to those who set them. It reports whether the node is known
// and was lost, deleted, shutting down or under disk pressure.
func (c *Cluster) RestoreNode(name string) bool {
	m := c.machines
	box := m.byName[name]
	if box == nil || c.api.Get(nodeKind.ref("", name)) != nil && !m.lost(name) && !box.diskPressure && !box.shuttingDown {
		return false
	}
	box.lostAt, box.diskPressure, box.shuttingDown, box.register, box.reportHealth = time.Time{}, false, false, true, true
	m.queue.run(name)
	m.onSilence(name)
	if c.kubelet != nil {
		c.kubelet.wake(c.indexes.onNode.sorted(name))
	}
	return true
}

// SetDiskPressure sets the node's DiskPressure condition, which keeps new pods
// off it. It evicts nothing: see [Cluster.EvictByKubelet]. It reports whether the
// node was up and in the other state.
func (c *Cluster) SetDiskPressure(name string, on bool) bool {
	m := c.machines
	box := m.byName[name]
	if m.lost(name) || c.api.Get(nodeKind.ref("", name)) == nil || box.diskPressure == on {
		return false
	}
	box.diskPressure, box.reportHealth = on, true
	m.queue.run(name)
	return true
}

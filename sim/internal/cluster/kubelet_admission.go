package cluster

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

const (
	evictedReason = "Evicted"
	// criticalPriority is that of system-cluster-critical.
	criticalPriority = 2_000_000_000
)

// admit takes the pod on, or rejects it for good.
func (k *kubelet) admit(r *podRun, node *corev1.Node) {
	r.startTime = k.timestamp()
	if r.gone || podEnded(r.pod) {
		return
	}
	d := demandOf(r.pod)
	if reason, message := k.objection(r.pod, node, d); reason != "" {
		r.reason, r.message = reason, "Pod was rejected: "+message
		k.warn(r.pod, reason, message)
		return
	}
	k.ledger.take(r.pod, d)
	if address := find(node.Status.Addresses, func(a *corev1.NodeAddress) bool { return a.Type == corev1.NodeInternalIP }); address != nil {
		r.hostIP = address.Address
	}
	r.containers = newContainerRuns(r.pod)
}

func (k *kubelet) objection(pod *corev1.Pod, node *corev1.Node, d demand) (reason, message string) {
	if box := k.machines.byName[node.Name]; box != nil && box.shuttingDown {
		return "NodeShutdown", "Pod was rejected as the node is shutting down."
	}
	if nodeConditionStatus(node, corev1.NodeDiskPressure) == corev1.ConditionTrue && priorityOf(pod) < criticalPriority {
		return evictedReason, "The node had condition: [DiskPressure]. "
	}
	if short := k.ledger.shortages(node, d); len(short) > 0 {
		name := short[0].name
		return "OutOf" + string(name), fmt.Sprintf("Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d",
			name, short[0].value, k.ledger.usage(node.Name, name), units(name, node.Status.Allocatable[name]))
	}
	switch {
	case !matchesNode(pod, node):
		return "NodeAffinity", "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector"
	case k.ledger.portTaken(node.Name, d):
		return "NodePorts", "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports"
	case k.host.Obstacle(levers.Admission, pod, ""):
		return "UnexpectedAdmissionError", "Allocate failed due to no healthy devices present, which is unexpected"
	}
	return "", ""
}

// need is a ConfigMap or Secret, and any keys of it, that a pod cannot start without.
type need struct {
	kind     kind
	name     string
	optional *bool
	keys     []corev1.KeyToPath
}

func volumeNeeds(pod *corev1.Pod) []need {
	var needs []need
	for i := range pod.Spec.Volumes {
		switch v := &pod.Spec.Volumes[i]; {
		case v.ConfigMap != nil:
			needs = append(needs, need{configMapKind, v.ConfigMap.Name, v.ConfigMap.Optional, v.ConfigMap.Items})
		case v.Secret != nil:
			needs = append(needs, need{secretKind, v.Secret.SecretName, v.Secret.Optional, v.Secret.Items})
		case v.Projected != nil:
			for _, source := range v.Projected.Sources {
				if s := source.ConfigMap; s != nil {
					needs = append(needs, need{configMapKind, s.Name, s.Optional, s.Items})
				}
				if s := source.Secret; s != nil {
					needs = append(needs, need{secretKind, s.Name, s.Optional, s.Items})
				}
			}
		}
	}
	return needs
}

func environmentNeeds(container *corev1.Container) []need {
	var needs []need
	for _, from := range container.EnvFrom {
		if s := from.ConfigMapRef; s != nil {
			needs = append(needs, need{configMapKind, s.Name, s.Optional, nil})
		}
		if s := from.SecretRef; s != nil {
			needs = append(needs, need{secretKind, s.Name, s.Optional, nil})
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if s := variable.ValueFrom.ConfigMapKeyRef; s != nil {
			needs = append(needs, need{configMapKind, s.Name, s.Optional, []corev1.KeyToPath{{Key: s.Key}}})
		}
		if s := variable.ValueFrom.SecretKeyRef; s != nil {
			needs = append(needs, need{secretKind, s.Name, s.Optional, []corev1.KeyToPath{{Key: s.Key}}})
		}
	}
	return needs
}

// unmet describes the first need that is not met, and has the pod woken when that object changes.
func (k *kubelet) unmet(r *podRun, needs []need) string {
	for _, n := range needs {
		if ptr.Deref(n.optional, false) || n.kind == configMapKind && n.name == rootCA {
			continue
		}
		ref := n.kind.ref(r.pod.Namespace, n.name)
		if problem := n.problem(k.api.Get(ref)); problem != "" {
			k.await(r, append(without(r.awaits, ref), ref))
			return problem
		}
	}
	return ""
}

func (n need) problem(object trace.Object) string {
	if object == nil {
		return fmt.Sprintf("%s %q not found", strings.TrimSuffix(n.kind.resource, "s"), n.name)
	}
	for _, item := range n.keys {
		var kindName string
		var text, binary bool
		switch o := object.(type) {
		case *corev1.ConfigMap:
			kindName = "ConfigMap"
			_, text = o.Data[item.Key]
			_, binary = o.BinaryData[item.Key]
		case *corev1.Secret:
			kindName = "Secret"
			_, binary = o.Data[item.Key]
		}
		if !text && !binary {
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", item.Key, kindName, object.GetNamespace(), n.name)
		}
	}
	return ""
}

func (k *kubelet) await(r *podRun, refs []trace.Ref) {
	k.awaited.move(podKind.of(r.pod), r.awaits, refs)
	r.awaits = refs
}

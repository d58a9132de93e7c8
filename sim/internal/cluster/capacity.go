package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/internal/podspec"
)

// demand is what a pod needs from its node, in a fixed order.
type demand struct {
	amounts []amount
	ports   []hostPort
}

type amount struct {
	name  corev1.ResourceName
	value int64
}

type hostPort struct {
	protocol corev1.Protocol
	number   int32
}

func demandOf(pod *corev1.Pod) demand {
	d := demand{amounts: []amount{{corev1.ResourcePods, 1}}}
	requests := podspec.Requests(&pod.Spec)
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		if value := units(name, requests[name]); value > 0 {
			d.amounts = append(d.amounts, amount{name, value})
		}
	}
	for i := range pod.Spec.Containers {
		for _, port := range pod.Spec.Containers[i].Ports {
			if port.HostPort != 0 {
				d.ports = append(d.ports, hostPort{port.Protocol, port.HostPort})
			}
		}
	}
	return d
}

func units(name corev1.ResourceName, q resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return q.MilliValue()
	}
	return q.Value()
}

// ledger is the room that pods have taken on each node.
type ledger struct {
	used    map[usageKey]int64
	holders map[types.UID]holding
}

// usageKey has either a resource or a port.
type usageKey struct {
	node     string
	resource corev1.ResourceName
	port     hostPort
}

type holding struct {
	node string
	demand
}

func newLedger() *ledger { return &ledger{map[usageKey]int64{}, map[types.UID]holding{}} }

func (l *ledger) take(pod *corev1.Pod, d demand) {
	l.release(pod.UID)
	l.holders[pod.UID] = holding{pod.Spec.NodeName, d}
	l.count(l.holders[pod.UID], 1)
}

func (l *ledger) release(pod types.UID) {
	l.count(l.holders[pod], -1)
	delete(l.holders, pod)
}

func (l *ledger) count(h holding, sign int64) {
	for _, a := range h.amounts {
		l.used[usageKey{node: h.node, resource: a.name}] += sign * a.value
	}
	for _, port := range h.ports {
		l.used[usageKey{node: h.node, port: port}] += sign
	}
}

func (l *ledger) usage(node string, name corev1.ResourceName) int64 {
	return l.used[usageKey{node: node, resource: name}]
}

// shortages returns the amounts for which the node has no room.
func (l *ledger) shortages(node *corev1.Node, d demand) []amount {
	return filter(d.amounts, func(a amount) bool {
		return l.usage(node.Name, a.name)+a.value > units(a.name, node.Status.Allocatable[a.name])
	})
}

func (l *ledger) portTaken(node string, d demand) bool {
	return slices.ContainsFunc(d.ports, func(port hostPort) bool { return l.used[usageKey{node: node, port: port}] > 0 })
}

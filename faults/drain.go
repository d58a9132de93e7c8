package faults

import (
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

const (
	drainer         = "drainer"
	firstDrainRetry = 5 * time.Second
	lastDrainRetry  = time.Minute
	// Facts count as activity, so frequent ones would keep the world from settling.
	refusalReportInterval = 10 * time.Minute
)

var drain = kind{
	name: Drain, family: familyNode, once: true,
	summary: "A node is cordoned and its pods are evicted, as far as disruption budgets allow.",
	takes:   selectsObjects + "skip down",
	check:   onlyResources(pods.Resource, nodes.Resource),
	arm: func(in *injection) {
		in.strikeNode(func(node trace.Ref) bool {
			in.fired(trace.Event{Ref: node}, "%s is cordoned and drained", node)
			in.cordon(drainer, node, true)
			in.evictAll(node, firstDrainRetry, map[types.UID]time.Duration{})
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodRun {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: s.Match, Down: time.Minute})), nil
	},
}

// evictAll goes on after healing, as an upgrade would: whether it can ever
// finish is the question that a drain asks.
func (in *injection) evictAll(node trace.Ref, backoff time.Duration, nextReport map[types.UID]time.Duration) {
	left := in.movablePods(node)
	if len(left) == 0 {
		in.world.Record(&trace.Event{Type: trace.Fact, Process: drainer, Name: "drained", Ref: node, Message: node.String() + " is empty"})
		in.undoAfter(in.Down, func() {
			in.cordon(drainer, node, false)
			in.restored(node)
		})
		return
	}
	wait, next := firstDrainRetry, firstDrainRetry
	for _, pod := range left {
		if aim.Terminating(pod) {
			continue
		}
		ref := refOf(pods, pod)
		err := in.world.Evict(drainer, ref)
		if err == nil || apierrors.IsNotFound(err) {
			continue
		}
		wait, next = backoff, min(2*backoff, lastDrainRetry)
		if now := in.world.Elapsed(); now >= nextReport[pod.UID] {
			nextReport[pod.UID] = now + refusalReportInterval
			in.world.Record(&trace.Event{
				Type: trace.Fact, Process: drainer, Name: "eviction-refused", Ref: ref,
				Fields: map[string]string{"node": node.Name}, Message: err.Error(),
			})
		}
	}
	in.world.After(wait, func() { in.evictAll(node, next, nextReport) })
}

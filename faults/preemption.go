package faults

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

const cloudProvider = "cloud-provider"

var preemption = kind{
	name: Preemption, family: familyNode, once: true,
	summary: "A spot node gets notice, its pods are told to stop, and then it is gone.",
	takes:   selectsObjects + "skip notice down",
	check:   onlyResources(pods.Resource, nodes.Resource),
	arm:     func(in *injection) { in.strikeNode(in.preempt) },
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodRun {
			return nil, nil
		}
		const notice, down = 30 * time.Second, time.Minute
		// A run is not healed while a window is open.
		return nil, list(from(s.Moment, Fault{Match: s.Match, Notice: notice, Down: down, For: notice + down}))
	},
}

func (in *injection) preempt(node trace.Ref) bool {
	notice := cmp.Or(in.Notice, 2*time.Minute)
	in.fired(trace.Event{Ref: node, Fields: map[string]string{"notice": notice.String()}}, "%s will be taken away in %s", node, short(notice))
	// The kubelet keeps a little of the notice, to kill what is left and report it.
	const reserve = 3 * time.Second
	in.world.ShutDownNode(node.Name, max(notice-reserve, 0))
	cancel := in.world.After(notice, func() {
		in.world.LoseNode(node.Name)
		in.insist(func() error { return in.world.Delete(cloudProvider, node, metav1.DeleteOptions{}) })
	})
	var back time.Duration
	if in.Down > 0 {
		back = notice + in.Down
	}
	in.undoAfter(back, func() {
		cancel()
		in.world.RestoreNode(node.Name)
		in.restored(node)
	})
	return true
}

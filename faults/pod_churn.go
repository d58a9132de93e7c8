package faults

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/trace"
)

var podChurn = kind{
	name: PodChurn, family: familyPod, weight: 7,
	summary: "Pods are deleted, one after another, each with its grace period.",
	takes:   selectsObjects + counted + "every",
	check:   onlyResources(pods.Resource),
	arm: func(in *injection) {
		in.strikePods(cmp.Or(in.Every, 10*time.Second), unfinished, func(ref trace.Ref) bool {
			in.fired(trace.Event{Ref: ref}, "%s is deleted", ref)
			in.insist(func() error { return in.world.Delete(PodChurn, ref, metav1.DeleteOptions{}) })
			return true
		})
	},
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.runningPod(PodChurn)
		if f.Times = oneOf(d, 1, 1, 1, 2, 3, 8); f.Times > 1 {
			f.Every = d.seconds(1, 5, 10, 20)
			f.For = f.Every * time.Duration(f.Times)
		}
		return f, ok
	},
}

package faults

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var podChurn = kind{
	name: PodChurn, family: familyPod,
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
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodRun {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: s.Match, Times: 1})), list(from(s.Moment, Fault{Match: s.Match, Times: 5, Every: 10 * time.Second, For: time.Minute}))
	},
}

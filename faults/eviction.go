package faults

import "github.com/squall/squall/sim/trace"

var eviction = kind{
	name: Eviction, family: familyPod, once: true,
	summary: "The kubelet evicts a pod, which stays behind as Failed with the reason Evicted.",
	takes:   selectsObjects + counted + "every",
	check:   onlyResources(pods.Resource),
	arm: func(in *injection) {
		in.strikePods(in.Every, running, func(ref trace.Ref) bool {
			if !in.world.EvictByKubelet(ref) {
				return false
			}
			in.fired(trace.Event{Ref: ref}, "%s is evicted by its kubelet", ref)
			return true
		})
	},
	at: strikingPods,
}

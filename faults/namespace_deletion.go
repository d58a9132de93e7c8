package faults

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/trace"
)

var namespaces = trace.Ref{Resource: "namespaces"}

var namespaceDeletion = kind{
	name: NamespaceDeletion, family: familyUser, weight: 14, once: true,
	summary: "The user deletes a namespace that holds their objects. It refuses new objects from then on.",
	takes:   "match.namespace",
	check: func(f Fault) *FieldError {
		if f.Match.Namespace != "" && !deletable(f.Match.Namespace) {
			return problem("match.namespace", "%q is one of the cluster's own and cannot be deleted", f.Match.Namespace)
		}
		return nil
	},
	arm: func(in *injection) { in.strike(0, createdByUser, in.deleteNamespace) },
	aim: func(d *draw) (Fault, bool) {
		// After the user's last write there, since any later one would be refused.
		for _, e := range slices.Backward(d.userWrites) {
			if deletable(e.Change.Namespace) && writeVerb(e) != "delete" {
				later := oneOf(d, 0, time.Second, 2*time.Second, 5*time.Second)
				return d.sinceUser(e, later).fault(NamespaceDeletion, trace.Match{Namespace: e.Change.Namespace}), true
			}
		}
		return Fault{}, false
	},
}

func deletable(namespace string) bool {
	return namespace != "" && namespace != metav1.NamespaceDefault && !strings.HasPrefix(namespace, "kube-")
}

func (in *injection) deleteNamespace() bool {
	for e := range in.trace.Of(trace.Write) {
		if !createdByUser(e) || !deletable(e.Change.Namespace) || !in.Match.Object(e.Change.Ref, nil) {
			continue
		}
		ref := trace.Ref{Resource: namespaces.Resource, Name: e.Change.Namespace}
		if o := in.world.Get(ref); o != nil && !terminating(o) {
			in.fired(trace.Event{Process: trace.User, Ref: ref}, "the user deletes %s", ref)
			in.deleteAsUser(ref)
			return true
		}
	}
	return false
}

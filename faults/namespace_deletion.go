package faults

import (
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var namespaces = trace.Ref{Resource: "namespaces"}

var namespaceDeletion = kind{
	name: NamespaceDeletion, family: familyUser, once: true,
	summary: "The user deletes a namespace that holds their objects. It refuses new objects from then on.",
	takes:   "match.namespace",
	check: func(f Fault) *FieldError {
		if f.Match.Namespace != "" && !aim.Deletable(f.Match.Namespace) {
			return problem("match.namespace", "%q is one of the cluster's own and cannot be deleted", f.Match.Namespace)
		}
		return nil
	},
	arm: func(in *injection) { in.strike(0, createdByUser, in.deleteNamespace) },
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Namespace {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: s.Match})), nil
	},
}

func (in *injection) deleteNamespace() bool {
	for e := range in.trace.Of(trace.Write) {
		if !createdByUser(e) || !aim.Deletable(e.Change.Namespace) || !in.Match.Object(e.Change.Ref, nil) {
			continue
		}
		ref := trace.Ref{Resource: namespaces.Resource, Name: e.Change.Namespace}
		if o := in.world.Get(ref); o != nil && !aim.Terminating(o) {
			in.fired(trace.Event{Process: trace.User, Ref: ref}, "the user deletes %s", ref)
			in.deleteAsUser(ref)
			return true
		}
	}
	return false
}

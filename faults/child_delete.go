package faults

import (
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var childDelete = kind{
	name: ChildDelete, family: familyUser, once: true,
	summary: "Somebody deletes an object that the operator made.",
	takes:   selectsObjects + "skip",
	check:   wholeObjects,
	arm: func(in *injection) {
		in.strikeChild(func(created *trace.Change) bool {
			in.fired(trace.Event{Process: trace.User, Ref: created.Ref}, "the user deletes the child %s", created.Ref)
			in.deleteAsUser(created.Ref)
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		// A claim stays for as long as a pod uses it, and its data is not the operator's to bring back.
		if s.Type != aim.Child || s.Match.Resource == "persistentvolumeclaims" || s.Match.Resource == namespaces.Resource {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: s.Match})), nil
	},
}

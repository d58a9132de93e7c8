package faults

import (
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var deletion = kind{
	name: Delete, family: familyUser, once: true,
	summary: "The user deletes an object of theirs, whatever the operator is doing with it.",
	takes:   selectsObjects + "skip",
	check:   wholeObjects,
	arm: func(in *injection) {
		in.strikeUserObject(func(created *trace.Change) bool {
			in.fired(trace.Event{Process: trace.User, Ref: created.Ref}, "the user deletes %s", created.Ref)
			in.deleteAsUser(created.Ref)
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Owner == nil {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: *s.Owner})), nil
	},
}

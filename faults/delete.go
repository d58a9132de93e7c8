package faults

import "github.com/squall/squall/sim/trace"

var deletion = kind{
	name: Delete, family: familyUser, weight: 2, once: true,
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
	aim: func(d *draw) (Fault, bool) { return d.userObject(Delete) },
}

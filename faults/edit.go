package faults

import (
	"strconv"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var edit = kind{
	name: Edit, family: familyUser, once: true,
	summary: "The user annotates an object in mid-reconcile, which wakes the operator and outdates its copy.",
	takes:   selectsObjects + counted + "every",
	check:   wholeObjects,
	arm: func(in *injection) {
		edited := map[trace.Ref]bool{}
		in.strikeUserObject(func(created *trace.Change) bool {
			ref := created.Ref
			in.fired(trace.Event{Process: trace.User, Ref: ref}, "the user annotates %s", ref)
			value := strconv.Itoa(len(in.trace.Events))
			in.insist(func() error { return in.annotate(trace.User, ref, markEdit, value) })
			if !edited[ref] {
				edited[ref] = true
				in.undoAfter(0, func() { in.insist(func() error { return in.annotate(trace.User, ref, markEdit, "") }) })
			}
			return true
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Owner == nil {
			return nil, nil
		}
		return nil, list(from(s.Moment, Fault{Match: *s.Owner}))
	},
}

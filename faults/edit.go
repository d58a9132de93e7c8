package faults

import (
	"strconv"
	"time"

	"github.com/squall/squall/sim/trace"
)

var edit = kind{
	name: Edit, family: familyUser, weight: 2, once: true,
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
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.userObject(Edit)
		if d.chance(40) {
			f.Every, f.Times = oneOf(d, minEvery, time.Second), oneOf(d, 3, 5)
		}
		return f, ok
	},
}

package faults

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var concurrentWriter = kind{
	name: ConcurrentWriter, family: familyUser, once: true,
	summary: "Another controller adds its finalizer, label and annotation just ahead of an update or patch.",
	takes:   selectsCalls + counted,
	check:   onlyVerbs("update", "patch", "write"),
	arm:     armConcurrentWriter,
	at: func(s aim.Site) (first, later []Fault) {
		if !s.Sends(rewrites) || s.Write == nil || s.Write.Previous == nil || aim.Terminating(s.Write.Previous) {
			return nil, nil
		}
		return list(Fault{Match: s.Match}), nil
	},
}

func armConcurrentWriter(in *injection) {
	in.Times = max(in.Times, 1)
	held := map[types.UID]bool{}
	release := func(ref trace.Ref) {
		in.insist(func() error {
			return in.change(history.OtherWriter, ref, func(o trace.Object) { setOtherMarks(o, "") })
		})
	}
	in.intercept(rewrites, func(c *trace.Call) *levers.Interference {
		return &levers.Interference{Before: func() {
			o := in.world.Get(c.Ref)
			// A terminating object takes no new finalizer.
			if in.healed || o == nil || aim.Terminating(o) {
				return
			}
			value := strconv.Itoa(in.hits)
			if in.change(history.OtherWriter, c.Ref, func(o trace.Object) { setOtherMarks(o, value) }) != nil {
				return
			}
			in.fired(trace.Event{Process: c.Process, Call: c, Ref: c.Ref}, "another controller adds its finalizer just before %s", c)
			held[o.GetUID()] = true
			in.undoAfter(0, func() { release(c.Ref) })
		}}
	})
	in.world.Observe(func(e *trace.Event) {
		if e.Type == trace.Write && held[e.Change.UID] && aim.Terminating(e.Change.Object) {
			delete(held, e.Change.UID)
			in.world.After(time.Second, func() { release(e.Change.Ref) })
		}
	})
}

// setOtherMarks puts the other writer's marks on o or, for an empty value, takes them off.
func setOtherMarks(o trace.Object, value string) {
	o.SetLabels(withKey(o.GetLabels(), markOther, value))
	o.SetAnnotations(withKey(o.GetAnnotations(), markOther, value))
	finalizers := slices.DeleteFunc(o.GetFinalizers(), func(name string) bool { return name == markOther })
	if value != "" {
		finalizers = append(finalizers, markOther)
	}
	if len(finalizers) == 0 {
		finalizers = nil
	}
	o.SetFinalizers(finalizers)
}

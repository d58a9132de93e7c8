package sim

import (
	"cmp"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// In a long idle stretch, the trace would grow without end with lease renewals and reopened
// watches. It keeps those of the stretch's start and of its end, which outlast any invariant's patience.
const (
	idleKeptFirst, idleKeptLast = 2 * time.Hour, 30 * time.Minute
	foldEvery                   = time.Hour
)

// foldIdleTime drops routine traffic from the middle of an idle stretch. Nothing may be holding a Seq of it.
func (w *World) foldIdleTime() {
	now := w.elapsed()
	from, to := w.activity.last+idleKeptFirst, now-idleKeptLast
	if to < from || now < w.folded+foldEvery {
		return
	}
	w.folded = now
	w.note("an idle stretch of over two hours has only its first and last lease renewals, bookmarks and reopened watches in the trace")
	first, _ := slices.BinarySearchFunc(w.trace.Events, from, func(e *trace.Event, at time.Duration) int { return cmp.Compare(e.At, at) })
	middle := w.trace.Events[first:]
	routine := routineCalls(middle, to)
	kept := slices.DeleteFunc(slices.Clone(middle), func(e *trace.Event) bool {
		return routine[e.Call] || e.Type == trace.Delivery && e.At < to && (e.Change.Type == watch.Bookmark || e.Change.Resource == "leases")
	})
	*w.trace = *history.Prefix(w.trace, first)
	for _, e := range kept {
		w.trace.Append(e)
	}
}

// routineCalls returns the calls that began among events and ended before a time, having
// only read or renewed a lease, or watched nothing happen.
func routineCalls(events []*trace.Event, before time.Duration) map[*trace.Call]bool {
	plain, routine := map[*trace.Call]bool{}, map[*trace.Call]bool{}
	for _, e := range events {
		switch {
		case e.Call == nil || e.At >= before:
		case e.Type == trace.Request:
			plain[e.Call] = e.Call.Resource == "leases" || e.Call.Verb == "watch"
		case e.Type == trace.Write && holderOf(e.Change.Object) == holderOf(e.Change.Previous):
		case e.Type == trace.Delivery && (e.Change.Type == watch.Bookmark || e.Change.Resource == "leases"):
		case e.Type == trace.Response && e.Reply.OK():
			routine[e.Call] = plain[e.Call] && e.Call.Verb != "watch"
		case e.Type == trace.WatchEnd && e.Name == trace.WatchClosed:
			routine[e.Call] = plain[e.Call]
		default:
			plain[e.Call] = false
		}
	}
	return routine
}

func holderOf(object trace.Object) string {
	if lease, ok := object.(*coordinationv1.Lease); ok {
		return ptr.Deref(lease.Spec.HolderIdentity, "")
	}
	return ""
}

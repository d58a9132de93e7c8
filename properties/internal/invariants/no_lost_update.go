package invariants

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

func checkNoLostUpdate(e *judge.Evidence) {
	h := e.History()
	for _, o := range h.Objects {
		if history.Bookkeeping(o.Ref) {
			continue
		}
		var rivals []*trace.Event // the modifications by anyone but the cluster's components
		for _, write := range o.Writes[1:] {
			if h.Role(write.Process) == "" && !h.IsOutsider(write.Process) {
				continue
			}
			if len(rivals) > 0 && h.IsOperator(write.Process) && overwrites(write.Call) {
				e.Judged()
				judgeOverwrite(e, o, write, rivals)
			}
			rivals = append(rivals, write)
		}
	}
}

// overwrites reports whether a call may replace what it did not name. An apply
// touches only its own fields, unless it is forced and so means to.
func overwrites(call *trace.Call) bool {
	return call != nil && (call.Verb == "update" || call.Verb == "patch" && !strings.HasPrefix(call.ContentType, "application/apply-patch")) &&
		!bytes.Contains(call.Body, []byte(`"resourceVersion":"`))
}

func judgeOverwrite(e *judge.Evidence, o *history.Object, write *trace.Event, rivals []*trace.Event) {
	h := e.History()
	// Two controllers in one process are rivals too, but only over finalizers: one
	// that replaces its own stale status will put it right on the next pass.
	swapsFinalizers := !isSubset(write.Change.Object.GetFinalizers(), write.Change.Previous.GetFinalizers())
	isRival := func(rival *trace.Event) bool {
		return h.Group(rival.Process) != h.Group(write.Process) || swapsFinalizers && !samePass(rival, write)
	}
	if !slices.ContainsFunc(rivals[max(0, len(rivals)-lostUpdateReach):], isRival) {
		return
	}
	read := lastRevisionRead(h, o, write)
	for _, rival := range slices.Backward(rivals) {
		if rival.Change.Revision <= read {
			return
		}
		if !isRival(rival) {
			continue
		}
		path := erasedField(rival.Change, write)
		if path == "" || h.Group(rival.Process) == h.Group(write.Process) && !strings.HasPrefix(path, "metadata.finalizers") {
			continue
		}
		// An operator may mean to undo changes to the spec of its own children.
		certain := !h.IsOperator(o.Maker()) || strings.HasPrefix(path, "metadata.") || strings.HasPrefix(path, "status.")
		e.Judge(certain, history.Origin(write), []*trace.Event{rival, h.Sent(write), write},
			"%s erased %s of %s, which %s had just written and it had never read", h.Who(write.Process), path, o.Ref, rival.Process)
		return
	}
}

// samePass goes by the reconcile too, since controllers often share the line that patches.
func samePass(a, b *trace.Event) bool {
	return history.Origin(a) == history.Origin(b) && (a.Call == nil || a.Call.Reconcile == b.Call.Reconcile)
}

// A write is looked at only if a rival's is among so many before it.
const lostUpdateReach = 16

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// lastRevisionRead returns the newest state of o on which a write can have been built.
// A reconcile reads its cache before it sends anything, and only its own replies after.
func lastRevisionRead(h *history.History, o *history.Object, write *trace.Event) int64 {
	sent := h.Sent(write)
	began := sent
	if pass := write.Call.Reconcile; pass != 0 {
		for _, event := range slices.Backward(h.Events[max(0, sent.Seq-reconcileReach):sent.Seq]) {
			if event.Type == trace.Request && event.Process == sent.Process && event.Life == sent.Life && event.Call.Reconcile == pass {
				began = event
			}
		}
	}
	var read int64
	for _, sighting := range h.Sightings(o) {
		if sighting.Seq > sent.Seq {
			break
		}
		own := sighting.Type == trace.Response && sighting.Call.Reconcile == write.Call.Reconcile
		cached := (sighting.Type == trace.Delivery || !sighting.Call.Mutates()) && sighting.Seq < began.Seq
		if sighting.Process == write.Process && (own || cached) {
			read = max(read, sighting.Revision)
		}
	}
	return read
}

// The start of a reconcile is sought among so many events before its write.
const reconcileReach = 500

// erasedField returns a field that theirs set and write took away without naming it.
func erasedField(theirs *trace.Change, write *trace.Event) string {
	body, err := write.Call.JSON()
	guarded := bytes.Contains(body, []byte(`resourceVersion"`)) && !bytes.Contains(body, []byte(`"resourceVersion":null`)) ||
		write.Call.ContentType == string(types.JSONPatchType) && bytes.Contains(body, []byte(`"test"`))
	if err != nil || guarded {
		return ""
	}
	earlier, set := fields.Of(theirs.Previous), fields.Of(theirs.Object)
	before, after := fields.Of(write.Change.Previous), fields.Of(write.Change.Object)
	if write.Change.Type == watch.Deleted { // It went because the write took its last finalizers.
		maps.DeleteFunc(after, func(path, _ string) bool { return strings.HasPrefix(path, "metadata.finalizers") })
	}
	for _, path := range set.Paths() {
		value, kept := after[path]
		if set[path] == earlier[path] || before[path] != set[path] || value == set[path] ||
			path == "metadata.resourceVersion" || path == "metadata.generation" {
			continue
		}
		if write.Call.Verb == "update" || !kept && erasedWithItsList(path, earlier, after, body) {
			return path
		}
	}
	return ""
}

// erasedWithItsList reports whether path is in a new item of a list that a patch
// replaced, as opposed to something that the patch named.
func erasedWithItsList(path string, earlier, after fields.Fields, patch []byte) bool {
	open := strings.IndexByte(path, '[')
	if open < 0 {
		return false
	}
	key, _, _ := strings.Cut(path[open+1:], "]")
	inItem := func(other string) bool { return strings.HasPrefix(other, path[:open+1]+key+"]") }
	return !bytes.Contains(patch, []byte(`"`+key+`"`)) && !slices.ContainsFunc(earlier.Paths(), inItem) && !slices.ContainsFunc(after.Paths(), inItem)
}

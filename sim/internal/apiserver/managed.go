package apiserver

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/sim/trace"
)

// Working out managedFields costs more than all the rest of a write, and only
// server-side apply needs them. So until an object is first applied, its writes
// are only listed, and the list is played through the field manager then.

const (
	// After mergeEditsAfter edits, a writer's successive ones count as one. That
	// loses only its claim to a field that it changed and changed back.
	mergeEditsAfter = 64
	// After maxEdits, the object gets its managedFields, which take less room.
	maxEdits = 1024
)

// edit is a write whose fields have not been accounted for.
type edit struct {
	previous *edit
	count    int

	res                  *resource
	manager, subresource string
	at                   metav1.Time
	// The write changed before into what sent makes of input. Both are nil for a create.
	before, input trace.Object
	sent          source
}

// trackFields accounts for a write that is not an apply: in object's
// managedFields, or in the edits that it returns.
func (w *write) trackFields(current *entry, old, object trace.Object, sent source) (*edit, error) {
	s := w.server
	next := &edit{count: 1, res: w.res, manager: w.manager, subresource: w.subresource, at: s.now(), before: old, input: old, sent: sent}
	if current != nil && current.Annex.edits != nil {
		last := current.Annex.edits
		next.previous, next.count = last, last.count+1
		if last.count > mergeEditsAfter && last.res == w.res && last.manager == w.manager && last.subresource == w.subresource {
			next.previous, next.count, next.before = last.previous, last.count, last.before
		}
	}
	if !s.options.EagerManagedFields && next.count < maxEdits && !hasManagedFields(object) && (old == nil || !hasManagedFields(old)) {
		return next, nil
	}
	next.before = old
	var before []metav1.ManagedFieldsEntry
	if current != nil {
		before = s.managedFields(current)
	}
	object.SetManagedFields(s.account(next, before, object))
	return nil, nil
}

func hasManagedFields(object trace.Object) bool {
	if u, ok := object.(*unstructured.Unstructured); ok {
		metadata, _ := u.Object["metadata"].(map[string]any)
		return metadata["managedFields"] != nil
	}
	return len(object.GetManagedFields()) > 0
}

// managedFields returns an entry's, working them out if they were put off.
func (s *Server) managedFields(e *entry) []metav1.ManagedFieldsEntry {
	var edits []*edit
	for next := e.Annex.edits; next != nil; next = next.previous {
		edits = append(edits, next)
	}
	entries := e.Object.GetManagedFields()
	for _, next := range slices.Backward(edits) {
		if object, err := next.sent(next.input); err == nil { // it has succeeded once
			entries = s.account(next, entries, object)
		}
	}
	return entries
}

// account returns the managedFields after an edit. Like the real server, it gives
// up on an object that does not fit its schema, which validation then refuses.
func (s *Server) account(e *edit, before []metav1.ManagedFieldsEntry, object trace.Object) []metav1.ManagedFieldsEntry {
	live := e.res.empty()
	if e.before != nil {
		live = shallowCopy(e.before)
		live.SetManagedFields(before)
	}
	manager, err := s.fieldManager(e.res, e.subresource)
	if err != nil {
		return before
	}
	if e.subresource == "scale" {
		live, object = e.res.withoutZeroReplicas(live), e.res.withoutZeroReplicas(object)
	}
	known := slices.Concat(before, object.GetManagedFields())
	updated, err := manager.Update(live, shallowCopy(object), e.manager)
	if err != nil {
		return before
	}
	return restamp(updated.(trace.Object).GetManagedFields(), known, e.at)
}

// restamp puts the server's time on the entries that the library has just stamped
// from the real clock.
func restamp(entries, before []metav1.ManagedFieldsEntry, now metav1.Time) []metav1.ManagedFieldsEntry {
	for i, e := range entries {
		if e.Subresource == "scale" {
			entries[i].Time = nil // the real server loses it on the way from the Scale
		} else if e.Time != nil && !slices.ContainsFunc(before, func(old metav1.ManagedFieldsEntry) bool { return sameOwner(old, e) && old.Time.Equal(e.Time) }) {
			entries[i].Time = &now
		}
	}
	unix := func(t *metav1.Time) int64 {
		if t == nil {
			return 0
		}
		return t.Unix()
	}
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(unix(a.Time), unix(b.Time)),
			cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.APIVersion, b.APIVersion), cmp.Compare(a.Subresource, b.Subresource))
	})
	return entries
}

func sameOwner(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.APIVersion == b.APIVersion && a.Subresource == b.Subresource
}

// changesNothing reports whether the real server would skip the write. If the write has
// worked out managedFields that were put off, they count as having been there.
func (w *write) changesNothing(stored trace.Object, edits *edit, current *entry) bool {
	old := current.Object
	if edits == nil && current.Annex.edits != nil {
		old = shallowCopy(old)
		old.SetManagedFields(w.server.managedFields(current))
	}
	if w.keepsTimes {
		return sameBytes(stored, old)
	}
	return unchanged(stored, old)
}

// unchanged reports whether a write changes nothing but the times in managedFields.
func unchanged(object, old trace.Object) bool {
	if !hasManagedFields(object) || !hasManagedFields(old) {
		return sameBytes(object, old)
	}
	entries, before := slices.Clone(object.GetManagedFields()), old.GetManagedFields()
	for i, e := range entries {
		if j := slices.IndexFunc(before, func(old metav1.ManagedFieldsEntry) bool { return sameOwner(old, e) }); j >= 0 {
			entries[i].Time = before[j].Time
		}
	}
	object = shallowCopy(object)
	object.SetManagedFields(restamp(entries, entries, metav1.Time{}))
	return sameBytes(object, old)
}

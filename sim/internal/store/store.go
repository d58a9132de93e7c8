// Package store keeps immutable objects under one revision counter, with a
// bounded history from which earlier states can be read. It plays etcd's part
// and knows nothing of kinds or rules.
package store

import (
	"slices"
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// Entry is one state of one object. The store's owner keeps what it likes in Annex.
type Entry[A any] struct {
	trace.Version
	Object trace.Object
	Annex  A

	key string
}

// Key orders the entries of a collection as etcd does. It is empty until the
// entry is committed.
func (e *Entry[A]) Key() string { return e.key }

// Change is one commit. For a deletion, Entry is the last state under the
// deletion's own revision.
type Change[A any] struct {
	Type     watch.EventType
	Entry    *Entry[A]
	Previous *Entry[A]
}

// Store holds the live objects and the recent changes.
type Store[A any] struct {
	window      int
	revision    int64
	compacted   int64
	collections map[schema.GroupResource][]*Entry[A] // each sorted by key
	live        map[trace.Ref]*Entry[A]
	history     []Change[A]
}

// New returns an empty store that remembers at least window changes and fewer
// than twice as many. Like etcd it starts at revision 1, since 0 means "any".
func New[A any](window int) *Store[A] {
	return &Store[A]{
		window:      window,
		revision:    1,
		collections: map[schema.GroupResource][]*Entry[A]{},
		live:        map[trace.Ref]*Entry[A]{},
	}
}

// Revision is that of the last commit. The next one gets Revision()+1.
func (s *Store[A]) Revision() int64 { return s.revision }

// Compacted is the oldest revision that can still be read or watched from.
func (s *Store[A]) Compacted() int64 { return s.compacted }

// Advance spends a revision on nothing.
func (s *Store[A]) Advance() { s.revision++ }

// Compact forgets every state before the current one.
func (s *Store[A]) Compact() { s.compacted, s.history = s.revision, nil }

// Get returns nil if there is no such object.
func (s *Store[A]) Get(ref trace.Ref) *Entry[A] { return s.live[ref] }

// Put commits e under the next revision.
func (s *Store[A]) Put(e *Entry[A]) Change[A] {
	e.key = keyOf(e.Ref)
	change := Change[A]{Type: watch.Added, Entry: e, Previous: s.live[e.Ref]}
	if change.Previous != nil {
		change.Type = watch.Modified
	}
	s.live[e.Ref] = e
	s.collections[collectionOf(e.Ref)] = set(s.collections[collectionOf(e.Ref)], e.key, e)
	return s.record(change)
}

// Delete removes the object of which last is the final state.
func (s *Store[A]) Delete(last *Entry[A]) Change[A] {
	last.key = keyOf(last.Ref)
	change := Change[A]{Type: watch.Deleted, Entry: last, Previous: s.live[last.Ref]}
	delete(s.live, last.Ref)
	s.collections[collectionOf(last.Ref)] = set(s.collections[collectionOf(last.Ref)], last.key, nil)
	return s.record(change)
}

func (s *Store[A]) record(change Change[A]) Change[A] {
	s.revision++
	change.Entry.Revision = s.revision
	s.history = append(s.history, change)
	if len(s.history) >= 2*s.window {
		s.compacted = s.history[s.window-1].Entry.Revision
		s.history = slices.Clone(s.history[s.window:])
	}
	return change
}

// List returns, in key order, the entries that scope covers: a collection, one
// namespace of it, or one object. The slice is valid until the next commit.
func (s *Store[A]) List(scope trace.Ref) []*Entry[A] {
	entries := s.collections[collectionOf(scope)]
	if scope.Name != "" {
		if i, found := find(entries, keyOf(scope)); found {
			return entries[i : i+1]
		}
		return nil
	}
	if scope.Namespace == "" {
		return entries
	}
	from, _ := find(entries, scope.Namespace+"/")
	to, _ := find(entries, scope.Namespace+"0") // '0' follows '/'
	return entries[from:to]
}

// ListAt is List at an earlier revision, which must not be below Compacted. The
// slice is the caller's.
func (s *Store[A]) ListAt(scope trace.Ref, revision int64) []*Entry[A] {
	entries := slices.Clone(s.List(scope))
	for _, change := range slices.Backward(s.Since(revision)) {
		if Covers(scope, change.Entry.Ref) {
			entries = set(entries, change.Entry.key, change.Previous)
		}
	}
	return entries
}

// Since returns the remembered changes after a revision, oldest first.
func (s *Store[A]) Since(revision int64) []Change[A] {
	return s.history[sort.Search(len(s.history), func(i int) bool { return s.history[i].Entry.Revision > revision }):]
}

// Covers reports whether ref lies in a scope, as [Store.List] understands it.
func Covers(scope, ref trace.Ref) bool {
	if scope.Name != "" {
		return scope == ref
	}
	return scope.Resource == ref.Resource && scope.Group == ref.Group &&
		(scope.Namespace == "" || scope.Namespace == ref.Namespace)
}

// set puts e at key, or removes the key if e is nil.
func set[A any](entries []*Entry[A], key string, e *Entry[A]) []*Entry[A] {
	switch i, found := find(entries, key); {
	case found && e == nil:
		return slices.Delete(entries, i, i+1)
	case found:
		entries[i] = e
	case e != nil:
		return slices.Insert(entries, i, e)
	}
	return entries
}

func find[A any](entries []*Entry[A], key string) (int, bool) {
	return slices.BinarySearchFunc(entries, key, func(e *Entry[A], key string) int { return strings.Compare(e.key, key) })
}

func keyOf(ref trace.Ref) string {
	if ref.Namespace == "" {
		return ref.Name
	}
	return ref.Namespace + "/" + ref.Name
}

func collectionOf(ref trace.Ref) schema.GroupResource {
	return schema.GroupResource{Group: ref.Group, Resource: ref.Resource}
}

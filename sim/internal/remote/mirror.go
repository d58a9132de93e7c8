package remote

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/trace"
)

// mirror is what etcd holds, of the kinds that Squall knows.
type mirror struct {
	revision int64
	objects  map[trace.Ref]trace.Object
	refs     map[string]trace.Ref // by etcd key
	versions map[int64]trace.Version
}

func newMirror() mirror {
	return mirror{objects: map[trace.Ref]trace.Object{}, refs: map[string]trace.Ref{}, versions: map[int64]trace.Version{}}
}

// author is who has just written, and to what. Any other change is the server's own.
type author struct {
	actor string
	ref   trace.Ref
}

func (a author) wrote(ref trace.Ref) bool {
	return a.ref.Resource == ref.Resource && (a.ref.Name == "" || a.ref.Name == ref.Name)
}

// Get returns the shared object, or nil.
func (s *Server) Get(ref trace.Ref) trace.Object { return s.mirror.objects[ref] }

// List returns a collection by namespace and name. With no namespace in ref it spans them all.
func (s *Server) List(ref trace.Ref) []trace.Object {
	var objects []trace.Object
	for at, object := range s.mirror.objects {
		if at.Group == ref.Group && at.Resource == ref.Resource && (ref.Namespace == "" || at.Namespace == ref.Namespace) {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b trace.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return objects
}

// catchUp returns once the mirror has all that etcd has, with the last state that by wrote.
func (s *Server) catchUp(by author) trace.Object {
	revision, err := s.etcd.revision(s.ctx)
	if err != nil {
		_ = s.fail(err) // the request itself has had its answer
	}
	return s.reach(revision, by)
}

func (s *Server) reach(revision int64, by author) (written trace.Object) {
	timeout := time.After(patience)
	for s.mirror.revision < revision && s.broken == nil {
		select {
		case <-s.etcd.arrived:
			written = cmp.Or(s.absorb(by), written)
		case <-timeout:
			_ = s.fail(errors.New("etcd's watch fell a minute behind")) // as in catchUp
		}
	}
	return written
}

// absorb applies the changes that have arrived.
func (s *Server) absorb(by author) (written trace.Object) {
	events, err := s.etcd.take()
	for _, event := range events {
		s.mirror.revision = event.KV.Revision
		change := s.changeOf(event)
		if change == nil {
			continue
		}
		s.mirror.apply(string(event.KV.Key), change)
		s.learnDefinition(change)
		actor := apiserver.Actor
		if by.wrote(change.Ref) {
			actor, written = by.actor, change.Object
		}
		s.hooks.OnWrite(actor, change)
	}
	if err != nil {
		_ = s.fail(err) // as in catchUp
	}
	return written
}

// changeOf returns nil for the server's private keys, and for kinds that Squall lacks.
func (s *Server) changeOf(event keyEvent) *trace.Change {
	ref, known := s.mirror.refs[string(event.KV.Key)]
	change := &trace.Change{Type: watch.Modified, Previous: s.mirror.objects[ref]}
	if event.Type == "DELETE" {
		if !known {
			return nil
		}
		change.Type, change.Object = watch.Deleted, change.Previous.DeepCopyObject().(trace.Object)
	} else if change.Object = decodeStored(event.KV.Value); change.Object == nil {
		return nil
	}
	if !known {
		if ref, _, known = s.Resource(change.Object.GetObjectKind().GroupVersionKind().GroupKind()); !known {
			return nil
		}
		change.Type, ref.Namespace, ref.Name = watch.Added, change.Object.GetNamespace(), change.Object.GetName()
	}
	change.Object.SetResourceVersion(strconv.FormatInt(event.KV.Revision, 10))
	change.Version = trace.Version{Ref: ref, UID: change.Object.GetUID(), Revision: event.KV.Revision}
	return change
}

func (m *mirror) apply(key string, change *trace.Change) {
	m.versions[change.Revision] = change.Version
	if change.Type == watch.Deleted {
		delete(m.objects, change.Ref)
		delete(m.refs, key)
		return
	}
	m.objects[change.Ref], m.refs[key] = change.Object, change.Ref
}

// versionOf names the state that a reply or an event showed.
func (s *Server) versionOf(resourceVersion string) (trace.Version, bool) {
	revision := parseRevision(resourceVersion)
	s.reach(revision, author{})
	version, known := s.mirror.versions[revision]
	return version, known
}

func parseRevision(resourceVersion string) int64 {
	revision, _ := strconv.ParseInt(resourceVersion, 10, 64) // 0 if there is none
	return revision
}

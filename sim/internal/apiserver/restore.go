package apiserver

import (
	"github.com/squall/squall/sim/trace"
)

// Restore stores an object as a backup of etcd would bring it back: with its UID and its
// status, in its own version, and past admission and validation. It takes the place of
// any namesake.
func (s *Server) Restore(actor string, ref trace.Ref, object trace.Object) error {
	w, object, _, err := s.directWrite(actor, ref, "", object)
	if err != nil {
		return err
	}
	if namesake := s.store.Get(w.ref()); namesake != nil {
		s.remove(Actor, namesake)
	}
	if object.GetUID() == "" {
		object.SetUID(s.newUID(w.ref()))
	}
	if created := object.GetCreationTimestamp(); created.IsZero() {
		object.SetCreationTimestamp(s.now())
	}
	if w.res.Generation {
		object.SetGeneration(max(object.GetGeneration(), 1))
	}
	s.put(actor, w.res, object, nil)
	return nil
}

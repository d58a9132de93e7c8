package history

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// Life is one run of a process, from its start to its exit or crash.
type Life struct {
	Process string
	// Group is shared by the replicas of one operator.
	Group   string
	Started *trace.Event
	// Ended is nil while the process runs.
	Ended *trace.Event
	// Events has the life's other process events: panics, pauses and so on.
	Events []*trace.Event
}

// Has reports whether the life has a process event of that name.
func (l *Life) Has(name string) bool {
	return slices.ContainsFunc(l.Events, func(e *trace.Event) bool { return e.Name == name })
}

func (h *History) addProcessEvent(e *trace.Event) {
	if e.Name == trace.ProcessStarted {
		life := &Life{Process: e.Process, Group: cmp.Or(e.Fields["group"], e.Process), Started: e}
		if previous := h.LifeOf(e); previous != nil && previous.Ended == nil {
			previous.Ended = e
		}
		h.Lives = append(h.Lives, life)
		h.byProcess[e.Process] = append(h.byProcess[e.Process], life)
		return
	}
	life := h.LifeOf(e)
	switch {
	case life == nil:
	case e.Name != trace.ProcessExited && e.Name != trace.ProcessKilled:
		life.Events = append(life.Events, e)
	case life.Ended == nil:
		life.Ended = e
	}
}

// LifeOf returns the life in which e happened, or nil if e is not a process's.
func (h *History) LifeOf(e *trace.Event) *Life {
	for _, life := range slices.Backward(h.byProcess[e.Process]) {
		if life.Started.Seq < e.Seq && (e.Life == 0 || life.Started.Life <= e.Life) {
			return life
		}
	}
	return nil
}

// Group returns the name that a process shares with its replicas, or its own.
func (h *History) Group(process string) string {
	if lives := h.byProcess[process]; len(lives) > 0 {
		return lives[0].Group
	}
	return process
}

// Sighting is a reply or a delivery that showed a process one state of an object.
type Sighting struct {
	*trace.Event
	Revision int64
}

// Sightings returns every time that an operator was shown the object.
func (h *History) Sightings(o *Object) []Sighting {
	if h.sightings == nil {
		h.sightings = map[types.UID][]Sighting{}
		for _, e := range h.Events {
			switch {
			case e.Type != trace.Delivery && e.Type != trace.Response || !h.IsOperator(e.Process):
			case e.Type == trace.Response:
				for _, shown := range e.Reply.Objects {
					h.addSighting(e, shown)
				}
			case e.Change.Type != watch.Bookmark:
				h.addSighting(e, e.Change.Version)
			}
		}
	}
	return h.sightings[o.UID]
}

func (h *History) addSighting(e *trace.Event, shown trace.Version) {
	if !Bookkeeping(shown.Ref) {
		h.sightings[shown.UID] = append(h.sightings[shown.UID], Sighting{e, shown.Revision})
	}
}

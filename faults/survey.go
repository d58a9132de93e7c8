package faults

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// survey is what a fault-free run offers to aim at. Unless a field says
// otherwise it covers the workload phase, since faults exist only then. It is
// not changed once made, so draws can share it.
type survey struct {
	calm *trace.Trace
	// start and end are the times of injection and of healing.
	start, end time.Duration
	startSeq   int

	requests []*trace.Event
	// alike has the requests in groups that one match selects.
	alike [][]*trace.Event
	// pages has the requests for a later page of a list, start-up included.
	pages []*trace.Event
	// writeBy has the first write of each call that made one.
	writeBy map[int]*trace.Event
	writes  []*trace.Event
	// landmarks are the writes that make dependable triggers: the user's, and
	// creations and deletions. The count of updates varies with timing.
	landmarks  []*trace.Event
	userWrites []*trace.Event
	deliveries []*trace.Event
	// watches are grouped by program.
	watches [][]*watchLife
	// roles are the pods in groups that one match selects.
	roles [][]*podLife
	// subjects are the user's creations that an operator works on, from any phase.
	subjects []*trace.Event
	// births has the creation of every object, from any phase.
	births map[types.UID]*trace.Event

	operators []string
	// leaders are the operators that hold a lease.
	leaders []string
	// programs maps a process to the pattern that selects it and its replicas.
	programs map[string]string
	// telling has, by resource, the stable label keys that tell objects apart.
	telling   map[string]map[string]bool
	generated []string
	webhooks  []string
	nodes     int
}

type watchLife struct {
	call     *trace.Call
	from, to time.Duration
}

type podLife struct {
	// pod is as it was created, and created is nil if that was before the workload.
	pod     *corev1.Pod
	created *trace.Event
	match   trace.Match
	// from and to are when it was running. They are equal if it never was.
	from, to time.Duration
	deleted  bool
}

func newSurvey(calm *trace.Trace) *survey {
	s := &survey{calm: calm, end: calm.Duration(), writeBy: map[int]*trace.Event{}, births: map[types.UID]*trace.Event{}}
	events := calm.Events
	for e := range calm.Of(trace.Phase) {
		switch e.Name {
		case trace.PhaseWorkload:
			s.start, s.startSeq = e.At, e.Seq
		case trace.PhaseHeal:
			s.end, events = e.At, calm.Events[:e.Seq]
		}
	}
	s.findPrograms(events)
	s.findLabels(events)
	for _, e := range events {
		s.note(e)
	}
	s.alike = grouped(s.requests, func(e *trace.Event) string { return s.callMatch(e.Call).String() })
	s.findWatches(events)
	s.findPods(events)
	s.findSubjects(events)
	return s
}

func (s *survey) note(e *trace.Event) {
	if e.Type == trace.Request && continues(e.Call) {
		s.pages = append(s.pages, e)
	}
	if e.Type == trace.Write {
		s.noteStage(e)
	}
	switch {
	case e.Seq < s.startSeq:
	case e.Type == trace.Request && !background(e.Call.Resource):
		s.requests = append(s.requests, e)
	case e.Type == trace.Delivery && e.Change.Type != watch.Bookmark && !background(e.Change.Resource):
		if w := s.calm.WriteOf(e.Change.Version); w != nil && w.Seq >= s.startSeq {
			s.deliveries = append(s.deliveries, e)
		}
	case e.Type == trace.Write && !background(e.Change.Resource):
		s.writes = append(s.writes, e)
		if e.Call != nil && s.writeBy[e.Call.ID] == nil {
			s.writeBy[e.Call.ID] = e
		}
		if e.Process == trace.User {
			s.userWrites = append(s.userWrites, e)
		}
		if e.Process == trace.User || writeVerb(e) != "update" && (e.Call != nil || e.Change.Resource == pods.Resource) {
			s.landmarks = append(s.landmarks, e)
		}
	}
}

// noteStage takes from a write of any phase what it says about the cluster.
func (s *survey) noteStage(e *trace.Event) {
	if e.Change.Resource == "leases" && s.calm.Role(e.Process) == trace.RoleOperator {
		s.leaders = appendNew(s.leaders, s.replicas(e.Process))
	}
	if e.Change.Type != watch.Added {
		return
	}
	s.births[e.Change.UID] = e
	s.webhooks = append(s.webhooks, strictWebhooks(e.Change.Object)...)
	if e.Change.Resource == nodes.Resource {
		s.nodes++
	}
}

func (s *survey) findWatches(events []*trace.Event) {
	var all []*watchLife
	open := map[int]*watchLife{}
	for _, e := range events {
		switch {
		case e.Type == trace.Response && e.Call.Verb == "watch" && e.Reply.OK() && !background(e.Call.Resource):
			open[e.Call.ID] = &watchLife{call: e.Call, from: max(e.At, s.start), to: s.end}
			all = append(all, open[e.Call.ID])
		case e.Type == trace.WatchEnd && open[e.Call.ID] != nil:
			open[e.Call.ID].to = e.At
		}
	}
	all = slices.DeleteFunc(all, func(w *watchLife) bool { return w.to <= w.from })
	s.watches = grouped(all, func(w *watchLife) string { return s.replicas(w.call.Process) })
}

func (s *survey) findPods(events []*trace.Event) {
	var all []*podLife
	lives := map[types.UID]*podLife{}
	for _, e := range events {
		if e.Type != trace.Write {
			continue
		}
		pod, ok := e.Change.Object.(*corev1.Pod)
		if !ok {
			continue
		}
		p := lives[pod.UID]
		if p == nil {
			p = &podLife{pod: pod, match: trace.Match{Resource: pods.Resource, Labels: s.stableLabels(pods.Resource, pod.Labels)}}
			if e.Seq >= s.startSeq {
				p.created = e
			}
			lives[pod.UID], all = p, append(all, p)
		}
		p.deleted = doomedBy(e)
		switch up := running(pod) && !p.deleted; {
		case up && p.to == 0:
			p.from, p.to = max(e.At, s.start), s.end
		case !up && p.to == s.end:
			p.to = e.At
		}
	}
	s.roles = grouped(all, func(p *podLife) string { return p.match.String() })
}

// findSubjects prefers objects that own others or that an operator wrote to,
// and makes do with those that are merely watched.
func (s *survey) findSubjects(events []*trace.Event) {
	worked := map[types.UID]bool{}
	for _, e := range events {
		if e.Type == trace.Write && s.calm.Role(e.Process) == trace.RoleOperator {
			worked[e.Change.UID] = true
			for _, owner := range e.Change.Object.GetOwnerReferences() {
				worked[owner.UID] = true
			}
		}
	}
	var watched []*trace.Event
	for _, e := range events {
		switch {
		case !createdByUser(e) || scaffolding(e.Change.Ref):
		case worked[e.Change.UID]:
			s.subjects = append(s.subjects, e)
		case len(s.watchesOf(e.Change.Resource)) > 0:
			watched = append(watched, e)
		}
	}
	if len(s.subjects) == 0 {
		s.subjects = watched
	}
}

func (s *survey) watchesOf(resource string) []*watchLife {
	return slices.DeleteFunc(slices.Concat(s.watches...), func(w *watchLife) bool { return w.call.Resource != resource })
}

// owner returns the creation of the user's object on whose behalf e happened:
// by owner references if they lead to one, or else the last made before e.
func (s *survey) owner(e *trace.Event) *trace.Event {
	write := e
	if e.Type == trace.Request {
		write = s.writeBy[e.Call.ID]
	}
	const deepest = 8 // owner references may form a cycle
	for depth := 0; write != nil && depth < deepest; depth++ {
		if birth := s.births[write.Change.UID]; slices.Contains(s.subjects, birth) {
			return birth
		}
		owners := write.Change.Object.GetOwnerReferences()
		if len(owners) == 0 {
			break
		}
		write = s.births[owners[0].UID]
	}
	return lastBefore(s.subjects, e.Seq+1)
}

func (s *survey) operatorWrite(c *trace.Call) bool {
	return c.Mutates() && s.calm.Role(c.Process) == trace.RoleOperator
}

// lastBefore returns the last of events, which are in order, that precedes seq.
func lastBefore(events []*trace.Event, seq int) *trace.Event {
	i, _ := slices.BinarySearchFunc(events, seq, func(e *trace.Event, seq int) int { return e.Seq - seq })
	if i == 0 {
		return nil
	}
	return events[i-1]
}

// grouped keeps the order of first appearance.
func grouped[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, ok := index[k]; !ok {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

package aim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// survey is the reading of one trace. Faults exist only between the workload and heal phases.
type survey struct {
	*history.History
	// events end at healing, and the workload starts at events[from].
	events []*trace.Event
	from   int

	// programs maps a process to the pattern that selects it and its replicas.
	programs map[string]string
	// telling has, by resource, the label keys that tell objects apart.
	telling   map[string]map[string]bool
	generated []string

	userWrites []*trace.Event
	// writeBy has the first write of each call that made one, and seenOn the first watch that each write reached.
	writeBy map[*trace.Call]*trace.Event
	seenOn  map[*trace.Event]*trace.Call

	sites  []Site
	named  map[string]bool
	siteOf map[*trace.Call]string
	// firstPhase has the owner's phase at the first write of each site.
	firstPhase map[string]string
}

// Survey returns the sites of a run, each once.
func Survey(t *trace.Trace) []Site {
	s := &survey{
		History: history.New(t), events: t.Events, writeBy: map[*trace.Call]*trace.Event{}, seenOn: map[*trace.Event]*trace.Call{},
		named: map[string]bool{}, siteOf: map[*trace.Call]string{}, firstPhase: map[string]string{},
	}
	for _, phase := range s.All(trace.Phase) {
		switch phase.Name {
		case trace.PhaseWorkload:
			s.from = phase.Seq
		case trace.PhaseHeal:
			s.events = t.Events[:phase.Seq]
		}
	}
	s.findPrograms()
	s.findLabels()
	s.indexWrites()
	s.findTraffic()
	s.countRepeats()
	s.findWatches()
	s.findPods()
	s.findOperators()
	s.findChildren()
	s.findWebhooks()
	return s.sites
}

// add returns the site's name: its type, what it is called so far or else its match, and anything more.
func (s *survey) add(site Site, more ...string) string {
	site.Name = strings.Join(append([]string{string(site.Type), cmp.Or(site.Name, site.Match.String())}, more...), " ")
	if !s.named[site.Name] {
		s.named[site.Name], s.sites = true, append(s.sites, site)
	}
	return site.Name
}

func (s *survey) indexWrites() {
	for _, e := range s.events[s.from:] {
		switch {
		case e.Type == trace.Write && e.Call != nil && s.writeBy[e.Call] == nil:
			s.writeBy[e.Call] = e
		case e.Type == trace.Write && e.Process == trace.User && !history.Scenery(e.Change.Ref):
			s.userWrites = append(s.userWrites, e)
		case e.Type == trace.Delivery && e.Change.Type != watch.Bookmark:
			// An operator's watch comes before that of a client or a container.
			if write := s.WriteOf(e.Change.Version); write != nil && (s.seenOn[write] == nil || s.IsOperator(e.Process) && !s.IsOperator(s.seenOn[write].Process)) {
				s.seenOn[write] = e.Call
			}
		}
	}
}

// findTraffic adds the requests, and the writes of others that reach a watch.
func (s *survey) findTraffic() {
	for _, e := range s.events[s.from:] {
		switch {
		case e.Type == trace.Request && e.Call.Verb != "watch" && !history.Bookkeeping(e.Call.Ref):
			s.addRequest(e)
		case e.Type == trace.Write && e.Call == nil && s.seenOn[e] != nil && !history.Bookkeeping(e.Change.Ref) && !history.Scenery(e.Change.Ref):
			site := Site{Type: Event, Since: s.sinceUser(e), ByOperator: s.IsOperator(s.seenOn[e].Process)}
			s.describeWrite(&site, e, s.writeMatch(e))
			site.Match = *site.Watch
			unnamed := *site.Moment.After
			unnamed.Name, unnamed.Namespace = "", ""
			s.add(site, "at", unnamed.String())
		}
	}
}

func (s *survey) addRequest(request *trace.Event) {
	call := request.Call
	site := Site{Type: Request, Call: call, Match: s.callMatch(request), Since: s.sinceUser(request), ByOperator: s.IsOperator(call.Process)}
	if write := s.writeBy[call]; write != nil {
		after := site.Match
		after.Verb = Verb(write.Change)
		if !SelectsWrite(after, write) {
			after = s.writeMatch(write)
		}
		s.describeWrite(&site, write, after)
		if owner := s.Subject(s.ByUID(write.Change.UID)); owner != nil && site.ByOperator && owner.Maker() == trace.User && owner.Active(write.Seq+1) {
			site.Owner = new(objectMatch(owner.Ref))
		}
	}
	if history.Param(call, "continue") != "" {
		s.add(site, "on a later page")
		return
	}
	s.siteOf[call] = s.add(site)
	if site.Owner != nil {
		s.addAgain(site, request)
	}
}

func (s *survey) countRepeats() {
	for i := range s.sites {
		site, sent := &s.sites[i], 0
		for _, x := range s.Exchanges {
			if !site.Sends((*trace.Call).Mutates) || x.Request.Seq < s.from || x.Request.Seq >= len(s.events) || !site.Match.Call(x.Call) {
				continue
			}
			if site.Match.Sets != "" && !slices.Contains(s.sets(x.Request), site.Match.Sets) {
				continue
			}
			if (s.writeBy[x.Call] != nil || x.Outside != nil) && s.siteOf[x.Call] == site.Name {
				site.Repeats = append(site.Repeats, Repeat{x.Request.Seq, sent})
			}
			sent++
		}
	}
}

func (s *survey) describeWrite(site *Site, write *trace.Event, after trace.Match) {
	site.Write, site.Moment = write.Change, s.momentOf(write, after)
	if watching := s.seenOn[write]; watching != nil {
		site.Watch = new(s.watchMatch(watching))
	}
}

// momentOf counts the earlier writes that the match selects too, of which there are mostly none.
func (s *survey) momentOf(write *trace.Event, after trace.Match) Moment {
	m := Moment{After: &after}
	if write.Process == trace.User {
		for _, earlier := range s.userWrites {
			if earlier.Seq < write.Seq && SelectsWrite(after, earlier) {
				m.Nth = max(m.Nth, 1) + 1
			}
		}
	}
	return m
}

func (s *survey) sinceUser(e *trace.Event) time.Duration {
	for _, write := range slices.Backward(s.userWrites) {
		if write.Seq <= e.Seq {
			return e.At - write.At
		}
	}
	return e.At - s.Events[s.from].At
}

// afterUser is a moment counted from the user's last write, which any run of the workload has.
func (s *survey) afterUser(delay time.Duration) Moment {
	if len(s.userWrites) == 0 {
		return Moment{Delay: delay}
	}
	last := s.userWrites[len(s.userWrites)-1]
	return s.momentOf(last, s.writeMatch(last)).Plus(delay)
}

// atRest is a moment at which the work that the user asked for is done.
func (s *survey) atRest() Moment {
	const margin = 5 * time.Second
	for _, e := range slices.Backward(s.events[s.from:]) {
		if e.Type == trace.Write && !history.Bookkeeping(e.Change.Ref) {
			return s.afterUser(s.sinceUser(e).Truncate(margin) + 2*margin)
		}
	}
	return s.afterUser(margin)
}

package search

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// A window is a time in which the operator sees the cluster late or not at all. This file
// has the user act inside each.

const (
	// inside is how far into a window the user acts, and windowLength how long most last.
	inside, windowLength = 2 * time.Second, 40 * time.Second
	// backlog is how many objects fill a work queue during a storm.
	backlog = 12
)

// action is what the user does, and the write by which it starts.
type action struct {
	steps []scenarios.Step
	verb  string
}

// windower plans the windows of one sample.
type windower struct {
	*plan
	subject
	object *history.Object
	sites  []aim.Site
	runs   []*planned
}

func (p *plan) windower(s subject, faultFree *outcome.Run) *windower {
	w := &windower{plan: p, subject: s, object: objectOf(s, faultFree)}
	if w.object.Name != "" {
		w.sites = aim.Survey(faultFree.Trace)
	}
	return w
}

func (w *windower) open(workload scenarios.Scenario, list ...faults.Fault) {
	if w.allows(list...) {
		w.runs = append(w.runs, fixed(with(workload, list...)))
	}
}

// byUser selects the user's writes to the sample.
func (w *windower) byUser(verb string) *trace.Match {
	return &trace.Match{Process: trace.User, Verb: verb, Resource: w.object.Resource, Name: w.object.Name}
}

func (w *windower) each(typ aim.Type) []aim.Site {
	return slices.DeleteFunc(slices.Clone(w.sites), func(site aim.Site) bool { return site.Type != typ || !site.ByOperator })
}

// creates returns the sites at which an operator first makes a child of each resource, before any later step.
func (w *windower) creates() (creates []aim.Site) {
	for _, site := range w.each(aim.Request) {
		if site.Write != nil && site.Write.Type == watch.Added && !slices.ContainsFunc(creates, func(c aim.Site) bool { return c.Match.Resource == site.Match.Resource }) {
			creates = append(creates, site)
		}
	}
	return creates
}

func (p *plan) addWindows(s subject, faultFree *outcome.Run) {
	w := p.windower(s, faultFree)
	for _, a := range []action{{s.recreate(), "delete"}, {[]scenarios.Step{s.delete()}, "delete"}} {
		w.atRest(a)
		w.atCreates(a)
		w.flush()
	}
	w.lostChildren()
	w.flush()
	w.restarts()
	w.storm()
	w.flush()
}

func (p *plan) addEditWindows(s subject, patch samples.Patch, faultFree *outcome.Run) {
	w := p.windower(s, faultFree)
	edit := action{[]scenarios.Step{s.edit(patch)}, "update"}
	// The replica froze at B, and the operator restarts on it once the object is back at A.
	w.staleRestart(then(then(s.created, atRest, edit.steps...), pause{wait: windowLength / 2}, s.apply()), "update", windowLength)
	w.atRest(edit)
	w.atCreates(edit)
	for _, site := range w.creates() {
		if site.Watch != nil {
			w.open(then(s.created, atRest, edit.steps...), lostInAGap(site)...)
		}
	}
	w.flush()
}

func (w *windower) flush() {
	w.add(windows, w.runs)
	w.runs = nil
}

// atRest opens each window just as the user acts on an object that was at rest.
func (w *windower) atRest(a action) {
	workload, start := then(w.created, atRest, a.steps...), w.byUser(a.verb)
	if len(a.steps) > 1 {
		w.staleRestart(workload, a.verb, windowLength/2)
	}
	for _, operator := range w.each(aim.Process) {
		own := trace.Match{Process: operator.Match.Process, Resource: w.object.Resource}
		w.open(workload, faults.Fault{Kind: faults.WatchExpiry, Match: own, After: start, Down: windowLength})
		w.open(workload, faults.Fault{Kind: faults.Crash, Match: operator.Match, After: start, Down: windowLength})
		if operator.Leads {
			// The user acts while nobody leads, and then once another replica does.
			cut := faults.Fault{Kind: faults.Partition, Match: trace.Match{Process: own.Process, Resource: "leases"}, Delay: 10 * time.Second, For: 45 * time.Second}
			w.open(then(w.created, pause{wait: cut.Delay + 12*time.Second}, a.steps...), cut)
			w.open(then(w.created, pause{wait: cut.Delay + cut.For + 5*time.Second}, a.steps...), cut)
		}
		for _, site := range w.creates() {
			if site.Watch != nil {
				w.open(workload, faults.Fault{Kind: faults.WatchLag, Match: *site.Watch, After: start, Lag: 5 * time.Second, For: 10 * time.Second})
			}
		}
	}
}

// staleRestart freezes a replica at the user's first write with a verb, and later restarts the operator on it.
func (w *windower) staleRestart(workload scenarios.Scenario, verb string, later time.Duration) {
	for _, operator := range w.each(aim.Process) {
		w.open(workload,
			faults.Fault{Kind: faults.StaleReplica, Match: operator.Match, After: w.byUser(verb), For: later + windowLength},
			faults.Fault{Kind: faults.Crash, Match: operator.Match, After: w.byUser(verb), Delay: later})
	}
}

// atCreates opens each window as the operator makes a child, and has the user act soon after.
func (w *windower) atCreates(a action) {
	for _, site := range w.creates() {
		workload := then(w.created, pause{wait: site.Since.Truncate(time.Second) + inside}, a.steps...)
		backOff := faults.Fault{Kind: faults.ServerError, Match: site.Alike(), For: site.Since.Truncate(time.Second) + windowLength/4}
		if site.Watch != nil {
			lag := faults.Fault{Kind: faults.WatchLag, Match: *site.Watch, After: site.Moment.After, Lag: windowLength / 4, For: windowLength / 4}
			w.open(workload, lag)
			w.open(workload, faults.Fault{Kind: faults.WatchExpiry, Match: *site.Watch, After: site.Moment.After, Down: windowLength})
			if len(a.steps) > 1 { // The operator learns of the deletion and of the namesake together.
				own := trace.Match{Process: site.Match.Process, Resource: w.object.Resource}
				w.open(workload, lag, faults.Fault{Kind: faults.WatchExpiry, Match: own, After: w.byUser(a.verb), Down: time.Second})
			}
		}
		w.open(workload, backOff)
	}
}

// lostChildren hides a new child from its operator, which meanwhile is woken, is not told
// that the create worked, or loses the child.
func (w *windower) lostChildren() {
	// A child with a generated name comes first, since the server cannot refuse a second of those.
	generated := func(site aim.Site) bool { return site.Write.Object.GetGenerateName() != "" }
	fixedNames := slices.DeleteFunc(w.creates(), generated)
	for _, site := range append(slices.DeleteFunc(w.creates(), func(site aim.Site) bool { return !generated(site) }), fixedNames...) {
		if site.Watch == nil {
			continue
		}
		made, own := site.Moment.After, trace.Match{Resource: w.object.Resource, Name: w.object.Name}
		lag := faults.Fault{Kind: faults.WatchLag, Match: *site.Watch, After: made, Lag: windowLength / 4, For: windowLength / 4}
		w.open(w.created, lag, faults.Fault{Kind: faults.ReplyLost, Match: site.Match, Times: 1})
		w.open(w.created, lag, faults.Fault{Kind: faults.Edit, Match: own, After: made, Delay: inside})
		// Healing takes the annotation off again, and that wakes the operator once its watch is back.
		w.open(w.created, append(lostInAGap(site), faults.Fault{Kind: faults.Edit, Match: own, After: made, Delay: inside})...)
	}
}

// lostInAGap cuts a watch at a create, and has the child gone before the watch returns.
func lostInAGap(site aim.Site) []faults.Fault {
	return []faults.Fault{
		{Kind: faults.WatchExpiry, Match: *site.Watch, After: site.Moment.After, Down: windowLength + windowLength/2},
		{Kind: faults.ChildDelete, Match: trace.Match{Resource: site.Match.Resource}, After: site.Moment.After, Delay: 2 * inside},
	}
}

// restarts has what an operator reads as it starts go wrong. One sample is enough for that.
func (w *windower) restarts() {
	for _, operator := range w.each(aim.Process) {
		if !w.isNew("restart " + operator.Name) {
			continue
		}
		restart := faults.Fault{Kind: faults.Crash, Match: operator.Match, Delay: windowLength / 4}
		during := func(kind string, match trace.Match) faults.Fault {
			match.Process = operator.Match.Process
			return faults.Fault{Kind: kind, Match: match, Delay: restart.Delay, For: windowLength}
		}
		w.open(w.created, restart, during(faults.DiscoveryOutage, trace.Match{}))
		w.open(w.created, restart, during(faults.ServerError, trace.Match{}))
		for _, site := range w.each(aim.Watch) {
			if site.Call.Verb == "list" {
				// A list that is too big for a busy server keeps timing out, while the others work.
				timeouts := during(faults.ServerError, site.Match)
				timeouts.Match.Verb, timeouts.Code, timeouts.For = "list", http.StatusGatewayTimeout, 5*time.Minute
				w.open(w.created, restart, timeouts)
			} else {
				w.open(w.created, restart, during(faults.Latency, site.Match))
			}
		}
	}
}

// storm throttles all that an operator sends, for long, while its queue is full.
func (w *windower) storm() {
	if w.object.Name == "" || !w.isNew("storm "+w.object.Resource) {
		return
	}
	crowd := w.created
	for i := range backlog {
		another := w.Object.DeepCopy()
		another.SetName(fmt.Sprintf("%.40s-%d", another.GetName(), i+1))
		crowd = applying(crowd, another)
		crowd.Steps[len(crowd.Steps)-1].Generated = true
	}
	for _, operator := range w.each(aim.Process) {
		w.open(crowd, faults.Fault{Kind: faults.Throttle, Match: operator.Match, RetryAfter: 2 * time.Second, Hint: faults.HintHeader, For: 5 * time.Minute})
	}
}

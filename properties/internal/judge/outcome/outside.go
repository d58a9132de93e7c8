package outcome

import (
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// Outside is what operators did beyond the API server, as far as the traffic tells.
type Outside struct {
	// Resources are what they made at stubs, by the method and route that made it. Logins are left out.
	Resources map[string][]*Resource
	// Effects are their calls and commands that worked and asked for a change, by route or command.
	Effects map[string][]*trace.Event
}

// Resource is something that a stub gave an ID, or that was PUT at a path of its own.
type Resource struct {
	Made, Removed *trace.Event
	// Recorded is set if an object has its ID at the end, and Used if a later change named it.
	Recorded, Used bool
	// Keeper is the last object that had its ID at any time, or nil.
	Keeper *history.Object
	// Doubtful is set if it may have gone in a way that the traffic does not show.
	Doubtful bool

	// path is where it is, and credential is set once it has been sent as one.
	path       string
	credential bool
}

// Held returns those of one kind that were not removed.
func (o *Outside) Held(kind string) []*Resource {
	return slices.DeleteFunc(slices.Clone(o.Resources[kind]), func(r *Resource) bool { return r.Removed != nil })
}

// Tended reports whether the operator made some of a kind, and kept track of each. It does
// so with a network or a database, and not with a notification or a query.
func (o *Outside) Tended(kind string) bool {
	return len(o.Resources[kind]) > 0 && !slices.ContainsFunc(o.Resources[kind], func(r *Resource) bool {
		return r.Removed == nil && (!r.Recorded && !r.Used || r.Made.Effect.Code == http.StatusAccepted)
	})
}

// Outside reads the run's calls to stubs and its pod execs.
func (r *Run) Outside() *Outside {
	if r.outside == nil {
		r.outside = &Outside{Resources: map[string][]*Resource{}, Effects: map[string][]*trace.Event{}}
		if len(r.All(trace.Handled)) > 0 {
			(&ledger{History: r.History, byID: map[int]*Resource{}, byPath: map[string]*Resource{}}).fill(r.outside)
		}
	}
	return r.outside
}

type ledger struct {
	*history.History
	all     []*Resource
	byID    map[int]*Resource
	byPath  map[string]*Resource
	effects []*trace.Event
}

func (l *ledger) fill(o *Outside) {
	for _, e := range l.Events {
		switch {
		case e.Type == trace.Handled && e.Call.Outside == nil:
			if e.Effect.Code == 0 {
				l.effects = append(l.effects, e)
			}
		case e.Type == trace.Handled && e.Effect.Code < http.StatusBadRequest:
			l.change(e)
		case e.Type == trace.Write:
			l.record(e)
		case e.Type == trace.Request && e.Call.Outside != nil:
			for _, r := range l.numbered(e.Call.Outside.Presents) {
				r.credential = true
			}
		case e.Type == trace.Response && e.Call.Outside != nil && e.Reply.Fault == "" && (e.Reply.Code == http.StatusNotFound || e.Reply.Code == http.StatusGone):
			// A read may also miss what is new, where a service is slow to show it.
			for _, r := range l.targets(e.Call) {
				if r.Made.Seq < l.Sent(e).Seq && e.Call.Verb != "create" {
					r.Doubtful = true
				}
			}
		}
	}
	// Where one ID was a credential, so were the others, though a crash kept them from use.
	credentials := map[string]bool{}
	for _, r := range l.all {
		credentials[l.kindOf(r)] = credentials[l.kindOf(r)] || r.credential
	}
	for _, r := range l.all {
		if r.credential = credentials[l.kindOf(r)]; !r.credential && l.IsOperator(r.Made.Process) {
			o.Resources[l.kindOf(r)] = append(o.Resources[l.kindOf(r)], r)
		}
	}
	for _, e := range l.effects {
		if what := l.effectOf(e); what != "" && l.IsOperator(e.Process) {
			o.Effects[what] = append(o.Effects[what], e)
		}
	}
}

// record notes the IDs that a written object holds.
func (l *ledger) record(write *trace.Event) {
	object := l.ByUID(write.Change.UID)
	for _, word := range strings.Fields(write.Fields["ids"]) {
		id, _ := strconv.Atoi(word) // 0 is no ID.
		if r := l.byID[id]; r != nil {
			r.Keeper, r.Recorded = object, r.Recorded || object.Gone == nil && write == object.LastWrite()
		}
	}
}

func (l *ledger) kindOf(r *Resource) string {
	route := l.Route(r.Made.Call)
	if r.Made.Effect.ID == 0 {
		route = path.Dir(route) + "/*"
	}
	return r.Made.Call.Outside.Method + " " + route
}

// effectOf is "" for the getting or giving up of a credential.
func (l *ledger) effectOf(e *trace.Event) string {
	if e.Call.Outside == nil {
		return "exec " + l.CommandOf(e.Call)
	}
	if slices.ContainsFunc(append(l.targets(e.Call), l.numbered([]int{e.Effect.ID})...), func(r *Resource) bool { return r.credential }) {
		return ""
	}
	return e.Call.Outside.Method + " " + l.Route(e.Call)
}

func (l *ledger) numbered(ids []int) (found []*Resource) {
	for _, id := range ids {
		if r := l.byID[id]; r != nil {
			found = append(found, r)
		}
	}
	return found
}

func (l *ledger) targets(call *trace.Call) []*Resource {
	if r := l.byPath[call.Name]; r != nil && r.Made.Effect.ID == 0 {
		return []*Resource{r}
	}
	return l.numbered(call.Outside.Targets)
}

func (l *ledger) change(e *trace.Event) {
	if e.Effect.Login {
		return
	}
	call, id := e.Call, e.Effect.ID
	l.effects = append(l.effects, e)
	for _, r := range l.numbered(call.Outside.Names) {
		r.Used = true
	}
	made := &Resource{Made: e, Doubtful: e.Effect.Expires, path: call.Name}
	switch known, there := l.byID[id], l.byPath[call.Name]; {
	case call.Verb == "delete":
		l.remove(e)
		return
	case id != 0 && (known == nil || known.Removed != nil && known.Made.Call.Name == call.Name):
		made.path += "/#" + strconv.Itoa(id)
		l.byID[id] = made
	case call.Verb != "update" || len(call.Outside.Targets) > 0 && strings.Contains(path.Base(call.Name), "#") || there != nil && there.Removed == nil:
		return
	}
	l.all, l.byPath[made.path] = append(l.all, made), made
}

func (l *ledger) remove(e *trace.Event) {
	targets := l.targets(e.Call)
	for _, r := range l.all {
		switch {
		case r.Removed != nil:
		case slices.ContainsFunc(targets, func(t *Resource) bool { return t == r || strings.HasPrefix(r.path, t.path+"/") }):
			r.Removed = e
		case slices.ContainsFunc(l.numbered(r.Made.Call.Outside.Names), func(parent *Resource) bool { return slices.Contains(targets, parent) }):
			r.Doubtful = true
		case len(targets) == 0 && strings.HasPrefix(r.path, path.Dir(e.Call.Name)+"/") && !l.besides(e.Call, r):
			r.Doubtful = true // A delete by a filter, or by a name that no answer gave.
		}
	}
}

// besides reports whether a delete is of another path in the place where r was PUT.
func (l *ledger) besides(call *trace.Call, r *Resource) bool {
	return r.Made.Effect.ID == 0 && path.Dir(r.path) == path.Dir(call.Name)
}

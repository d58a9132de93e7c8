package report

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// pageData is what the run page's script knows of a trace. Times are milliseconds from
// the start of the workload. Events are named by their Seq, and lanes by their index.
type pageData struct {
	Events  []pageEvent  `json:"events"`
	Lanes   []pageLane   `json:"lanes"`
	Windows []pageWindow `json:"windows"`
}

type pageEvent struct {
	At     float64    `json:"at"`
	Type   trace.Type `json:"type"`
	Label  string     `json:"label"`
	Text   string     `json:"text"`
	Source string     `json:"source,omitempty"`
	// Name is a phase's, a process event's, a fault's, or the type of a change.
	Name string `json:"name,omitempty"`
	Bad  bool   `json:"bad,omitempty"`
	// Quiet marks set-up and bookkeeping.
	Quiet bool `json:"quiet,omitempty"`
	// The lanes that the event is in. Lane 0 is none.
	Process int `json:"process,omitempty"`
	Object  int `json:"object,omitempty"`
	Fault   int `json:"fault,omitempty"`

	CallID   int               `json:"callID,omitempty"`
	Call     *trace.Call       `json:"call,omitempty"`
	Reply    *trace.Reply      `json:"reply,omitempty"`
	Fields   map[string]string `json:"fields,omitempty"`
	Stack    string            `json:"stack,omitempty"`
	Probes   []trace.Probe     `json:"probes,omitempty"`
	Revision int64             `json:"revision,omitempty"`
	// Shows has the writes whose states a reply or a delivery showed.
	Shows []int  `json:"shows,omitempty"`
	State string `json:"state,omitempty"`
	// JSON is a request's body or a written object. It is parsed only when shown.
	JSON string `json:"json,omitempty"`
}

type pageLane struct {
	Kind  string     `json:"kind"` // fault, process or object
	Name  string     `json:"name"`
	Role  trace.Role `json:"role,omitempty"`
	Ref   trace.Ref  `json:"ref,omitzero"`
	Quiet bool       `json:"quiet,omitempty"`
}

// pageWindow is a time for which a fault held.
type pageWindow struct {
	Lane int     `json:"lane"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

type pageBuilder struct {
	pageData
	trace  *trace.Trace
	origin time.Duration
	lanes  map[pageLane]int
	calls  map[int]bool
}

func newPageData(t *trace.Trace) pageData {
	b := &pageBuilder{trace: t, origin: origin(t), lanes: map[pageLane]int{}, calls: map[int]bool{}}
	b.Events, b.Lanes, b.Windows = make([]pageEvent, 0, len(t.Events)), []pageLane{{Kind: "none", Quiet: true}}, []pageWindow{}
	for _, e := range t.Events {
		b.Events = append(b.Events, b.event(e))
	}
	b.markQuiet()
	b.findWindows()
	return b.pageData
}

func (b *pageBuilder) time(at time.Duration) float64 {
	return float64((at - b.origin).Microseconds()) / 1000
}

func (b *pageBuilder) lane(lane pageLane) int {
	if lane.Name != "" && b.lanes[lane] == 0 {
		b.lanes[lane] = len(b.Lanes)
		b.Lanes = append(b.Lanes, lane)
	}
	return b.lanes[lane]
}

func (b *pageBuilder) event(e *trace.Event) pageEvent {
	l := lineOf(b.trace, e)
	p := pageEvent{
		At: b.time(e.At), Type: e.Type, Label: l.label, Text: l.text, Source: l.source, Name: e.Name, Bad: isBad(e),
		Fields: e.Fields, Stack: e.Stack, Probes: e.Probes,
		Process: b.lane(pageLane{Kind: "process", Name: e.Process, Role: b.trace.Role(e.Process)}),
	}
	if ref := subject(e); ref.Name != "" {
		p.Object = b.lane(pageLane{Kind: "object", Name: ref.String(), Ref: ref})
	}
	if e.Call != nil {
		if p.Bad {
			p.Source = cmp.Or(p.Source, e.Call.Source)
		}
		if p.CallID = e.Call.ID; !b.calls[p.CallID] {
			p.Call, b.calls[p.CallID] = e.Call, true
		}
	}
	if e.Change != nil {
		p.Name, p.Revision = string(e.Change.Type), e.Change.Revision
	}
	switch e.Type {
	case trace.Fault:
		p.Fault = b.lane(pageLane{Kind: "fault", Name: e.Name})
	case trace.Request:
		body, _ := e.Call.JSON() // A body in no known format is not shown.
		p.JSON = string(body)
	case trace.Write:
		object, _ := json.Marshal(e.Change.Object) // stored objects always encode
		p.JSON, p.State = string(object), stateOf(e.Change.Object)
	case trace.Response:
		reply := *e.Reply
		p.Shows, p.Revision, p.Reply, reply.Objects = b.writesOf(reply.Objects...), reply.Revision, &reply, nil
	case trace.Delivery:
		if e.Change.Type != watch.Bookmark {
			p.Shows = b.writesOf(e.Change.Version)
		}
	}
	return p
}

func (b *pageBuilder) writesOf(versions ...trace.Version) []int {
	var writes []int
	for _, v := range versions {
		if write := b.trace.WriteOf(v); write != nil {
			writes = append(writes, write.Seq)
		}
	}
	return writes
}

// subject returns the object or collection that an event is about.
func subject(e *trace.Event) trace.Ref {
	switch {
	case e.Change != nil && e.Change.Type != watch.Bookmark:
		return e.Change.Ref
	case e.Call != nil:
		return cmp.Or(e.Ref, e.Call.Ref)
	default:
		return e.Ref
	}
}

func isBad(e *trace.Event) bool {
	switch e.Type {
	case trace.Response:
		return !e.Reply.OK() && (e.Reply.Code != http.StatusNotFound || e.Call.Verb != "get") // That only asks whether it exists.
	case trace.Process:
		return e.Name == trace.ProcessExited && cmp.Or(e.Fields["code"], "0") != "0" ||
			slices.Contains([]string{trace.ProcessKilled, trace.ProcessPanicked, trace.ProcessStuck}, e.Name)
	case trace.Log:
		return e.Name == "error"
	case trace.WatchEnd:
		return e.Name == trace.WatchExpired
	case trace.Dial:
		return e.Name != trace.DialConnected
	default:
		return e.Type == trace.Fault || e.Type == trace.Busy || e.Type == trace.Unmodelled
	}
}

// markQuiet puts away what neither the workload nor a fault touched, the objects that
// keep the cluster's books, and the lanes of the cluster's own components.
func (b *pageBuilder) markQuiet() {
	loud := map[int]bool{}
	started := b.origin == 0 && !slices.ContainsFunc(b.trace.Events, isWorkload)
	for i, e := range b.trace.Events {
		p, ref := &b.Events[i], subject(e)
		started = started || isWorkload(e)
		switch {
		case e.Type == trace.Fault:
			loud[p.Fault], loud[p.Object] = true, true
		case e.Type == trace.Step:
			loud[p.Object] = loud[p.Object] || !isPlumbing(ref)
		case isPlumbing(ref), e.Change != nil && e.Change.Type == watch.Bookmark:
			p.Quiet = true
		case e.Type == trace.Write && !started:
			p.Quiet = true
		case e.Type == trace.Write, e.Type == trace.Request && e.Call.Mutates():
			loud[p.Object] = true
		}
	}
	for i := range b.Lanes {
		lane := &b.Lanes[i]
		lane.Quiet = i == 0 || !loud[i] && lane.Role == "" && (lane.Kind != "process" || lane.Name != trace.User)
	}
}

func isWorkload(e *trace.Event) bool { return e.Type == trace.Phase && e.Name == trace.PhaseWorkload }

// A fault that lasts, or whose effect does, ends its message by saying for how long.
var faultLasts = regexp.MustCompile(`(?:(?:for|in|retry after) ((?:[\d.]+[a-zµ]+)+)|(until healed))$`)

// lateDeliveries gives, for each fault that hit a watch, the time of the last event that came late
// on that watch. A lag is recorded only once, and does not say how long it will last.
func lateDeliveries(t *trace.Trace) map[*trace.Event]time.Duration {
	const late = 20 * time.Millisecond // well above the network's own latency
	faultOn, until := map[int]*trace.Event{}, map[*trace.Event]time.Duration{}
	for _, e := range t.Events {
		switch {
		case e.Call == nil:
		case e.Type == trace.Fault:
			faultOn[e.Call.ID] = e
		case e.Type == trace.Delivery && faultOn[e.Call.ID] != nil:
			fault, write := faultOn[e.Call.ID], t.WriteOf(e.Change.Version)
			if write != nil && e.At-max(write.At, fault.At) > late {
				until[fault] = e.At
			}
		}
	}
	return until
}

// findWindows joins the hits of each kind of fault that follow one another closely.
func (b *pageBuilder) findWindows() {
	const gap = 10_000
	heal := b.trace.Duration()
	if i := slices.IndexFunc(b.trace.Events, isHeal); i >= 0 {
		heal = b.trace.Events[i].At
	}
	open, lateUntil := map[int]int{}, lateDeliveries(b.trace)
	for e := range b.trace.Of(trace.Fault) {
		end := max(e.At, lateUntil[e])
		if match := faultLasts.FindStringSubmatch(e.Message); match != nil && match[2] != "" {
			end = heal
		} else if match != nil {
			lasts, _ := time.ParseDuration(match[1]) // What is no duration lasts no time.
			end = e.At + lasts
		}
		window := pageWindow{b.Events[e.Seq].Fault, b.time(e.At), b.time(max(e.At, min(end, heal)))}
		if i, ok := open[window.Lane]; ok && window.From <= b.Windows[i].To+gap {
			b.Windows[i].To = max(b.Windows[i].To, window.To)
			continue
		}
		open[window.Lane] = len(b.Windows)
		b.Windows = append(b.Windows, window)
	}
}

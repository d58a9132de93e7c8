package report

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// maxDifferences are shown in a terminal. The page has the rest.
const maxDifferences = 6

// parting is where a run left its reference.
type parting struct {
	// shared is the last thing that the user, a program or a fault did in both runs before
	// that, and own what this run then did alone. Either may be nil.
	shared, own *trace.Event
	// lacked is what the reference did alone, if own is nil.
	lacked *trace.Milestone
}

func partingIn(t *trace.Trace, c *trace.Comparison) (p parting) {
	event := func(m *trace.Milestone) *trace.Event {
		if m == nil || m.Seq < 0 || m.Seq >= len(t.Events) {
			return nil
		}
		return t.Events[m.Seq]
	}
	for _, row := range c.Rows {
		switch e := event(row.Run); {
		case row.Parted && e != nil:
			p.own = e
			return p
		case row.Parted:
			p.lacked = row.Reference
			return p
		case e != nil && row.Reference != nil && (e.Type == trace.Fault || e.Process == trace.User || t.Role(e.Process) != ""):
			p.shared = e
		}
	}
	return parting{}
}

// leadUp returns the events that a comparison adds to its violation's own.
func leadUp(t *trace.Trace, c *trace.Comparison) (events []int) {
	p := partingIn(t, c)
	if p.own != nil {
		p.shared = nil // The write speaks for itself.
	}
	for _, e := range append(relists(t), p.shared, p.own) {
		if e != nil {
			events = append(events, e.Seq)
		}
	}
	return events
}

// relists returns, for each resource whose watch a fault hit, the reply with which the process filled its cache again.
func relists(t *trace.Trace) (replies []*trace.Event) {
	type cache struct{ process, resource string }
	waiting, done := map[cache]bool{}, map[cache]bool{}
	for _, e := range t.Events {
		if e.Call == nil || e.Call.Verb != "list" && e.Call.Verb != "watch" {
			continue
		}
		switch key := (cache{e.Call.Process, e.Call.Resource}); {
		case e.Type == trace.Fault:
			waiting[key] = true
		case e.Type == trace.Response && e.Reply.OK() && waiting[key] && !done[key] && e.Call.Reconcile == 0 && startsAfresh(e.Call):
			replies, done[key] = append(replies, e), true
		}
	}
	return replies
}

func startsAfresh(call *trace.Call) bool {
	return call.Verb == "list" || history.Param(call, "sendInitialEvents") == "true"
}

// markParting says in a story's lines where the runs parted.
func markParting(t *trace.Trace, c *trace.Comparison, lines []line) []line {
	p := partingIn(t, c)
	after, note := p.own, line{label: "parted", aside: true, text: "the line above does not happen " + c.Reference}
	if p.own == nil && p.lacked == nil {
		return lines
	} else if p.own == nil {
		after, note.text, note.source = p.shared, "only "+c.Reference+": "+p.lacked.Text, p.lacked.Source
	}
	if after == nil {
		return lines
	}
	// Its own line may have been merged into the one before.
	at := slices.IndexFunc(lines, func(l line) bool { return l.event.Seq > after.Seq })
	if at < 0 {
		at = len(lines)
	}
	// A fault that comes next is what kept this run from doing the same.
	for p.own == nil && at < len(lines) && lines[at].event.Type == trace.Fault {
		at++
	}
	if p.own != nil && (at == 0 || lines[at-1].event != after || lines[at-1].aside) {
		note.text = "only in this run: " + describe(t, after)
	}
	note.event = after
	return slices.Insert(lines, at, note)
}

// endStates is a table of how the two runs end, or "".
func endStates(c *trace.Comparison) string {
	if c == nil || len(c.End) == 0 {
		return ""
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	row := func(what, run, reference string) {
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\n", clip(Printable(what), maxText), Printable(run), Printable(reference))
	}
	row("at the end", "in this run", c.Reference)
	for _, d := range c.End[:min(len(c.End), maxDifferences)] {
		row(d.What, d.Run, d.Reference)
	}
	_ = table.Flush() // A Builder takes every write.
	if more := len(c.End) - maxDifferences; more > 0 {
		fmt.Fprintf(&b, "  ... and %d more\n", more)
	}
	return b.String()
}

// comparisonView is a comparison on the page.
type comparisonView struct {
	Subject, Reference string
	Rows               []comparisonRow
	End                []trace.Difference
}

type comparisonRow struct {
	Run, Reference *milestoneView
	Parted         bool
}

type milestoneView struct {
	// Seq is -1 for an event that is not on this page.
	Seq                int
	Time, Text, Source string
}

func newComparisonView(t *trace.Trace, c *trace.Comparison) *comparisonView {
	if c == nil {
		return nil
	}
	side := func(m *trace.Milestone, events int) *milestoneView {
		if m == nil {
			return nil
		}
		view := &milestoneView{Seq: -1, Time: fineClock(m.At), Text: clip(Printable(m.Text), 2*maxText), Source: Printable(m.Source)}
		if m.Seq >= 0 && m.Seq < events {
			view.Seq = m.Seq
		}
		return view
	}
	view := &comparisonView{Subject: Printable(c.Subject.String()), Reference: Printable(c.Reference)}
	for _, row := range c.Rows {
		view.Rows = append(view.Rows, comparisonRow{side(row.Run, len(t.Events)), side(row.Reference, 0), row.Parted})
	}
	for _, d := range c.End {
		view.End = append(view.End, trace.Difference{What: Printable(d.What), Run: Printable(d.Run), Reference: Printable(d.Reference)})
	}
	return view
}

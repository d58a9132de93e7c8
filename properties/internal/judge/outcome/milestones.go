package outcome

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/sim/trace"
)

const (
	// A family that is written more often is in a loop, which has no milestones.
	mostWrites = 5000
	mostFaults = 8
	mostRows   = 120
)

// milestone is a write that a reader would care about, or a fault.
type milestone struct {
	trace.Milestone
	// deed is the same for a milestone and its like in another run.
	deed
	byOperator bool
}

type deed struct {
	object trace.Ref
	// verb is creates, deletes, changes, has or fault.
	verb, detail string
}

// milestones are in order. Objects are named so as to match those of other.
func (s Side) milestones(other *Run) (all []milestone) {
	var start time.Duration
	for _, phase := range s.Run.All(trace.Phase) {
		if phase.Name == trace.PhaseWorkload {
			start = phase.At
		}
	}
	add := func(e *trace.Event, d deed, text string) {
		m := milestone{trace.Milestone{Seq: e.Seq, At: e.At - start, Text: text}, d, e.Type == trace.Write && s.Run.IsOperator(e.Process)}
		if m.byOperator && e.Call != nil {
			m.Source = e.Call.Source
		}
		all = append(all, m)
	}
	writes := 0
	for _, o := range s.shownObjects() {
		if writes += len(o.Writes); writes > mostWrites {
			return nil
		}
		for _, write := range o.Writes {
			for _, d := range s.deeds(o, write) {
				d.object = counterpart(o, other)
				add(write, d, s.describe(d, write))
			}
		}
	}
	faults := s.Run.All(trace.Fault)
	for _, fault := range faults[:min(len(faults), mostFaults)] {
		add(fault, deed{verb: "fault", detail: fault.Name}, "fault "+fault.Name+": "+fault.Message)
	}
	slices.SortStableFunc(all, func(a, b milestone) int { return a.Seq - b.Seq })
	return all
}

func (s Side) deeds(o *history.Object, write *trace.Event) (deeds []deed) {
	switch {
	case write == o.Created():
		return []deed{{verb: "creates"}}
	case write == o.Doomed:
		return []deed{{verb: "deletes"}}
	case write == o.Gone && o == s.Subject:
		return []deed{{verb: "has", detail: "gone"}}
	}
	if s.Run.IsProgram(write.Process) || write.Process == trace.User {
		if paths := changedPaths(write.Change); len(paths) > 0 {
			deeds = append(deeds, deed{verb: "changes", detail: paths[0] + andMore(len(paths)-1)})
		}
	}
	if o == s.Subject || o.Resource == "pods" {
		for _, mark := range fields.NewMarks(write.Change.Object, write.Change.Previous) {
			if o == s.Subject || slices.Contains([]string{"Ready=True", "phase=Succeeded", "phase=Failed"}, mark) {
				deeds = append(deeds, deed{verb: "has", detail: mark})
			}
		}
	}
	return deeds
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return " and " + words.Count(n, "other field")
}

// changedPaths leaves out the status, and the values that differ from run to run anyway.
func changedPaths(change *trace.Change) (paths []string) {
	before, after := fields.Of(change.Previous, "spec", "data", "metadata"), fields.Of(change.Object, "spec", "data", "metadata")
	for _, path := range slices.Concat(after.Paths(), before.Paths()) {
		meta := strings.HasPrefix(path, "metadata.") && !strings.HasPrefix(path, "metadata.labels.") && !strings.HasPrefix(path, "metadata.finalizers")
		if before[path] != after[path] && !meta && !byChance(path, before[path]+after[path]) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s Side) describe(d deed, write *trace.Event) string {
	who := s.Run.Who(write.Process)
	if who == trace.User {
		who = "the user"
	}
	switch d.verb {
	case "has":
		return fmt.Sprintf("%s has %s", write.Change.Ref, d.detail)
	case "changes":
		return fmt.Sprintf("%s changes %s: %s", who, write.Change.Ref, d.detail)
	default:
		return fmt.Sprintf("%s %s %s", who, d.verb, write.Change.Ref)
	}
}

// row has the milestones of a run and of its reference. Either may be nil.
type row struct{ run, reference *milestone }

// alone returns the milestone of a row that has only one.
func (r row) alone() *milestone {
	switch {
	case r.run == nil:
		return r.reference
	case r.reference == nil:
		return r.run
	default:
		return nil
	}
}

// align pairs the nth of each deed in one run with the nth in the other, whatever came
// between: faults change the order of much that does not matter. What only the reference
// has goes after the last thing that someone did before it in both.
func align(run, reference []milestone) []row {
	places := map[deed][]int{}
	for i, m := range run {
		places[m.deed] = append(places[m.deed], i)
	}
	twins, after, anchor := map[int]*milestone{}, map[int][]row{}, -1
	for i, m := range reference {
		if len(places[m.deed]) == 0 {
			after[anchor] = append(after[anchor], row{reference: &reference[i]})
			continue
		}
		place := places[m.deed][0]
		if twins[place], places[m.deed] = &reference[i], places[m.deed][1:]; m.verb != "has" {
			anchor = max(anchor, place)
		}
	}
	var rows []row
	waiting := after[-1]
	for i := range run {
		// A fault that comes next is what kept this run from doing the same.
		if run[i].verb != "fault" {
			rows, waiting = append(rows, waiting...), nil
		}
		rows, waiting = append(rows, row{&run[i], twins[i]}), append(waiting, after[i]...)
	}
	return append(rows, waiting...)
}

// parting returns the first row with one side that bears on how the runs end, or -1.
// What the operator did to a child tells most, and a status that it wrote less.
func parting(rows []row, differing map[string]bool, subject string) int {
	for _, bears := range []func(*milestone) bool{
		func(m *milestone) bool {
			return m.byOperator && m.object.Resource != subject && differing[m.object.Resource]
		},
		func(m *milestone) bool { return m.byOperator && (m.verb == "creates" || m.verb == "deletes") },
		func(m *milestone) bool { return m.byOperator && differing[m.object.Resource] },
		func(m *milestone) bool { return differing[m.object.Resource] },
	} {
		if i := slices.IndexFunc(rows, func(r row) bool { return r.alone() != nil && bears(r.alone()) }); i >= 0 {
			return i
		}
	}
	return -1
}

// around keeps the rows near the parting or, with none, the last.
func around(rows []row, parted int) (kept []trace.ComparisonRow) {
	from := max(0, len(rows)-mostRows)
	if parted >= 0 {
		from = max(0, min(from, parted-mostRows/2))
	}
	public := func(m *milestone) *trace.Milestone {
		if m == nil {
			return nil
		}
		return &m.Milestone
	}
	for i := from; i < min(len(rows), from+mostRows); i++ {
		kept = append(kept, trace.ComparisonRow{Run: public(rows[i].run), Reference: public(rows[i].reference), Parted: i == parted})
	}
	return kept
}

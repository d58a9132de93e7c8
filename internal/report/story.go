package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/squall/squall/internal/text/stack"
	"github.com/squall/squall/sim/trace"
)

const (
	maxStoryLines = 22
	maxFrames     = 5
)

// Story tells what led to a violation: a headline, a blank line, and an indented
// line for each step, fault and event of the violation. Then come the end states of a
// comparison, the operator's last error, and the usual cause.
func Story(t *trace.Trace, v trace.Violation) string {
	t, mask := t.Redacted()
	return tell(t, v.Masked(mask))
}

// tell is [Story] for what is already redacted.
func tell(t *trace.Trace, v trace.Violation) string {
	var remarks string
	for _, r := range remarksOn(t, v) {
		remarks += fmt.Sprintf("  %-6s  %s\n", r.Label, r.Text)
	}
	parts := []string{Printable(v.Invariant+": "+v.Message) + "\n", layout(t, storyLines(t, v)), endStates(v.Comparison), remarks}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// remark is a line at the end of a story.
type remark struct{ Label, Text string }

func remarksOn(t *trace.Trace, v trace.Violation) []remark {
	return slices.DeleteFunc([]remark{{"error", lastError(t, v)}, {"hint", Printable(v.Advice)}}, func(r remark) bool { return r.Text == "" })
}

// toldEvents returns the events of a violation that the trace has.
func toldEvents(t *trace.Trace, v trace.Violation) []int {
	return slices.DeleteFunc(slices.Clone(v.Events), func(seq int) bool { return seq < 0 || seq >= len(t.Events) })
}

func storyLines(t *trace.Trace, v trace.Violation) []line {
	told, events := toldEvents(t, v), t.Events
	if v.Comparison != nil {
		told = append(told, leadUp(t, v.Comparison)...)
	}
	if len(told) > 0 {
		events = events[:slices.Max(told)+1]
	}
	isTold := make(map[int]bool, len(told))
	for _, seq := range told {
		isTold[seq] = true
	}
	var lines []line
	faulted := false
	for _, e := range events {
		faulted = faulted || e.Type == trace.Fault
		if isTold[e.Seq] || e.Type == trace.Step || e.Type == trace.Fault || faulted && isHeal(e) {
			lines = append(lines, storyLine(t, e, v))
		}
	}
	kept := func(l line) bool { return !l.aside && isTold[l.event.Seq] }
	lines = shorten(foldFaults(mergeRepeats(lines, isTold), kept), maxStoryLines, kept)
	if v.Comparison != nil {
		return markParting(t, v.Comparison, lines)
	}
	return lines
}

// mergeRepeats lets a fault's line stand for the request and the reply next to it,
// when it repeats their words, and a step's line for the user's write that follows. It then counts as told. The last line always stays.
func mergeRepeats(lines []line, isTold map[int]bool) []line {
	var merged []line
	for i, l := range lines {
		if i > 0 && i < len(lines)-1 && carriesOut(l.event, lines[i-1].event) {
			isTold[lines[i-1].event.Seq] = true
			continue
		}
		if len(merged) == 0 || l.event.Call == nil || merged[len(merged)-1].event.Call != l.event.Call {
			merged = append(merged, l)
			continue
		}
		switch before := &merged[len(merged)-1]; {
		case before.event.Type == trace.Request && l.event.Type == trace.Fault && strings.HasPrefix(l.text, before.text):
			l.source = before.source
			*before, isTold[l.event.Seq] = l, true
		case before.event.Type == trace.Fault && l.text == before.text && i < len(lines)-1:
			isTold[before.event.Seq] = true
		default:
			merged = append(merged, l)
		}
	}
	return merged
}

func carriesOut(write, step *trace.Event) bool {
	return step.Type == trace.Step && write.Type == trace.Write && write.Process == trace.User && write.Change.Ref == step.Ref
}

func isHeal(e *trace.Event) bool { return e.Type == trace.Phase && e.Name == trace.PhaseHeal }

func storyLine(t *trace.Trace, e *trace.Event, v trace.Violation) line {
	l := lineOf(t, e)
	l.below = usefulFrames(e.Stack)
	blamed := slices.DeleteFunc(slices.Clone(e.Probes), func(p trace.Probe) bool {
		return p.Path != v.Cause && !strings.Contains(v.Message, p.Path)
	})
	if len(blamed) > 0 {
		l.text = describeProbes(e.Process, blamed)
	}
	return l
}

// foldFaults shows the first hit of each kind of fault on each resource, and counts
// the rest on a line after it.
func foldFaults(lines []line, kept func(line) bool) []line {
	type repeat struct{ kind, resource string }
	keyOf := func(e *trace.Event) repeat {
		if e.Call != nil {
			return repeat{e.Name, e.Call.Resource}
		}
		return repeat{e.Name, e.Ref.Resource}
	}
	first, more := map[repeat]int{}, map[int][]line{}
	var shown []line
	for _, l := range lines {
		if l.event.Type == trace.Fault {
			i, seen := first[keyOf(l.event)]
			if seen && !kept(l) {
				more[i] = append(more[i], l)
				continue
			}
			if !seen {
				first[keyOf(l.event)] = len(shown)
			}
		}
		shown = append(shown, l)
	}
	var folded []line
	for i, l := range shown {
		folded = append(folded, l)
		if rest := more[i]; len(rest) > 0 {
			span := rest[len(rest)-1].event.At - l.event.At
			folded = append(folded, line{event: l.event, aside: true, text: fmt.Sprintf("... %d more in %s", len(rest), rounded(span))})
		}
	}
	return folded
}

// shorten drops lines from the middle until about limit are left, the kept ones last.
func shorten(lines []line, limit int, kept func(line) bool) []line {
	for _, l := range lines {
		limit -= len(l.below)
	}
	limit = max(limit, 8)
	if len(lines) <= limit {
		return lines
	}
	// Spare lines go first, from the middle outwards. The very last line always stays.
	var spare, wanted []int
	for i, l := range lines[:len(lines)-1] {
		if kept(l) {
			wanted = append(wanted, i)
		} else {
			spare = append(spare, i)
		}
	}
	dropped, excess := make([]bool, len(lines)), len(lines)-limit+1
	for _, group := range [][]int{spare, wanted} {
		n := min(excess, len(group))
		for _, i := range group[(len(group)-n)/2:][:n] {
			dropped[i] = true
		}
		excess -= n
	}
	var short []line
	noted := false
	for i, l := range lines {
		switch {
		case !dropped[i]:
			short = append(short, l)
		case !noted:
			noted = true
			short = append(short, line{event: l.event, aside: true, text: fmt.Sprintf("... %d lines left out", len(lines)-limit+1)})
		}
	}
	return short
}

// usefulFrames returns the innermost frames outside the libraries or, failing that, any.
func usefulFrames(printed string) []string {
	var own, all []string
	for _, f := range stack.Frames(printed) {
		frame := f.Function + "  " + f.Line
		if all = append(all, frame); !f.Library && !slices.Contains(own, frame) {
			own = append(own, frame)
		}
	}
	if len(own) == 0 {
		own = all
	}
	return own[:min(len(own), maxFrames)]
}

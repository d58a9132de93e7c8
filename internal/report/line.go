package report

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

const (
	// A line is cut at maxText. Source positions line up unless the text passes alignText.
	maxText, alignText = 160, 72
	labelWidth         = 7
)

// line is one row of a story or a summary.
type line struct {
	event               *trace.Event
	label, text, source string
	// below is printed under the text: a stack.
	below []string
	// aside marks a row with no time of its own, such as "... 14 more".
	aside bool
}

// lineOf puts an event into words.
func lineOf(t *trace.Trace, e *trace.Event) line {
	l := line{event: e, label: string(e.Type), text: describe(t, e), source: e.Fields["source"]}
	switch e.Type {
	case trace.Step, trace.Phase:
		l.label = cmp.Or(e.Name, l.label)
	case trace.Request, trace.Write, trace.Handled, trace.Busy:
		if e.Call != nil {
			l.source = e.Call.Source
		}
	case trace.WatchEnd:
		l.label = string(trace.Delivery)
	}
	return l
}

func describe(t *trace.Trace, e *trace.Event) string {
	switch e.Type {
	case trace.Phase:
		return map[string]string{trace.PhaseWorkload: "the workload begins", trace.PhaseHeal: "all faults stop", trace.PhaseEnd: "the run ends"}[e.Name]
	case trace.Step:
		return cmp.Or(strings.TrimPrefix(e.Message, e.Name+" "), e.Ref.String())
	case trace.Settled:
		return "nothing but periodic work is left"
	case trace.Request:
		return e.Call.String() + by(" by ", e.Process)
	case trace.Response:
		return e.Call.String() + by(" by ", e.Process) + " -> " + describeReply(e.Reply) + describeListing(e)
	case trace.Write:
		return describeWrite(e)
	case trace.Handled:
		return e.Call.String() + describeEffect(e)
	case trace.Delivery:
		if e.Change.Type == watch.Bookmark {
			return fmt.Sprintf("%s BOOKMARK at revision %d reaches %s", e.Call.Ref, e.Change.Revision, who(e.Process))
		}
		return fmt.Sprintf("%s %s reaches %s%s", e.Change.Ref, e.Change.Type, who(e.Process), lateness(t, e))
	case trace.WatchEnd:
		return fmt.Sprintf("the watch of %s by %s is %s", e.Call.Ref, who(e.Process), e.Name)
	case trace.Fault:
		return cmp.Or(e.Message, phrase(e.Name, e.Ref.String()))
	case trace.Process:
		return describeProcess(e)
	case trace.Log:
		return phrase(by("", e.Process, ":"), e.Message, describeFields(e.Fields))
	case trace.Fact:
		return cmp.Or(e.Message, phrase(by("", e.Process, ":"), e.Name, describeFields(e.Fields)))
	case trace.Dial:
		return phrase(e.Process, "->", cmp.Or(e.Ref.String(), e.Fields["address"]), e.Name, by("by ", e.Fields["policy"]))
	case trace.Sample:
		return describeProbes(e.Process, e.Probes)
	default:
		return cmp.Or(e.Message, e.Name)
	}
}

// soleOperator is the name of an operator with one replica. It goes without saying.
const soleOperator = "operator"

func who(process string) string {
	if process == soleOperator || process == trace.User {
		return "the " + process
	}
	return process
}

// by joins the parts, unless the second is empty or goes without saying.
func by(prefix, name string, suffix ...string) string {
	if name == "" || name == soleOperator {
		return ""
	}
	return prefix + name + strings.Join(suffix, "")
}

func phrase(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(w string) bool { return w == "" }), " ")
}

func describeReply(r *trace.Reply) string {
	switch {
	case r.Code == 0:
		return "no answer"
	case r.RetryAfter > 0:
		return fmt.Sprintf("%d, retry after %s", r.Code, r.RetryAfter)
	case r.OK() && r.Revision != 0:
		return fmt.Sprintf("%d at revision %d", r.Code, r.Revision)
	default:
		return phrase(strconv.Itoa(r.Code), cmp.Or(string(r.Reason), http.StatusText(r.Code)))
	}
}

// describeListing says what a reply from which a cache is filled had in it.
func describeListing(e *trace.Event) string {
	switch {
	case !e.Reply.OK() || e.Call.Outside != nil || !startsAfresh(e.Call):
		return ""
	case e.Call.Verb == "watch":
		return ", listing afresh"
	default:
		return ", with " + counted(len(e.Reply.Objects), "object")
	}
}

func describeEffect(e *trace.Event) string {
	switch {
	case e.Call.Outside == nil:
		return fmt.Sprintf(": the command exits with %d", e.Effect.Code)
	case e.Effect.ID != 0:
		return fmt.Sprintf(": the stub answers %d with the ID #%d", e.Effect.Code, e.Effect.ID)
	default:
		return fmt.Sprintf(": the stub answers %d", e.Effect.Code)
	}
}

func describeWrite(e *trace.Event) string {
	c, verb := e.Change, "updated"
	switch {
	case c.Type == watch.Added:
		verb = "created"
	case c.Type == watch.Deleted:
		verb = "deleted"
	case c.Previous != nil && c.Previous.GetDeletionTimestamp() == nil && c.Object.GetDeletionTimestamp() != nil:
		verb = "marked for deletion"
	}
	text := phrase(c.Ref.String(), verb)
	if e.Process != "" {
		text += " by " + who(e.Process)
	}
	if state := stateOf(c.Object); verb == "updated" && state != "" && state != stateOf(c.Previous) {
		text += ": " + state
	}
	return text
}

func lateness(t *trace.Trace, delivery *trace.Event) string {
	write := t.WriteOf(delivery.Change.Version)
	// An addition may be the state that a new watch starts from, which is not late.
	if write == nil || delivery.Change.Type == watch.Added || delivery.At-write.At < time.Second {
		return ""
	}
	return fmt.Sprintf(", %s late", rounded(delivery.At-write.At))
}

func describeProcess(e *trace.Event) string {
	text := phrase(who(e.Process), e.Name)
	switch code := e.Fields["code"]; {
	case e.Name == trace.ProcessStarted && e.Life > 1:
		text += " again"
	case e.Name == trace.ProcessExited && code != "":
		text += " with code " + code
	case e.Name == trace.ProcessStuck, e.Name == trace.ProcessKilled:
		text = phrase(who(e.Process), "is", e.Name)
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

var wholeUID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// describeFields leaves out UIDs, which tell a reader nothing, and puts sentences
// last, where a line is cut.
func describeFields(fields map[string]string) string {
	var short, long []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[key]; {
		case value == "" || wholeUID.MatchString(value):
		case strings.Contains(value, " "):
			long = append(long, key+"="+value)
		default:
			short = append(short, key+"="+value)
		}
	}
	return strings.Join(append(short, long...), " ")
}

// describeProbes names the largest probes.
func describeProbes(process string, probes []trace.Probe) string {
	const shown = 3
	probes = slices.Clone(probes)
	slices.SortStableFunc(probes, func(a, b trace.Probe) int {
		return cmp.Or(cmp.Compare(len(b.Entries), len(a.Entries)), cmp.Compare(b.Size, a.Size))
	})
	var parts []string
	for _, p := range probes[:min(len(probes), shown)] {
		parts = append(parts, describeProbe(p))
	}
	if len(probes) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(probes)-shown))
	}
	return phrase(by("", process, ":"), cmp.Or(strings.Join(parts, ", "), "nothing to measure"))
}

func describeProbe(p trace.Probe) string {
	if p.Kind == trace.ProbeGoroutines {
		return counted(p.Size, "goroutine") + " from " + p.Path
	}
	return fmt.Sprintf("%s holds %d", p.Path, p.Size)
}

// origin is the time that stories count from.
func origin(t *trace.Trace) time.Duration {
	if i := slices.IndexFunc(t.Events, isWorkload); i >= 0 {
		return t.Events[i].At
	}
	return 0
}

// clock gives m:ss.s or h:mm:ss.s.
func clock(d time.Duration) string {
	tenths := d.Abs() / (time.Second / 10)
	s := fmt.Sprintf("%d:%02d.%d", tenths/600, tenths/10%60, tenths%10)
	if tenths >= 36000 {
		s = fmt.Sprintf("%d:%02d:%02d.%d", tenths/36000, tenths/600%60, tenths/10%60, tenths%10)
	}
	if d < 0 && tenths > 0 {
		return "-" + s
	}
	return s
}

// fineClock is [clock] to the millisecond.
func fineClock(d time.Duration) string {
	return clock(d) + fmt.Sprintf("%02d", d.Abs().Milliseconds()%100)
}

func clip(s string, limit int) string {
	if len(s) <= limit || utf8.RuneCountInString(s) <= limit {
		return s
	}
	return string([]rune(s)[:limit-3]) + "..."
}

// layout prints lines in aligned columns.
func layout(t *trace.Trace, lines []line) string {
	start := origin(t)
	timeWidth, kindWidth, textWidth := 0, labelWidth, 0
	for i := range lines {
		l := &lines[i]
		l.label, l.text, l.source = Printable(l.label), clip(Printable(l.text), maxText), Printable(l.source)
		timeWidth, kindWidth = max(timeWidth, len(clock(l.event.At-start))), max(kindWidth, utf8.RuneCountInString(l.label))
		if n := utf8.RuneCountInString(l.text); n <= alignText {
			textWidth = max(textWidth, n)
		}
	}
	var b strings.Builder
	row := func(at, label, text, source string) {
		b.WriteString(strings.TrimRight(fmt.Sprintf("  %*s  %-*s  %-*s  %s", timeWidth, at, kindWidth, label, textWidth, text, source), " ") + "\n")
	}
	for _, l := range lines {
		at := clock(l.event.At - start)
		if l.aside {
			at = ""
		}
		row(at, l.label, l.text, l.source)
		for _, text := range l.below {
			row("", "", "  "+clip(Printable(text), maxText), "")
		}
	}
	return b.String()
}

// rounded gives a duration to about three digits.
func rounded(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond)
	case d < time.Minute:
		return d.Round(time.Second / 10)
	default:
		return d.Round(time.Second)
	}
}

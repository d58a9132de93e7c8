package outcome

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// Difference is one way in which a subject differs from all its references.
type Difference struct {
	// Cause holds no names of objects.
	Cause string
	// Text says what this run has, and then what the references have.
	Text string
	// Write is the last write to the object that differs.
	Write *trace.Event
}

// Shortfall returns a way in which the subject has not got as far as in the
// references: a phase, a condition or a missing child. If there is one, but it may
// have an innocent explanation, it returns that instead.
func (p Pair) Shortfall(all []Pair) (d *Difference, doubt string) {
	return p.lasting(all, func(seq int) *Difference {
		missing := p.count(seq, false)
		d := cmp.Or(p.existence(seq), p.progress(seq), missing)
		// What a status then says depends on the moment, and the bug is the same.
		if missing != nil {
			d.Cause = missing.Cause
		}
		return d
	})
}

// Deviation is like [Pair.Shortfall] for the whole end state, but for the fields
// that ignored selects.
func (p Pair) Deviation(all []Pair, ignored func(path string) bool) (d *Difference, doubt string) {
	return p.lasting(all, func(seq int) *Difference {
		return p.first(seq, p.existence,
			func(seq int) *Difference { return p.failure(seq, ignored) },
			func(seq int) *Difference { return p.status(seq, ignored) },
			func(seq int) *Difference { return p.count(seq, true) },
			func(seq int) *Difference { return p.children(seq, ignored) },
			func(seq int) *Difference { return p.missingStamp(seq, ignored) })
	})
}

func (p Pair) first(seq int, checks ...func(seq int) *Difference) *Difference {
	for _, check := range checks {
		if d := check(seq); d != nil {
			return d
		}
	}
	return nil
}

// lasting returns the difference at the end of the run unless it has an innocent explanation.
func (p Pair) lasting(all []Pair, at func(seq int) *Difference) (*Difference, string) {
	if doomed := p.Subject.Doomed; doomed != nil && (p.Subject.Gone == nil || !p.Run.IsProgram(doomed.Process)) {
		return nil, ""
	}
	d := at(p.Run.End())
	if d == nil {
		return nil, ""
	}
	if !p.InStep() {
		// Whichever specs the operator saw, the last one should come to work.
		if at, d = p.Unreached, p.Unreached(p.Run.End()); d == nil {
			return nil, "an edit met the operator at another point of its work than in the reference"
		}
	}
	if doubt := p.Doubt(all); doubt != "" {
		return nil, doubt
	}
	if slices.ContainsFunc(p.rests(), func(seq int) bool { return at(seq) == nil }) {
		return nil, "the run went on changing for longer than the reference was watched"
	}
	return d, ""
}

// Doubt returns why the subject may differ from its references through no fault of the operator, or "".
func (p Pair) Doubt(all []Pair) string {
	switch {
	case p.Obstructed():
		return "a full cluster or another writer's finalizer held an object back"
	case p.Run.LostUnseen(p.Subject):
		return "a child came and went while its watch was cut, and nothing woke the operator afterwards"
	case slices.ContainsFunc(p.References, Side.Failed):
		return "an object failed in the reference too"
	case p.overtaken(all):
		return "objects competed, and another came first"
	}
	return ""
}

// Unreached finds a sign of readiness or success that every reference has, in a
// subject that has neither it nor any other end.
func (p Pair) Unreached(seq int) *Difference {
	got := fields.StatusOf(p.Subject.At(seq))
	if p.Failed() || got.Done() {
		return nil
	}
	want := p.agreed(finalStatus)
	return p.status(seq, func(path string) bool { return !fields.Reached(path, want[path]) || fields.Reached(path, got[path]) })
}

// rests returns the positions at which the subject moved on from a pause, later
// than the references were watched. Had they run longer, they might have moved too.
func (p Pair) rests() []int {
	const pause, limit = 2 * time.Second, 32
	watched := p.Run.Duration()
	writes := slices.Clone(p.Subject.Writes)
	for _, o := range p.Family() {
		writes = append(writes, o.Writes...)
	}
	slices.SortFunc(writes, func(a, b *trace.Event) int { return a.Seq - b.Seq })
	for _, r := range p.References {
		watched = min(watched, r.Run.Duration()-r.Run.lastInput)
	}
	var rests []int
	for i := 1; i < len(writes) && len(rests) < limit; i++ {
		if writes[i].At > p.Run.lastInput+watched && writes[i].At-writes[i-1].At >= pause {
			rests = append(rests, writes[i].Seq)
		}
	}
	return rests
}

// overtaken reports whether another subject got further than in the references, as
// when two compete for one quota and faults change who comes first.
func (p Pair) overtaken(all []Pair) bool {
	return slices.ContainsFunc(all, func(rival Pair) bool {
		if rival.Subject == p.Subject || rival.Subject.Resource != p.Subject.Resource {
			return false
		}
		return rival.lead()*p.lead() < 0
	})
}

// lead is positive if the subject has more working objects than in the first reference.
func (p Pair) lead() int {
	lead := 0
	for sign, side := range map[int]Side{1: p.Side, -1: p.References[0]} {
		for _, o := range side.Family() {
			if o.Active(side.Run.End()) {
				lead += sign
			}
		}
	}
	return lead
}

// agreed returns the fields on which all the references agree.
func (p Pair) agreed(of func(Side) fields.Fields) fields.Fields {
	want := maps.Clone(of(p.References[0]))
	for _, r := range p.References[1:] {
		other := of(r)
		maps.DeleteFunc(want, func(path, value string) bool { return other[path] != value })
	}
	return want
}

// always returns the fields that all the references have, whatever their values.
func (p Pair) always(of func(Side) fields.Fields) fields.Fields {
	want := maps.Clone(of(p.References[0]))
	for _, r := range p.References[1:] {
		other := of(r)
		maps.DeleteFunc(want, func(path, _ string) bool { return other[path] == "" })
	}
	return want
}

func finalStatus(s Side) fields.Fields { return fields.Of(s.Subject.At(s.Run.End()), "status") }

func differs(o *history.Object, path, got, want string) *Difference {
	text := fmt.Sprintf("%s has %s %s, against %s", o.Ref, path, shown(got), shown(want))
	return &Difference{o.Resource + " " + nameless(path), text, o.LastWrite()}
}

var brackets = regexp.MustCompile(`\[[^]]*\]`)

// nameless drops what is in brackets, which may be a name. A condition's type is none.
func nameless(path string) string {
	if _, ok := fields.Condition(path); ok && strings.Count(path, "[") == 1 {
		return path
	}
	return brackets.ReplaceAllString(path, "[*]")
}

// shown keeps a file's content out of a one-line message.
func shown(value string) string {
	const longest = 80
	if len(value) > longest || strings.Contains(value, "\n") {
		return fmt.Sprintf("a value of %d bytes", len(value))
	}
	return cmp.Or(value, "unset")
}

func (p Pair) existence(seq int) *Difference {
	exists := p.Subject.At(seq) != nil
	if slices.ContainsFunc(p.References, func(r Side) bool { return (r.Subject.Gone == nil) == exists }) {
		return nil
	}
	text := "was deleted, but is kept"
	if exists {
		text = "still exists, but is deleted"
	}
	return &Difference{p.Subject.Resource + " existence", p.Subject.Ref.String() + " " + text, p.Subject.LastWrite()}
}

// progress compares phases and conditions.
func (p Pair) progress(seq int) *Difference {
	want := p.agreed(finalStatus)
	return p.status(seq, func(path string) bool { return !fields.IsState(path, want[path]) })
}

func (p Pair) status(seq int, ignored func(string) bool) *Difference {
	state := p.Subject.At(seq)
	if state == nil {
		return nil
	}
	got, want := fields.Of(state, "status"), p.agreed(finalStatus)
	for _, path := range want.Paths() {
		if got[path] != want[path] && !ignored(path) && statusMatters(path, got[path], want[path]) {
			d := differs(p.Subject, path, got[path], want[path])
			// To be stuck in one phase and in another are two bugs.
			if _, isCondition := fields.Condition(path); !isCondition && fields.IsState(path, got[path]) {
				d.Cause += "=" + got[path]
			}
			return d
		}
	}
	return nil
}

// statusMatters leaves out what a status may rightly record of the road taken.
func statusMatters(path, got, want string) bool {
	_, isCondition := fields.Condition(path)
	_, notNumber := strconv.Atoi(want)
	switch {
	case fields.IsPast(path) || strings.Contains(path, "[#"):
		return false
	case isCondition:
		return got != "" || want == "True"
	case strings.Contains(path, "onditions[") || isIncidental(path, want):
		return false
	case got == "":
		// Deeper down, a key may be the name of a child.
		shallow := strings.Count(path, ".") <= 2 && !strings.Contains(path, "[") && !fields.HasDigit(path)
		return shallow && want != "0" && want != "false"
	case notNumber == nil:
		return fields.ContainsAny(fields.Leaf(path), "replica", "ready", "available", "size", "member", "worker", "active", "running", "succeeded")
	default:
		return fields.IsState(path, want) || want == "true" || want == "false"
	}
}

func isIncidental(path, value string) bool {
	return fields.IsTimestamp(value) || fields.ContainsAny(fields.Leaf(path), "time", "message", "reason", "generation", "retr", "attempt", "restart")
}

// failure finds a failure that the references do not have. One in the subject's
// history counts only if it took the place of a state that they reached.
func (p Pair) failure(seq int, ignored func(string) bool) *Difference {
	got, want := fields.StatusOf(p.Subject.At(seq)), fields.Status(p.agreed(finalStatus))
	reached, missed := got.States(), false
	for state := range want.States() {
		missed = missed || !reached[state] && fields.ContainsAny(state, "succe", "complete", "finished")
	}
	for _, path := range p.reader.failures(p.Subject.Ref, got).Paths() {
		if (got.Failing(path) || p.reader.stated != nil) && (missed || !fields.IsPast(path)) && !ignored(path) {
			d := differs(p.Subject, path, got[path], want[path])
			d.Cause = strings.TrimSpace(p.Subject.Resource + " failed " + p.lastSoundPhase())
			return d
		}
	}
	return nil
}

// lastSoundPhase tells one way to fail from another. It is "" for an object that failed at once.
func (s Side) lastSoundPhase() (phase string) {
	for _, write := range s.Subject.Writes {
		if s.reader.Failed(s.Subject.Ref, write.Change.Object) {
			break
		}
		phase = fields.Phase(write.Change.Object)
	}
	return phase
}

// count finds a resource with fewer children than in every reference or, if surplus is set, more.
func (p Pair) count(seq int, surplus bool) *Difference {
	got := p.census(seq)
	resources := maps.Clone(got)
	var wants []map[string]int
	for _, r := range p.References {
		wants = append(wants, r.census(r.Run.End()))
	}
	maps.Copy(resources, wants[0])
	for _, resource := range slices.Sorted(maps.Keys(resources)) {
		want := wants[0][resource]
		varies := slices.ContainsFunc(wants, func(other map[string]int) bool { return other[resource] != want })
		if !varies && (got[resource] < want || surplus && got[resource] > want) && !p.racedWithCleanUp(resource, got[resource]-want) {
			text := fmt.Sprintf("%s has %d live %s, against %d", p.Subject.Ref, got[resource], resource, want)
			return &Difference{p.Subject.Resource + " " + resource, text, p.lastChange()}
		}
	}
	return nil
}

// missingStamp finds a time, such as that of completion, that every reference's status has and this one lacks.
func (p Pair) missingStamp(seq int, ignored func(string) bool) *Difference {
	got, want := fields.Of(p.Subject.At(seq), "status"), p.always(finalStatus)
	for _, path := range want.Paths() {
		if got[path] == "" && fields.IsTimestamp(want[path]) && strings.Count(path, ".") == 1 && !fields.IsPast(path) && !ignored(path) {
			return differs(p.Subject, path, "", "a time")
		}
	}
	return nil
}

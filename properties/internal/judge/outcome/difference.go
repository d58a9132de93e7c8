package outcome

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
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
		if at, d = p.Unreached, p.Unreached(p.Run.End()); d == nil || !p.References[0].provesLastSpec() {
			return nil, "an edit met the operator at another point of its work than in the reference"
		}
	}
	if doubt := p.Doubt(all); doubt != "" {
		return nil, doubt
	}
	if slices.ContainsFunc(p.rests(), func(seq int) bool { return at(seq) == nil }) {
		return nil, "the run went on changing for longer than the reference was watched"
	}
	// Whatever is missing for want of that write, the bug is the same.
	if write := p.abandoned(); write != nil {
		d.Cause = history.Caller(write) + " gives up on " + history.Addressed(write)
	}
	return d, ""
}

// abandoned returns the operator's last write for the subject, if a fault failed it.
func (s Side) abandoned() *trace.Call {
	for _, x := range slices.Backward(s.Run.Exchanges) {
		if !x.Mutates() || history.Bookkeeping(x.Ref) || !s.Run.IsOperator(x.Request.Process) || s.Run.Guess(x.Ref, x.Labels, x.Request.Seq) != s.Subject {
			continue
		}
		if x.Failed() && x.Response.Reply.Fault != "" && history.Caller(x.Call) != "" {
			return x.Call
		}
		break
	}
	return nil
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

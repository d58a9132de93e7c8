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

	"github.com/squall/squall/properties/internal/history"
	"github.com/squall/squall/sim/trace"
)

// SpecActedOn is how long a spec must stand in a reference run to have been acted on.
const SpecActedOn = 2 * time.Second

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
// references: a phase, a condition or a missing child. It returns nil if there is none.
func (p Pair) Shortfall(all []Pair) *Difference {
	return p.lasting(all, func(seq int) *Difference {
		return p.first(seq, p.existence, p.progress, func(seq int) *Difference { return p.count(seq, false) })
	})
}

// Deviation is like [Pair.Shortfall] for the whole end state, but for the fields
// that ignored selects.
func (p Pair) Deviation(all []Pair, ignored func(path string) bool) *Difference {
	return p.lasting(all, func(seq int) *Difference {
		return p.first(seq, p.existence,
			func(seq int) *Difference { return p.failure(seq, ignored) },
			func(seq int) *Difference { return p.status(seq, ignored) },
			func(seq int) *Difference { return p.count(seq, true) },
			func(seq int) *Difference { return p.children(seq, ignored) })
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
func (p Pair) lasting(all []Pair, at func(seq int) *Difference) *Difference {
	if doomed := p.Subject.Doomed; doomed != nil && (p.Subject.Gone == nil || !p.Run.IsProgram(doomed.Process)) {
		return nil
	}
	d := at(p.Run.End())
	if d == nil || !p.InStep() || p.obstructed() || slices.ContainsFunc(p.References, Side.Failed) || p.overtaken(all) {
		return nil
	}
	for _, seq := range p.rests() {
		if at(seq) == nil {
			return nil
		}
	}
	return d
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
func (p Pair) agreed(of func(Side) Fields) Fields {
	want := of(p.References[0])
	for _, r := range p.References[1:] {
		other := of(r)
		maps.DeleteFunc(want, func(path, value string) bool { return other[path] != value })
	}
	return want
}

func finalStatus(s Side) Fields { return Flatten(s.Subject.At(s.Run.End()), "status") }

func differs(o *history.Object, path, got, want string) *Difference {
	// What is in brackets may be a name, but a condition's type is not.
	cause := path
	if _, ok := condition(path); !ok {
		cause, _, _ = strings.Cut(path, "[")
	}
	text := fmt.Sprintf("%s has %s %s, against %s", o.Ref, path, cmp.Or(got, "unset"), cmp.Or(want, "unset"))
	return &Difference{o.Resource + " " + cause, text, o.LastWrite()}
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
	return p.status(seq, func(path string) bool { return !isState(path, want[path]) })
}

func (p Pair) status(seq int, ignored func(string) bool) *Difference {
	state := p.Subject.At(seq)
	if state == nil {
		return nil
	}
	got, want := Flatten(state, "status"), p.agreed(finalStatus)
	for _, path := range want.Paths() {
		if got[path] != want[path] && !ignored(path) && statusMatters(path, got[path], want[path]) {
			return differs(p.Subject, path, got[path], want[path])
		}
	}
	return nil
}

// statusMatters leaves out what a status may rightly record of the road taken.
func statusMatters(path, got, want string) bool {
	_, isCondition := condition(path)
	_, notNumber := strconv.Atoi(want)
	switch {
	case isPast(path) || strings.Contains(path, "[#"):
		return false
	case isCondition:
		return got != "" || want == "True"
	case strings.Contains(path, "onditions[") || isIncidental(path, want):
		return false
	case got == "":
		// Deeper down, a key may be the name of a child.
		shallow := strings.Count(path, ".") <= 2 && !strings.Contains(path, "[") && !hasDigit(path)
		return shallow && want != "0" && want != "false"
	case notNumber == nil:
		return containsAny(leaf(path), "replica", "ready", "available", "size", "member", "worker", "active", "running", "succeeded")
	default:
		return isState(path, want) || want == "true" || want == "false"
	}
}

func isIncidental(path, value string) bool {
	return IsTimestamp(value) || containsAny(leaf(path), "time", "message", "reason", "generation", "retr", "attempt", "restart")
}

// failure finds a failure that the references do not have. One in the subject's
// history counts only if it took the place of a state that they reached.
func (p Pair) failure(seq int, ignored func(string) bool) *Difference {
	got, want := StatusOf(p.Subject.At(seq)), Status(p.agreed(finalStatus))
	reached, missed := got.states(), false
	for state := range want.states() {
		missed = missed || !reached[state] && containsAny(state, "succe", "complete", "finished")
	}
	for _, path := range Fields(got).Paths() {
		if got.failing(path) && (missed || !isPast(path)) && !ignored(path) {
			d := differs(p.Subject, path, got[path], want[path])
			d.Cause = p.Subject.Resource + " failed"
			return d
		}
	}
	return nil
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
		if !varies && (got[resource] < want || surplus && got[resource] > want) {
			text := fmt.Sprintf("%s has %d live %s, against %d", p.Subject.Ref, got[resource], resource, want)
			return &Difference{p.Subject.Resource + " " + resource, text, p.lastChange()}
		}
	}
	return nil
}

// children compares the children that have the same name in every run.
func (p Pair) children(seq int, ignored func(string) bool) *Difference {
	for _, child := range p.Family() {
		if !child.Active(seq) || child.Owner == nil && p.Reborn() {
			continue
		}
		want := p.agreed(func(r Side) Fields { return r.intended(child.Ref) })
		if len(want) == 0 {
			continue
		}
		got := Flatten(child.At(seq))
		for _, path := range want.Paths() {
			if got[path] != want[path] && !ignored(path) {
				return differs(child, path, got[path], want[path])
			}
		}
	}
	return nil
}

// intended returns the fields of a child that follow from the subject's last spec:
// after an edit, only those that changed in answer to it.
func (s Side) intended(ref trace.Ref) Fields {
	child := s.Run.Named(ref, s.Run.End())
	if child == nil || child.Doomed != nil || !slices.ContainsFunc(child.Writes, func(w *trace.Event) bool { return s.Run.IsOperator(w.Process) }) {
		return nil
	}
	fields := Flatten(child.Latest())
	maps.DeleteFunc(fields, func(path, value string) bool { return assigned(path, value) || hasAnySuffix(path, s.Run.marks...) })
	if edits := s.Edits(); len(edits) > 0 {
		edit := edits[len(edits)-1]
		earlier := s.Run.Named(ref, edit.Seq)
		// What follows two edits in a row may answer the first, which a slower run skips.
		if earlier == nil || earlier.At(edit.Seq) == nil || len(edits) > 1 && edit.At-edits[len(edits)-2].At < SpecActedOn {
			return nil
		}
		before := Flatten(earlier.At(edit.Seq))
		maps.DeleteFunc(fields, func(path, value string) bool { return before[path] == value })
	}
	return fields
}

// assigned reports whether a child's field is chosen by the cluster or by chance.
func assigned(path, value string) bool {
	top, _, _ := strings.Cut(path, ".")
	switch {
	case top == "status" || top == "kind" || top == "apiVersion":
		return true
	case top == "metadata" && !strings.HasPrefix(path, "metadata.labels."):
		return true
	}
	return accidental.MatchString(value) || containsAny(path, "clusterip", "nodeport", "nodename",
		"volumename", "kube-api-access", "hash", "checksum", "revision", "generation", "resourceversion")
}

// accidental finds a time, a UID or an IP address anywhere in a value. Runs without
// faults may well agree on these, since they keep the same pace.
var accidental = regexp.MustCompile(`\d{9}|\d\d:\d\d:\d\d|[0-9a-f]{8}-[0-9a-f]{4}-|\d+\.\d+\.\d+\.\d+`)

package outcome

import (
	"maps"
	"slices"
	"strconv"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// mostDifferences are more than anyone reads.
const mostDifferences = 30

// Beside sets a subject beside its counterparts in the references, for a reader. It
// judges nothing, and returns nil if it has no difference to show. With sameRoad the runs
// had the same steps, and so there is a point at which they part.
func Beside(run *Run, subject *history.Object, references []*Run, sameRoad bool, ignored func(path string) bool) *trace.Comparison {
	p := Pair{Side: Side{Run: run, Subject: subject}}
	here := run.Namesakes(subject.Ref)
	for _, reference := range references {
		// A reference may lack the earlier namesakes, so they are counted from the last.
		there := reference.Namesakes(subject.Ref)
		if i := len(there) - len(here) + slices.Index(here, subject); i >= 0 {
			p.References = append(p.References, Side{Run: reference, Subject: there[i]})
		}
	}
	if len(p.References) == 0 {
		return nil
	}
	c, differing := &trace.Comparison{Subject: subject.Ref}, map[string]bool{}
	for _, e := range slices.Concat(p.endObjects(), p.endStatus(ignored), p.endFields(ignored)) {
		if differing[e.resource] = true; len(c.End) < mostDifferences {
			c.End = append(c.End, e.Difference)
		}
	}
	rows, parted := align(p.milestones(p.References[0].Run), p.References[0].milestones(run)), -1
	if sameRoad {
		parted = parting(rows, differing, subject.Resource)
	}
	if len(c.End) == 0 && parted < 0 {
		return nil
	}
	c.Rows = around(rows, parted)
	return c
}

// ending is a difference between end states, and the resource that it is in.
type ending struct {
	trace.Difference
	resource string
}

// counterpart is what an object has in common with the one that takes its place in
// other. If its name is chosen anew in each run, that is only its resource.
func counterpart(o *history.Object, other *Run) trace.Ref {
	if o.Latest().GetGenerateName() != "" && o.Latest().GetLabels()["statefulset.kubernetes.io/pod-name"] == "" || len(other.Namesakes(o.Ref)) == 0 {
		return history.Collection(o.Ref)
	}
	return o.Ref
}

// shownObjects are the subject and its family, less what the cluster keeps for its own books.
func (s Side) shownObjects() []*history.Object {
	return slices.DeleteFunc(append([]*history.Object{s.Subject}, s.Family()...), func(o *history.Object) bool {
		return history.Bookkeeping(o.Ref) || !s.Run.IsProgram(o.Maker()) && slices.Contains([]string{"endpoints", "endpointslices", "controllerrevisions"}, o.Resource)
	})
}

// endObjects finds what exists at the end of one run and not of the other.
func (p Pair) endObjects() (found []ending) {
	left := func(s Side, other *Run) map[trace.Ref][]*history.Object {
		objects := map[trace.Ref][]*history.Object{}
		for _, o := range s.shownObjects() {
			if o.Gone == nil {
				objects[counterpart(o, other)] = append(objects[counterpart(o, other)], o)
			}
		}
		return objects
	}
	first := p.References[0]
	got, want := left(p.Side, first.Run), left(first, p.Run)
	var others []map[trace.Ref][]*history.Object
	for _, r := range p.References[1:] {
		others = append(others, left(r, p.Run))
	}
	done := map[trace.Ref]bool{}
	compare := func(key trace.Ref) {
		here, there := got[key], want[key]
		varies := slices.ContainsFunc(others, func(other map[trace.Ref][]*history.Object) bool { return len(other[key]) != len(there) })
		if done[key] || varies || len(here) == len(there) {
			return
		}
		done[key] = true
		d := trace.Difference{What: key.Resource, Run: strconv.Itoa(len(here)), Reference: strconv.Itoa(len(there))}
		if len(here)+len(there) == 1 {
			d = trace.Difference{What: slices.Concat(here, there)[0].Ref.String(), Run: presence(here), Reference: presence(there)}
		}
		found = append(found, ending{d, key.Resource})
	}
	// In the order of their making, a child comes before those that follow from it.
	for _, o := range first.shownObjects() {
		compare(counterpart(o, p.Run))
	}
	for _, o := range p.shownObjects() {
		compare(counterpart(o, first.Run))
	}
	return found
}

func presence(objects []*history.Object) string {
	switch {
	case len(objects) == 0:
		return "absent"
	case objects[0].Doomed != nil:
		return "terminating"
	default:
		return "present"
	}
}

func (p Pair) endStatus(ignored func(string) bool) []ending {
	if p.Subject.Gone != nil || p.References[0].Subject.Gone != nil {
		return nil
	}
	return p.endings(p.Subject, finalStatus(p.Side), finalStatus, func(path, got, want string) bool {
		return !ignored(path) && (statusMatters(path, got, want) || want == "" && statusMatters(path, want, got))
	})
}

// endFields compares the children that an operator wrote in either run, and that have one name in every run.
func (p Pair) endFields(ignored func(string) bool) (found []ending) {
	for _, child := range p.Family() {
		of := func(r Side) fields.Fields { return r.configurationOf(child.Ref) }
		written := p.operatorWrote(child.Ref) || p.References[0].operatorWrote(child.Ref)
		if !written || child.Doomed != nil || history.Bookkeeping(child.Ref) || slices.ContainsFunc(p.References, func(r Side) bool { return of(r) == nil }) {
			continue
		}
		found = append(found, p.endings(child, p.Run.configuration(child), of, func(path, got, want string) bool {
			// A Secret may be made anew in each run, which one reference alone cannot show.
			return !ignored(path) && !byChance(path, got+want) && (child.Resource != "secrets" || len(p.References) > 1 || got == "" || want == "")
		})...)
	}
	return found
}

func (s Side) operatorWrote(ref trace.Ref) bool {
	o := s.Run.Named(ref, s.Run.End())
	return o != nil && slices.ContainsFunc(o.Writes, func(w *trace.Event) bool { return s.Run.IsOperator(w.Process) })
}

// endings returns the fields in which an object differs from references that agree among themselves.
func (p Pair) endings(o *history.Object, got fields.Fields, of func(Side) fields.Fields, matters func(path, got, want string) bool) (found []ending) {
	var wants []fields.Fields
	for _, r := range p.References {
		wants = append(wants, of(r))
	}
	all := fields.Fields{}
	maps.Copy(all, got)
	maps.Copy(all, wants[0])
	for _, path := range all.Paths() {
		want := wants[0][path]
		if got[path] == want || !matters(path, got[path], want) || slices.ContainsFunc(wants, func(other fields.Fields) bool { return other[path] != want }) {
			continue
		}
		found = append(found, ending{trace.Difference{What: o.Ref.String() + " " + path, Run: endValue(o, got[path], "a value"), Reference: endValue(o, want, "another value")}, o.Resource})
	}
	return found
}

// endValue says secret in place of what a Secret holds.
func endValue(o *history.Object, value, secret string) string {
	if o.Resource == "secrets" && value != "" {
		return secret
	}
	return shown(value)
}

package outcome

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// SkippedWork finds a subject that says it has got as far as in the references, though
// it neither made nor took over the children that they needed to get there.
func (p Pair) SkippedWork() *Difference {
	status := finalStatus(p.Side)
	// After an edit, a child may be one that only the first spec needed.
	if len(p.Edits())+len(p.References[0].Edits()) > 0 || !slices.ContainsFunc(status.Paths(), func(path string) bool { return fields.Reached(path, status[path]) }) {
		return nil
	}
	// The last to be made is the nearest to the work itself.
	for _, child := range slices.Backward(p.References[0].Family()) {
		made := func(s Side) bool {
			return slices.ContainsFunc(s.Run.Objects, func(o *history.Object) bool { return o.Resource == child.Resource && s.ownsAtSomeTime(o) })
		}
		if p.References[0].ownsAtSomeTime(child) && !made(p.Side) && !slices.ContainsFunc(p.References, func(r Side) bool { return !made(r) }) {
			text := fmt.Sprintf("%s says %s without ever having %s, which it needs", p.Subject.Ref, strings.Join(fields.Marks(p.Subject.Latest()), " "), child.Resource)
			return &Difference{p.Subject.Resource + " skip their work", text, p.Subject.LastWrite()}
		}
	}
	return nil
}

func (s Side) ownsAtSomeTime(o *history.Object) bool {
	return slices.ContainsFunc(o.Writes, func(write *trace.Event) bool {
		return slices.ContainsFunc(write.Change.Object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == s.Subject.UID })
	})
}

// SharedChild finds a child that the subject has to itself in the references, and that
// here is a neighbour's, or went with one.
func (p Pair) SharedChild() *Difference {
	lone := p.References[0]
	for _, child := range lone.Family() {
		here := p.Run.Named(child.Ref, p.Run.End())
		if here == nil || child.Doomed != nil || !lone.Run.IsOperator(child.Maker()) || p.ownsAtEnd(here) {
			continue
		}
		cause := p.Subject.Resource + " shares " + child.Resource
		if here.Doomed != nil {
			if neighbour := p.Run.Subject(here); p.lostNeighbourBefore(here.Doomed) && (here.Owner == nil || neighbour != nil && neighbour.Ref != p.Subject.Ref) {
				return &Difference{cause, fmt.Sprintf("%s lost %s when a neighbour was deleted, but keeps it", p.Subject.Ref, child.Ref), here.Doomed}
			}
			continue
		}
		// Sharing does no harm if the child still holds all that it would say of this subject.
		got, want := p.Run.fieldsOf(here), p.agreed(func(r Side) fields.Fields { return r.configurationOf(child.Ref) })
		held := maps.Clone(got)
		maps.DeleteFunc(held, func(path, _ string) bool { return strings.HasPrefix(path, "metadata.") })
		own := append(slices.Collect(maps.Values(Spec(p.asked()))), p.Subject.Name, p.Subject.Namespace)
		for _, path := range want.Paths() {
			if value := want[path]; p.hasNeighbour() && slices.Contains(own, value) && !strings.HasPrefix(path, "metadata.") && !slices.Contains(slices.Collect(maps.Values(held)), value) {
				return &Difference{cause, fmt.Sprintf("%s shares %s with a neighbour: it has %s %s, against %s", p.Subject.Ref, child.Ref, path, shown(got[path]), shown(value)), here.LastWrite()}
			}
		}
	}
	return nil
}

func (s Side) ownsAtEnd(o *history.Object) bool {
	return o.Doomed == nil && slices.ContainsFunc(o.Latest().GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == s.Subject.UID })
}

func (s Side) isNeighbour(o *history.Object) bool {
	return o.Resource == s.Subject.Resource && o.Ref != s.Subject.Ref
}

func (s Side) hasNeighbour() bool { return slices.ContainsFunc(s.Run.Subjects, s.isNeighbour) }

func (s Side) lostNeighbourBefore(e *trace.Event) bool {
	return slices.ContainsFunc(s.Run.Subjects, func(o *history.Object) bool {
		return s.isNeighbour(o) && o.Doomed != nil && o.Doomed.Seq < e.Seq && s.Subject.Created().Seq < e.Seq
	})
}

// configurationOf is nil for an object that does not exist at the end.
func (s Side) configurationOf(ref trace.Ref) fields.Fields {
	if o := s.Run.Named(ref, s.Run.End()); o != nil && o.Doomed == nil {
		return s.Run.configuration(o)
	}
	return nil
}

package outcome

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// FromFresh returns how an edited subject differs from one that was created with its last
// spec. traced is set if the difference leads back to what the user wrote. Much else
// rightly differs: hashes, revisions, and what an operator keeps on purpose.
func (p Pair) FromFresh(ignored func(path string) bool) (d *Difference, traced bool) {
	d, traced = p.firstFromFresh(ignored)
	return d, traced && !p.mayBeStamped()
}

// mayBeStamped reports whether the user edited only other objects, and the operator then left the
// children alone. A template or a class is often meant to shape only what is made later.
func (p Pair) mayBeStamped() bool {
	edits := p.Edits()
	own := func(edit *trace.Event) bool { return p.Run.Subject(p.Run.ByUID(edit.Change.UID)) == p.Subject }
	if len(edits) == 0 || slices.ContainsFunc(edits, own) {
		return false
	}
	answers := func(write *trace.Event) bool {
		return write.Seq > edits[len(edits)-1].Seq && p.Run.IsOperator(write.Process) && (write.Call == nil || write.Call.Subresource != "status")
	}
	return !slices.ContainsFunc(p.Family(), func(child *history.Object) bool { return slices.ContainsFunc(child.Writes, answers) })
}

func (p Pair) firstFromFresh(ignored func(path string) bool) (d *Difference, traced bool) {
	end := p.Run.End()
	if d := cmp.Or(p.missingChild(), p.Unreached(end)); d != nil {
		return d, true
	}
	old, current := p.editedValues()
	var untraced *Difference
	for _, child := range p.Family() {
		if !child.Active(end) || !p.Run.IsOperator(child.Maker()) && child.Maker() != history.PreviousRelease || child.Resource == "persistentvolumeclaims" {
			continue
		}
		of := func(r Side) fields.Fields { return r.configurationOf(child.Ref) }
		got, want, some := p.Run.configuration(child), p.agreed(of), of(p.References[0])
		if some == nil {
			continue
		}
		for _, path := range slices.Concat(got.Paths(), want.Paths()) {
			_, varies := some[path]
			if _, steady := want[path]; varies && !steady || got[path] == want[path] || ignored(path) {
				continue
			}
			// An order that follows the history is no value of the user's.
			stays := old.account(path, got[path]) && !holds(want, path, got[path])
			lacks := current.account(path, want[path]) && !holds(got, path, want[path])
			// A count is left to an autoscaler as it stands. To drop it from the spec is one way to do that.
			handedOver := path == "spec.replicas" && (!lacks || p.Run.autoscaled(child))
			switch {
			case (stays || lacks) && updatable(child, path) && !handedOver:
				return differs(child, path, got[path], want[path]), true
			case untraced == nil && (stays || lacks || !byChance(path, got[path]+want[path]) && child.Resource != "secrets"):
				untraced = differs(child, path, got[path], want[path])
			}
		}
	}
	return cmp.Or(untraced, p.count(end, true)), false
}

// autoscaled reports whether a HorizontalPodAutoscaler has the object as its target.
func (r *Run) autoscaled(target *history.Object) bool {
	return slices.ContainsFunc(r.Objects, func(o *history.Object) bool {
		return o.Resource == "horizontalpodautoscalers" && o.Doomed == nil && o.Namespace == target.Namespace &&
			r.fieldsOf(o)["spec.scaleTargetRef.name"] == target.Name
	})
}

// missingChild leaves out claims and Secrets, which an operator may keep from before in their place.
func (p Pair) missingChild() *Difference {
	d := p.count(p.Run.End(), false)
	if d != nil && fields.HasAnySuffix(d.Cause, " persistentvolumeclaims", " secrets") {
		return nil
	}
	return d
}

// updatable reports whether an operator that means to can be expected to change a field
// in place. A pod or a Job must be replaced, and others add to a child's own metadata.
func updatable(child *history.Object, path string) bool {
	return child.Resource != "pods" && child.Resource != "jobs" && !strings.HasPrefix(path, "metadata.") &&
		!strings.HasPrefix(path, "spec.volumeClaimTemplates") && !strings.HasPrefix(path, "spec.selector.") && !fields.ContainsAny(path, "clusterip", "hash", "checksum")
}

// holds reports whether a value is at a path, or at the same path in another item of a list.
func holds(all fields.Fields, path, value string) bool {
	for other, found := range all {
		if found == value && strings.Contains(path, "[#") && nameless(other) == nameless(path) {
			return true
		}
	}
	return false
}

// userValues are some fields of a user's spec.
type userValues fields.Fields

// account reports whether a child's value can be traced to one of them. A short value,
// such as true or 2, could have come from anywhere, so its field must be named alike.
func (u userValues) account(path, value string) bool {
	const distinctive = 6
	for from, written := range u {
		switch {
		case value == "" || written == "":
		case len(written) >= distinctive && strings.Contains(value, written):
			return true
		case value == written && fields.Leaf(from) == fields.Leaf(path):
			return true
		}
	}
	return false
}

// editedValues returns what earlier specs had and the last has not, and the reverse.
func (p Pair) editedValues() (old, current userValues) {
	old, current = userValues{}, userValues{}
	for i, edit := range p.Edits() {
		edited := Side{Run: p.Run, Subject: p.Run.ByUID(edit.Change.UID)}
		before, last := Spec(edit.Change.Previous), Spec(edited.asked())
		for _, path := range slices.Concat(before.Paths(), last.Paths()) {
			if before[path] != last[path] {
				key := strconv.Itoa(i) + "." + path
				old[key], current[key] = before[path], last[path]
			}
		}
	}
	return old, current
}

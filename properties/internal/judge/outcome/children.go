package outcome

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// children compares the children that have the same name in every run. A field whose
// value varies anyway must still be there.
func (p Pair) children(seq int, ignored func(string) bool) *Difference {
	for _, child := range p.Family() {
		if !child.Active(seq) || child.Owner == nil && p.Reborn() {
			continue
		}
		intended := map[*Run]fields.Fields{}
		for _, r := range p.References {
			intended[r.Run] = r.intended(child.Ref)
		}
		of := func(r Side) fields.Fields { return intended[r.Run] }
		present, want := p.always(of), p.agreed(of)
		if len(present) == 0 {
			continue
		}
		got := fields.Of(child.At(seq))
		for _, path := range present.Paths() {
			value, has := got[path]
			_, steady := want[path]
			switch {
			case value == present[path] || ignored(path) || p.skippedIn(child.Ref, path):
			case steady && !byChance(path, want[path]):
				return differs(child, path, value, want[path])
			case !has && p.References[0].setByOperator(child.Ref, path) && !keyVaries(path, got):
				return differs(child, path, "", "a value")
			}
		}
	}
	return nil
}

// skippedIn is [Pair.skipped] for a field of a child, such as a list of the workers that are up.
func (p Pair) skippedIn(ref trace.Ref, path string) bool {
	reference := p.References[0]
	end := reference.endOfWork()
	if end == nil || p.endOfWork() == nil || !fields.StatusOf(p.Subject.Latest()).Done() || p.Run.LongestHoldUp() < specActedOn {
		return false
	}
	child := reference.Run.Named(ref, reference.Run.End())
	then := fields.Of(child.At(end.Seq))[path]
	return then != fields.Of(child.Created().Change.Object)[path] && then == reference.Run.fieldsOf(child)[path]
}

// keyVaries reports whether a path holds a name that is chosen anew in each run, and
// got has another in its place.
func keyVaries(path string, got fields.Fields) bool {
	return fields.HasDigit(path) && strings.Contains(path, "[") &&
		slices.ContainsFunc(got.Paths(), func(other string) bool { return nameless(other) == nameless(path) })
}

// setByOperator reports whether an operator's write first gave a child the field.
func (s Side) setByOperator(ref trace.Ref, path string) bool {
	for _, write := range s.Run.Named(ref, s.Run.End()).Writes {
		if _, has := fields.Of(write.Change.Object)[path]; has {
			return s.Run.IsOperator(write.Process) && !fields.ContainsAny(path, "clusterip", "nodeport", "kube-api-access")
		}
	}
	return false
}

// intended returns the fields of a child that follow from the subject's last spec:
// after an edit, only those that changed in answer to it.
func (s Side) intended(ref trace.Ref) fields.Fields {
	child := s.Run.Named(ref, s.Run.End())
	if child == nil || child.Doomed != nil || !slices.ContainsFunc(child.Writes, func(w *trace.Event) bool { return s.Run.IsOperator(w.Process) }) {
		return nil
	}
	intended := s.Run.configuration(child)
	if edits := s.Edits(); len(edits) > 0 {
		edit := edits[len(edits)-1]
		earlier := s.Run.Named(ref, edit.Seq)
		// What follows two edits in a row may answer the first, which a slower run skips.
		if earlier == nil || earlier.At(edit.Seq) == nil || len(edits) > 1 && edit.At-edits[len(edits)-2].At < specActedOn {
			return nil
		}
		before := fields.Of(earlier.At(edit.Seq))
		maps.DeleteFunc(intended, func(path, value string) bool { return before[path] == value })
	}
	return intended
}

// configuration returns the fields of an object that its maker can choose.
func (r *Run) configuration(o *history.Object) fields.Fields {
	chosen := fields.Fields{}
	for path, value := range r.fieldsOf(o) {
		switch top, _, _ := strings.Cut(path, "."); {
		case top == "status" || top == "kind" || top == "apiVersion" || fields.HasAnySuffix(path, r.marks...):
		case top == "metadata" && !strings.HasPrefix(path, "metadata.labels.") && !strings.HasPrefix(path, "metadata.annotations."):
		default:
			chosen[path] = value
		}
	}
	return chosen
}

// byChance reports whether a field's value is chosen by the cluster, or records the road taken.
func byChance(path, value string) bool {
	return strings.HasPrefix(path, "metadata.annotations.") || accidental.MatchString(value) ||
		fields.ContainsAny(path, "clusterip", "nodeport", "nodename", "volumename", "kube-api-access", "hash", "checksum", "revision", "generation", "resourceversion")
}

// accidental finds a time, a UID or an IP address anywhere in a value. Runs without
// faults may well agree on these, since they keep the same pace.
var accidental = regexp.MustCompile(`\d{9}|\d\d:\d\d:\d\d|[0-9a-f]{8}-[0-9a-f]{4}-|\d+\.\d+\.\d+\.\d+`)

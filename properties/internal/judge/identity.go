package judge

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// Identity is the same for two violations that are one bug: the invariant, and a cause
// made of the operator's function and of what differed.
type Identity struct{ Invariant, Cause string }

// IdentityOf returns a violation's identity.
func IdentityOf(v trace.Violation) Identity { return Identity{v.Invariant, withoutLines(v.Cause)} }

// ID is a short form, for files and their names.
func (id Identity) ID() string {
	sum := sha256.Sum256([]byte(id.Invariant + "\n" + id.Cause))
	return hex.EncodeToString(sum[:4])
}

// In returns the place of the violation that has this identity, or -1.
func (id Identity) In(violations []trace.Violation) int {
	return slices.IndexFunc(violations, func(v trace.Violation) bool { return IdentityOf(v) == id })
}

var lineNumber = regexp.MustCompile(`\.go:\d+`)

// withoutLines drops line numbers, which any edit above the bug would change.
func withoutLines(cause string) string { return lineNumber.ReplaceAllString(cause, ".go") }

// finding is a violation, with what it takes to tell whether it follows from another.
type finding struct {
	trace.Violation
	invariant Invariant
	compared  *Reference
}

// explains reports whether an earlier finding did harm that accounts for a symptom.
func (a *analysis) explains(rules *Rules, cause, symptom finding) bool {
	if symptom.invariant.Restates == cause.Invariant && symptom.Cause == cause.Cause {
		return true
	}
	if !cause.invariant.Harmful || !symptom.invariant.Symptom {
		return false
	}
	if harmed, seen := a.subjectOf(cause), a.subjectOf(symptom); harmed != nil && seen != nil && harmed.Ref != seen.Ref && harmed.Resource == seen.Resource {
		return false
	}
	// What also happens in the reference is not what sets this run apart from it.
	references := a.References[symptom.compared]
	if len(references) == 0 || cause.compared != nil {
		return true
	}
	other := references[0]
	e := &Evidence{Trace: other.Trace, Rules: rules, invariant: cause.Invariant, analysis: &analysis{history: other.History, run: other}}
	cause.invariant.Check(e)
	return !e.Recorded(false, cause.Cause)
}

// subjectOf returns the user's object that a finding's story is about, or nil if it names none.
func (a *analysis) subjectOf(f finding) *history.Object {
	for _, seq := range slices.Backward(f.Events) {
		if event := a.Trace.Events[seq]; event.Type == trace.Write {
			if subject := a.history.Subject(a.history.ByUID(event.Change.UID)); subject != nil {
				return subject
			}
		}
	}
	return nil
}

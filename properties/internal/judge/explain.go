package judge

import (
	"slices"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

// explain gives each violation what its story needs beside the trace. No verdict rests on it.
func (a *analysis) explain(rules *Rules, j *Judgement) {
	for i, v := range j.Violations {
		if at := slices.IndexFunc(rules.Invariants, func(invariant Invariant) bool { return invariant.Name == v.Invariant }); at >= 0 {
			j.Violations[i].Advice = rules.Invariants[at].Advice
		}
		if reference := j.Compared[IdentityOf(v)]; reference != nil {
			j.Violations[i].Comparison = a.compare(rules, v, reference)
			// The reference may have Secrets of its own, of which this run's trace knows nothing.
			j.Violations[i] = masked(j.Violations[i], maskOfBoth(a.Trace, a.References[reference][0].Trace))
		}
	}
}

// compare takes the last of the user's objects in a violation's story that has a difference to show.
func (a *analysis) compare(rules *Rules, v trace.Violation, reference *Reference) *trace.Comparison {
	var subjects []*history.Object
	for _, seq := range slices.Backward(v.Events) {
		if event := a.Trace.Events[seq]; event.Type == trace.Write {
			if subject := a.history.Subject(a.history.ByUID(event.Change.UID)); subject != nil && !slices.Contains(subjects, subject) {
				subjects = append(subjects, subject)
			}
		}
	}
	if reference.Continue != nil { // What it then does is no part of the story.
		subjects = append(subjects, a.history.Subjects...)
	}
	ignored := func(path string) bool {
		return slices.ContainsFunc(rules.IgnoreFields, func(pattern string) bool { return glob.Covers(pattern, path) })
	}
	for _, subject := range subjects {
		if c := outcome.Beside((&Evidence{analysis: a}).Run(), subject, a.References[reference], !reference.OtherSteps, ignored); c != nil {
			c.Reference = reference.Caption
			return c
		}
	}
	return nil
}

// maskOfBoth numbers the run's own values as its trace does, and the reference's after them.
func maskOfBoth(run, reference *trace.Trace) func(string) string {
	return (&trace.Trace{Events: slices.Concat(run.Events, reference.Events)}).Mask()
}

// masked keeps the cause, which is the finding's identity and was masked as it was made.
func masked(v trace.Violation, mask func(string) string) trace.Violation {
	safe := v.Masked(mask)
	safe.Cause = v.Cause
	return safe
}

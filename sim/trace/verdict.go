package trace

import (
	"fmt"
	"slices"
	"time"
)

// Verdict is how a run was judged. A trace keeps it, since the rules and the
// references that it took are not in the trace.
type Verdict struct {
	// Result is "pass", "fail" or "inconclusive".
	Result     string      `json:"result"`
	Violations []Violation `json:"violations,omitempty"`
	Warnings   []Violation `json:"warnings,omitempty"`
	// Inconclusive has the reasons for that result.
	Inconclusive []string `json:"inconclusive,omitempty"`
	// Abstained has a sentence for each time that an invariant stepped aside.
	Abstained []string `json:"abstained,omitempty"`
}

// Comparison sets what became of one of the user's objects in a run beside what
// became of it in a reference.
type Comparison struct {
	Subject Ref `json:"subject"`
	// Reference says how the other run differs, as in "without the faults".
	Reference string `json:"reference"`
	// Rows has what was done to the subject and its children, in this run's order.
	Rows []ComparisonRow `json:"rows,omitempty"`
	// End has the ways in which the end states differ.
	End []Difference `json:"end,omitempty"`
}

// ComparisonRow is something that happened in both runs or, if one side is nil, in the other alone.
type ComparisonRow struct {
	Run       *Milestone `json:"run,omitempty"`
	Reference *Milestone `json:"reference,omitempty"`
	// Parted marks the first row that bears on how the runs end. It has one side.
	Parted bool `json:"parted,omitempty"`
}

// Milestone is a write or a fault, in words.
type Milestone struct {
	// Seq is that of the event in its own run.
	Seq int `json:"seq"`
	// At counts from the start of the workload.
	At   time.Duration `json:"at"`
	Text string        `json:"text"`
	// Source is as in [Call].
	Source string `json:"source,omitempty"`
}

// Difference is an object, or one of its fields, at the end of a run and of its reference.
type Difference struct {
	What      string `json:"what"`
	Run       string `json:"run"`
	Reference string `json:"reference"`
}

// Masked returns a copy in which mask has been applied to every text that a program may have chosen.
func (v Violation) Masked(mask func(string) string) Violation {
	v.Message, v.Cause = mask(v.Message), mask(v.Cause)
	if v.Comparison == nil {
		return v
	}
	c := *v.Comparison
	c.Rows, c.End, v.Comparison = slices.Clone(c.Rows), slices.Clone(c.End), &c
	for i, row := range c.Rows {
		c.Rows[i].Run, c.Rows[i].Reference = row.Run.masked(mask), row.Reference.masked(mask)
	}
	for i, d := range c.End {
		c.End[i] = Difference{mask(d.What), mask(d.Run), mask(d.Reference)}
	}
	return v
}

func (m *Milestone) masked(mask func(string) string) *Milestone {
	if m == nil {
		return nil
	}
	return &Milestone{m.Seq, m.At, mask(m.Text), m.Source}
}

func (v *Verdict) masked(mask func(string) string) *Verdict {
	if v == nil {
		return nil
	}
	masked := &Verdict{Result: v.Result, Abstained: v.Abstained}
	for _, violation := range v.Violations {
		masked.Violations = append(masked.Violations, violation.Masked(mask))
	}
	for _, warning := range v.Warnings {
		masked.Warnings = append(masked.Warnings, warning.Masked(mask))
	}
	for _, reason := range v.Inconclusive {
		masked.Inconclusive = append(masked.Inconclusive, mask(reason))
	}
	return masked
}

func (v *Verdict) check() error {
	switch {
	case v == nil:
	case !slices.Contains([]string{"pass", "fail", "inconclusive"}, v.Result):
		return fmt.Errorf("its verdict is %q, but must be pass, fail or inconclusive", v.Result)
	case (v.Result == "fail") != (len(v.Violations) > 0):
		return fmt.Errorf("its verdict is %s, with %d violations", v.Result, len(v.Violations))
	}
	return nil
}

package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/internal/worker"
)

// mostUntried bounds each list of an [Untried], since a reason may hold a name that never repeats.
const mostUntried = 200

// Untried is what a search left unjudged or undone, whatever its verdict.
type Untried struct {
	Abstained    []Abstention  `json:"abstained"`
	RefusedSteps []RefusedStep `json:"refusedSteps"`
	// RunsWithoutFault counts the runs in which no fault fired.
	RunsWithoutFault int `json:"runsWithoutFault"`
}

// Abstention counts the runs in which an invariant stepped aside for one reason.
type Abstention struct {
	Invariant string `json:"invariant"`
	Reason    string `json:"reason"`
	Runs      int    `json:"runs"`
}

// RefusedStep counts the runs in which the API server refused one step of the workload.
type RefusedStep struct {
	Step string `json:"step"`
	Runs int    `json:"runs"`
}

// Add adds another search's counts, or one run's.
func (u *Untried) Add(more Untried) {
	u.RunsWithoutFault += more.RunsWithoutFault
	for _, a := range more.Abstained {
		same := func(b Abstention) bool { return a.Invariant == b.Invariant && a.Reason == b.Reason }
		if len(u.Abstained) >= mostUntried && !slices.ContainsFunc(u.Abstained, same) {
			a.Reason = "other reasons"
		}
		if at := slices.IndexFunc(u.Abstained, same); at >= 0 {
			u.Abstained[at].Runs += a.Runs
		} else {
			u.Abstained = append(u.Abstained, a)
		}
	}
	for _, r := range more.RefusedSteps {
		same := func(s RefusedStep) bool { return r.Step == s.Step }
		if len(u.RefusedSteps) >= mostUntried && !slices.ContainsFunc(u.RefusedSteps, same) {
			r.Step = "other steps"
		}
		if at := slices.IndexFunc(u.RefusedSteps, same); at >= 0 {
			u.RefusedSteps[at].Runs += r.Runs
		} else {
			u.RefusedSteps = append(u.RefusedSteps, r)
		}
	}
}

// Sorted returns a copy with the commonest first, and with no nil list to print as null.
func (u Untried) Sorted() Untried {
	u.Abstained, u.RefusedSteps = append([]Abstention{}, u.Abstained...), append([]RefusedStep{}, u.RefusedSteps...)
	slices.SortStableFunc(u.Abstained, func(a, b Abstention) int { return cmp.Compare(b.Runs, a.Runs) })
	slices.SortStableFunc(u.RefusedSteps, func(a, b RefusedStep) int { return cmp.Compare(b.Runs, a.Runs) })
	return u
}

// Lines tells the commonest abstentions and refused steps, up to limit of each.
func (u Untried) Lines(limit int) []string {
	u = u.Sorted()
	lines := slices.Concat(firstLines(u.Abstained, limit, "abstention"), firstLines(u.RefusedSteps, limit, "refused step"))
	if u.RunsWithoutFault > 0 {
		lines = append(lines, "no fault fired in "+counted(u.RunsWithoutFault, "run"))
	}
	return lines
}

func firstLines[T fmt.Stringer](all []T, limit int, noun string) []string {
	var lines []string
	for _, item := range all[:min(len(all), limit)] {
		lines = append(lines, Printable(item.String()))
	}
	if more := len(all) - limit; more > 0 {
		lines = append(lines, "and "+counted(more, "other "+noun))
	}
	return lines
}

func (a Abstention) String() string {
	return fmt.Sprintf("%s abstained in %s: %s", a.Invariant, counted(a.Runs, "run"), a.Reason)
}

func (r RefusedStep) String() string {
	return fmt.Sprintf("refused in %s: %s", counted(r.Runs, "run"), words.Brief(r.Step))
}

// UntriedIn counts a run once for each line, however often it has that line.
func UntriedIn(run worker.Result) (u Untried) {
	for _, p := range run.Abstained {
		if a := (Abstention{Invariant: p.Invariant, Reason: p.Message, Runs: 1}); !slices.Contains(u.Abstained, a) {
			u.Abstained = append(u.Abstained, a)
		}
	}
	for _, step := range slices.Compact(slices.Sorted(slices.Values(run.Refused))) {
		u.RefusedSteps = append(u.RefusedSteps, RefusedStep{Step: step, Runs: 1})
	}
	if len(run.Fired) == 0 {
		u.RunsWithoutFault = 1
	}
	return u
}

package judge

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/sim/trace"
)

const (
	// DefaultDeadline outlasts controller-runtime's longest back-off, 1000s, which may
	// begin just before the faults are healed.
	DefaultDeadline = 20 * time.Minute
	// Long enough for a cache that expires its entries hourly.
	defaultGrace = 65 * time.Minute
	// A Deployment gives its pods ten minutes to start.
	defaultNotice = 11 * time.Minute
	// Three attempts is the least that a retry loop commonly makes.
	defaultFaultBudget = 2
	// LongestRealQuiet is how long a run on the real clock is watched after healing. It
	// outlasts the two minutes that watch-resumes allows.
	LongestRealQuiet = 150 * time.Second
)

// Rules are what a run is judged by. The fields without a comment are those of properties.Rules.
type Rules struct {
	// Invariants are all that are checked, causes before symptoms.
	Invariants                 []Invariant
	Strict                     []trace.Match
	Deadline, Grace, Notice    time.Duration
	Goal                       func(*State) error
	Flows                      []Flow
	FaultBudget                int
	Failures                   []string
	IgnoreFields, IgnoreProbes []string
	// Tolerate is that of properties.Suite.
	Tolerate []string
	// RealTime is set for a run on the real clock.
	RealTime bool
}

// Flow is properties.Flow.
type Flow struct {
	From, To         map[string]string
	Port             int
	Same             []string
	AcrossNamespaces bool
}

// WithDefaults fills in what was left at zero.
func (r Rules) WithDefaults() Rules {
	r.Deadline, r.Grace, r.Notice = cmp.Or(r.Deadline, DefaultDeadline), cmp.Or(r.Grace, defaultGrace), cmp.Or(r.Notice, defaultNotice)
	r.FaultBudget = cmp.Or(r.FaultBudget, defaultFaultBudget)
	return r
}

// IsStrict reports whether the libraries' behaviour is a violation too, for this call.
func (r *Rules) IsStrict(call *trace.Call) bool {
	return slices.ContainsFunc(r.Strict, func(m trace.Match) bool { return m.Call(call) })
}

func (r *Rules) tolerates(feature string) bool {
	return slices.ContainsFunc(r.Tolerate, func(text string) bool { return strings.Contains(feature, text) })
}

// Gaps returns why a run proves nothing, less the unmodelled features that are tolerated.
func (r *Rules) Gaps(record *trace.Trace) []string {
	return slices.DeleteFunc(record.Inconclusive(), func(reason string) bool {
		feature, unmodelled := strings.CutPrefix(reason, "not modelled: ")
		return unmodelled && r.tolerates(feature)
	})
}

// References returns the recipes that the invariants need.
func (r *Rules) References() []*Reference {
	references := []*Reference{WithoutFaults, Healthy}
	for _, invariant := range r.Invariants {
		if invariant.Against != nil && !slices.Contains(references, invariant.Against) {
			references = append(references, invariant.Against)
		}
	}
	return references
}

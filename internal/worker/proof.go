package worker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// TooManyRefusals of a sample are more than faults can explain.
const TooManyRefusals = 3

// mostSamples bounds a [Proof], since a workload may make up new names without end.
const mostSamples = 5000

// Proof is what a suite's runs have shown of being a test at all.
type Proof struct {
	Reconciled bool              `json:"reconciled"`
	Complaint  string            `json:"complaint,omitempty"`
	AnyFired   bool              `json:"anyFired"`
	Samples    map[string]Sample `json:"samples,omitempty"`
}

// Add takes in one run.
func (p *Proof) Add(r Result) {
	p.Reconciled, p.AnyFired = p.Reconciled || r.Reconciled, p.AnyFired || len(r.Fired) > 0
	p.Complaint = cmp.Or(p.Complaint, r.Complaint)
	if p.Samples == nil {
		p.Samples = map[string]Sample{}
	}
	for name, sample := range r.Samples {
		switch before, known := p.Samples[name]; {
		case before.Accepted, !known && len(p.Samples) >= mostSamples:
		case sample.Accepted:
			p.Samples[name] = sample
		default:
			p.Samples[name] = Sample{Refusals: before.Refusals + sample.Refusals, Reason: cmp.Or(before.Reason, sample.Reason)}
		}
	}
}

// Gap says why the runs prove nothing, or returns "". runs is how many they were, in words.
func (p *Proof) Gap(runs string, faultsWanted bool) string {
	switch {
	case !p.Reconciled:
		return fmt.Sprintf("the operator reconciled nothing in %s: %s", runs, cmp.Or(p.Complaint,
			"it never wrote in answer to the workload; check that set-up adds a controller, and that the samples are of a kind and namespace that it watches"))
	case faultsWanted && !p.AnyFired:
		return fmt.Sprintf("no fault fired in %s, so nothing was tested; allow more kinds in Suite.Faults, or more runs", runs)
	}
	for _, name := range slices.Sorted(maps.Keys(p.Samples)) {
		if sample := p.Samples[name]; sample.Refusals >= TooManyRefusals {
			return fmt.Sprintf("the sample %s was never accepted in %s, so it was not tested: %s", name, runs, sample.Reason)
		}
	}
	return ""
}

package play

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"testing"

	"k8s.io/utils/lru"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// references has the runs of each recipe that applies.
type references map[*judge.Reference][]*outcome.Run

// with returns r and, from others, the recipes that r lacks.
func (r references) with(others references) references {
	all := references{}
	maps.Copy(all, others)
	maps.Copy(all, r)
	return all
}

const (
	// keptRuns are enough for the workloads among which a plan takes turns.
	keptRuns = 96
	// A longer trace would take more memory than playing it again is worth.
	keptEvents = 20_000
)

// AtRest returns the run of a scenario up to its first rest after healing. Many runs
// share one as their reference, and a run that was judged serves too.
func (p *Player) AtRest(t *testing.T, scenario scenarios.Scenario) (*outcome.Run, error) {
	if kept, ok := p.cache().Get(key(scenario)); ok {
		return kept.(func() *outcome.Run)(), nil
	}
	record, err := p.record(t, run{scenario: scenario})
	if err != nil {
		return nil, err
	}
	return p.keep(scenario, record)(), nil
}

// keep cuts a trace to what any run of the scenario has, however long it then went on.
// So a verdict never depends on which runs came before it.
func (p *Player) keep(scenario scenarios.Scenario, record *trace.Trace) func() *outcome.Run {
	healed := false
	rest := slices.IndexFunc(record.Events, func(e *trace.Event) bool {
		healed = healed || e.Type == trace.Phase && e.Name == trace.PhaseHeal
		return healed && (e.Type == trace.Settled || e.Type == trace.Busy)
	})
	if rest >= 0 && len(p.Rules.Gaps(record)) == 0 {
		record = history.Prefix(record, rest+1)
	}
	analysed := sync.OnceValue(func() *outcome.Run { return outcome.NewRun(history.New(record)) })
	if len(record.Events) <= keptEvents && !Hung(record) {
		p.cache().Add(key(scenario), analysed)
	}
	return analysed
}

func (p *Player) cache() *lru.Cache {
	if p.kept == nil {
		p.kept = lru.New(keptRuns)
	}
	return p.kept
}

func key(s scenarios.Scenario) [sha256.Size]byte {
	data, _ := json.Marshal([]any{s.Seed, append([]scenarios.Step{}, s.Steps...), append([]faults.Fault{}, s.Faults...), s.Manifests}) // They are plain data.
	return sha256.Sum256(data)
}

// split parts a judged run from the continuation that follows its end.
func (p *Player) split(r run, whole *trace.Trace) judge.Runs {
	runs := judge.Runs{Trace: whole, References: r.references}
	end := slices.IndexFunc(whole.Events, func(e *trace.Event) bool { return e.Type == trace.Phase && e.Name == trace.PhaseEnd })
	next := slices.IndexFunc(whole.Events, func(e *trace.Event) bool { return e.Type == trace.Note && e.Name == continuation })
	if next >= 0 {
		runs.Trace = history.Prefix(whole, end+1)
		for _, e := range whole.Events[next:] {
			// These speak of the whole world, and are only found out as it ends.
			if e.Type == trace.Unmodelled && e.Name == trace.UnmodelledHang || e.Type == trace.Process && e.Name == trace.ProcessStuck {
				late := *e
				late.At = runs.Trace.Duration()
				runs.Trace.Append(&late)
			}
		}
		if len(p.Rules.Gaps(whole)) == 0 {
			runs.References = references{p.continuing(r.scenario): {outcome.NewRun(history.New(whole))}}.with(r.references)
		}
	}
	if _, faulted := judge.WithoutFaults.Derive(r.scenario); !faulted && len(p.Rules.Gaps(whole)) == len(p.Rules.Gaps(runs.Trace)) {
		p.keep(r.scenario, runs.Trace)
	}
	return runs
}

// continuing returns the reference that takes a run of the scenario further, if any does.
func (p *Player) continuing(scenario scenarios.Scenario) *judge.Reference {
	for _, recipe := range p.recipes() {
		if recipe.Continue == nil {
			continue
		}
		if _, applies := recipe.Derive(scenario); applies {
			return recipe
		}
	}
	return nil
}

package scenarios

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/internal/snapshot"
	"github.com/squall/squall/internal/text/suggest"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

const (
	// stepSettleLimit is short, since a fault may rightly keep the world busy.
	stepSettleLimit = 5 * time.Minute
	// longestHold is how long after the last step an open fault puts healing off.
	longestHold = 15 * time.Minute
)

// player is one playing of a scenario.
type player struct {
	Scenario
	world   *sim.World
	levers  levers.World
	actions map[string]Action
	named   names
	// copies counts what churn has made, so that no name is used twice.
	copies int
}

// Play injects the faults, does the steps, waits for the faults to run their course,
// and heals them. What the world does next is the caller's to run and to judge. The
// world's own seed is used, not the scenario's. An error means bad input.
func (s Scenario) Play(w *sim.World, actions map[string]Action) error {
	if err := s.Validate(); err != nil {
		return err
	}
	for _, step := range s.Steps {
		if step.Do != "" && actions[step.Do] == nil {
			return fmt.Errorf("a step does %q, but there is no such action%s", step.Do, suggest.Nearest(step.Do, slices.Sorted(maps.Keys(actions))))
		}
	}
	p := &player{Scenario: s, world: w, levers: levers.Of(w), actions: actions, named: s.names()}
	p.levers.Record(&trace.Event{Type: trace.Phase, Name: trace.PhaseWorkload})
	if s.Restore {
		if err := snapshot.Restore(w, s.Manifests); err != nil {
			return s.origins.Place(err)
		}
	}
	var heals []func()
	var hold time.Duration
	for _, fault := range s.Faults {
		heals = append(heals, fault.Inject(w))
		hold = max(hold, fault.Delay+fault.For)
	}
	for _, step := range s.Steps {
		if err := p.step(step); err != nil || p.levers.CutShort() {
			return err
		}
	}
	healAt := p.levers.Elapsed() + min(hold, longestHold)
	p.settle()
	w.Advance(max(healAt-p.levers.Elapsed(), 0))
	if p.levers.CutShort() {
		return nil
	}
	p.noteIdleFaults()
	p.levers.Record(&trace.Event{Type: trace.Phase, Name: trace.PhaseHeal})
	for _, heal := range heals {
		heal()
	}
	p.levers.Revive()
	return nil
}

// noteIdleFaults keeps a misspelt or outdated match from passing for a test.
func (p *player) noteIdleFaults() {
	fired := map[string]bool{}
	for event := range p.world.Trace().Of(trace.Fault) {
		fired[event.Name] = true
	}
	for _, fault := range p.Faults {
		if !fired[fault.Kind] {
			p.levers.Record(&trace.Event{Type: trace.Note, Name: "idle", Message: "this fault never fired: " + fault.String()})
		}
	}
}

func (p *player) step(step Step) error {
	if err := p.act(step); err != nil {
		return err
	}
	if step.Until != "" {
		p.await(p.named.get(step.object()), step.Until)
	}
	if step.Wait > 0 {
		p.world.Advance(step.Wait)
	}
	if step.Settle {
		p.settle()
	}
	return nil
}

func (p *player) act(step Step) error {
	if step.Do != "" {
		p.record("do", trace.Ref{}, step.Do, step.Args)
		if err := p.actions[step.Do](p.world, step.Args); err != nil {
			return fmt.Errorf("the action %q: %w", step.Do, err)
		}
		return nil
	}
	if step.object() == "" {
		return nil
	}
	var err error
	object := p.named.get(step.object())
	switch {
	case step.Apply != "":
		err = p.apply(object, step.Generated)
	case step.Edit != "":
		err = p.edit(object, step.Patch)
	case step.Delete != "":
		p.delete(object)
	default:
		if err = p.levers.CheckFields(object); err == nil {
			p.churn(object, step)
		}
	}
	if err != nil {
		return p.origins.Place(&samples.BadInput{Object: object, Patch: step.Patch, Err: err})
	}
	return nil
}

// settle drops the error: the trace has it, and invariants decide what it means.
func (p *player) settle() { _ = p.levers.SettleWithin(stepSettleLimit) }

func (p *player) record(action string, ref trace.Ref, message string, fields map[string]string) {
	p.levers.Record(&trace.Event{Type: trace.Step, Process: trace.User, Name: action, Ref: ref, Message: message, Fields: fields})
}

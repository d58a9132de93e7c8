package play

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/sim/trace"
)

const (
	// allReferences are enough to tell what varies from one run to the next anyway.
	allReferences = 4
	// confirmingReplays give a race on the stock runtime several chances to show again.
	confirmingReplays = 3
)

// confirm keeps a comparison's violation only if more references agree and a replay shows it again.
func (p *Player) confirm(t *testing.T, o Outcome, first references) (Outcome, error) {
	if len(p.suspects(o)) == 0 || Hung(o.Trace) || Overran(o.Trace) {
		return o, nil
	}
	// Each is as long as the run that it is for, so that a timer such as a TTL has fired in all or in none.
	longer, suspected := maps.Clone(first), p.suspects(o)
	for _, count := range []int{2, allReferences} {
		for _, recipe := range p.recipes() {
			if recipe.Continue != nil || !slices.ContainsFunc(suspected, func(v trace.Violation) bool { return o.Compared[judge.IdentityOf(v)] == recipe }) {
				continue
			}
			if count == 2 {
				longer[recipe] = nil
			}
			derived, _ := recipe.Derive(o.Scenario)
			for i := len(longer[recipe]); i < count; i++ {
				record, err := p.record(t, run{scenario: reseeded(derived, i), atLeast: o.Trace.Duration()})
				if err != nil {
					return o, err
				}
				if Hung(record) {
					return p.alone(reseeded(derived, i), record), nil
				}
				longer[recipe] = append(longer[recipe], outcome.NewRun(history.New(record)))
			}
		}
		o.continued.References = longer.with(o.continued.References)
		o.Judgement = judge.Judge(p.Rules, o.continued)
		if count == 2 { // What time alone explains is no finding at all.
			suspected = p.suspects(o)
		}
	}
	for _, v := range suspected {
		if judge.IdentityOf(v).In(o.Violations) < 0 && len(p.suspects(o)) == 0 {
			o.doubt(v, "the reference varies in this too")
		}
	}
	return p.replay(t, o, longer)
}

func (p *Player) replay(t *testing.T, o Outcome, all references) (Outcome, error) {
	waiting := p.suspects(o)
	for i := 0; i < confirmingReplays && len(waiting) > 0; i++ {
		again, err := p.judged(t, run{scenario: o.Scenario, references: all, atLeast: o.Trace.Duration()})
		if err != nil || Hung(again.Trace) {
			return again, err
		}
		waiting = slices.DeleteFunc(waiting, func(v trace.Violation) bool { return judge.IdentityOf(v).In(again.Violations) >= 0 })
	}
	for _, v := range waiting {
		o.Violations = slices.DeleteFunc(o.Violations, func(other trace.Violation) bool { return judge.IdentityOf(other) == judge.IdentityOf(v) })
		o.doubt(v, fmt.Sprintf("%d replays did not show it again", confirmingReplays))
	}
	return o, nil
}

// suspects returns the violations that rest on a reference, but for those that are
// expected or that follow from one that needs no confirming.
func (p *Player) suspects(o Outcome) []trace.Violation {
	return slices.DeleteFunc(slices.Clone(o.Violations), func(v trace.Violation) bool {
		for id, more := judge.IdentityOf(v), true; more; id, more = o.Follows[id] {
			if o.Compared[id] == nil || p.Expected[id] {
				return true
			}
		}
		return false
	})
}

func (o *Outcome) doubt(v trace.Violation, why string) {
	v.Warning, v.Message = true, "unconfirmed, as "+why+": "+v.Message
	o.Warnings, o.Unconfirmed = append(o.Warnings, v), append(o.Unconfirmed, v)
}

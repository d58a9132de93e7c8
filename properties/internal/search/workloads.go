package search

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/properties/internal/judge/outcome"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// Limits keep the time to plan from growing with the number of samples. Those past them are
// still created, edited and deleted, and random draws aim faults at them.
const (
	// deepSamples have all their workloads surveyed, and surveyedSamples their creation.
	deepSamples, surveyedSamples = 6, 40
	// mostEdits of one sample are surveyed, and mostPhases of its life get an edit and a delete.
	mostEdits, mostPhases = 6, 4
	// ownWorkloads are drawn from a suite's own generator, and surveyedOwn of them surveyed.
	ownWorkloads, surveyedOwn = 200, 12
)

// firstMoment is within an operator's first reconcile.
const firstMoment = 8 * time.Millisecond

// subject is a sample with the scenario that creates it.
type subject struct {
	*samples.Sample
	name    string
	created scenarios.Scenario
}

// subjectOf applies what supports a sample, its company, and last the sample itself or another version of it.
func (s *Search) subjectOf(sample *samples.Sample, version *unstructured.Unstructured, moved bool) subject {
	objects := []*unstructured.Unstructured{}
	for _, d := range s.samples.Supporting {
		objects = append(objects, d.Object)
	}
	for _, other := range s.samples.Company(sample) {
		if other != sample {
			objects = append(objects, other.Object)
		}
	}
	created := scenarios.Scenario{Seed: planSeed}
	for _, object := range append(objects, version) {
		if moved {
			object = s.samples.Moved(object)
		}
		created = applying(created, object)
	}
	return subject{sample, created.Steps[len(created.Steps)-1].Apply, created}
}

// Everything applies all the samples.
func (s *Search) Everything() scenarios.Scenario {
	all := scenarios.Scenario{Seed: planSeed}
	for _, d := range s.samples.Supporting {
		all = applying(all, d.Object)
	}
	for _, sample := range s.samples.Subjects {
		all = applying(all, sample.Object)
	}
	return all
}

// applying adds an object that the scenario lacks.
func applying(s scenarios.Scenario, object *unstructured.Unstructured) scenarios.Scenario {
	name := scenarios.NameOf(object)
	if !slices.ContainsFunc(s.Manifests, func(other *unstructured.Unstructured) bool { return scenarios.NameOf(other) == name }) {
		s.Manifests, s.Steps = append(slices.Clip(s.Manifests), object), append(slices.Clip(s.Steps), scenarios.Step{Apply: name})
	}
	return s
}

// pause is how a step waits before the next.
type pause struct {
	until string
	wait  time.Duration
	rest  bool
}

var atRest = pause{rest: true}

// then adds steps after a pause.
func then(s scenarios.Scenario, after pause, steps ...scenarios.Step) scenarios.Scenario {
	s.Steps = slices.Concat(s.Steps, steps)
	last := &s.Steps[len(s.Steps)-len(steps)-1]
	last.Until, last.Wait, last.Settle = after.until, after.wait, after.rest
	return s
}

func (s subject) apply() scenarios.Step  { return scenarios.Step{Apply: s.name} }
func (s subject) delete() scenarios.Step { return scenarios.Step{Delete: s.name} }
func (s subject) edit(patch samples.Patch) scenarios.Step {
	return scenarios.Step{Edit: s.name, Patch: patch}
}
func (s subject) recreate() []scenarios.Step { return []scenarios.Step{s.delete(), s.apply()} }

// byTurns lists the samples with one of each kind first, then a second of each, and so on.
func (s *Search) byTurns() (all []*samples.Sample) {
	for i := 0; len(all) < len(s.samples.Subjects); i++ {
		for _, ofKind := range s.samples.Kinds {
			if i < len(ofKind) {
				all = append(all, ofKind[i])
			}
		}
	}
	return all
}

func (p *plan) addWorkloads() {
	all := p.byTurns()
	// A round for each length of workload, since a site goes to the first that reaches it.
	var creates, changed, changedTwice []*planned
	for _, sample := range all[:min(len(all), deepSamples)] {
		s := p.subjectOf(sample, sample.Object, false)
		creates = append(creates, p.surveyed(s.created, func(t *testing.T, faultFree *outcome.Run) error { return p.learnCreation(t, s, faultFree) }))
		for i, patch := range p.samples.Edits(sample) {
			edited := then(s.created, atRest, s.edit(patch))
			if i >= mostEdits {
				p.add(workloads, []*planned{fixed(edited)})
				continue
			}
			changed = append(changed, p.surveyed(edited, func(_ *testing.T, faultFree *outcome.Run) error {
				p.learnEdit(s, patch, faultFree)
				return nil
			}))
		}
		for _, version := range sample.Versions {
			creates = append(creates, p.surveyed(p.subjectOf(sample, version.Object, false).created, nil))
		}
		changed = append(changed, p.surveyed(then(s.created, atRest, s.delete()), nil))
		changedTwice = append(changedTwice, p.surveyed(then(s.created, atRest, s.recreate()...), nil))
	}
	var others []*planned
	for i := deepSamples; i < len(all); i++ {
		if i < surveyedSamples {
			changedTwice = append(changedTwice, p.surveyed(p.subjectOf(all[i], all[i].Object, false).created, nil))
		}
		others = append(others, p.shallow(all[i], i >= surveyedSamples)...)
	}
	if len(all) > deepSamples {
		p.notes = append(p.notes, fmt.Sprintf("edits, deletes and windows are planned in full for %d of the %d samples; random draws take in the rest", deepSamples, len(all)))
	}
	p.surveys.runs = slices.Concat(creates, p.ownSteps(all), changed, changedTwice)
	p.add(workloads, others)
	p.addTogether()
	p.addOwn()
}

// surveyed is a run whose sites are planned, with whatever more learns from it.
func (p *plan) surveyed(workload scenarios.Scenario, more func(*testing.T, *outcome.Run) error) *planned {
	run := fixed(workload)
	run.learn = func(t *testing.T, workload scenarios.Scenario, faultFree *outcome.Run) error {
		if err := p.findSites(t, workload, faultFree); err != nil || more == nil {
			return err
		}
		return more(t, faultFree)
	}
	return run
}

// shallow returns the runs of a sample past the first few. They are made only if they are played.
func (p *plan) shallow(sample *samples.Sample, create bool) (runs []*planned) {
	lazily := func(version *unstructured.Unstructured, finish func(subject) scenarios.Scenario) {
		runs = append(runs, &planned{scenario: func(*testing.T) (scenarios.Scenario, error) { return finish(p.subjectOf(sample, version, false)), nil }})
	}
	created := func(s subject) scenarios.Scenario { return s.created }
	if create {
		lazily(sample.Object, created)
	}
	for _, version := range sample.Versions {
		lazily(version.Object, created)
	}
	lazily(sample.Object, func(s subject) scenarios.Scenario {
		if edits := p.samples.Edits(sample); len(edits) > 0 {
			return then(s.created, atRest, s.edit(edits[0]))
		}
		return then(s.created, atRest, s.recreate()...)
	})
	lazily(sample.Object, func(s subject) scenarios.Scenario { return then(s.created, atRest, s.delete()) })
	return runs
}

// learnCreation plans what depends on a sample's life: its phases, its windows, and another namespace.
func (p *plan) learnCreation(t *testing.T, s subject, faultFree *outcome.Run) error {
	churn := func(lifetime time.Duration) *planned {
		return fixed(then(s.created, pause{}, scenarios.Step{Churn: s.name, Times: 2, Lifetime: lifetime}))
	}
	runs := []*planned{churn(30 * time.Second), fixed(then(then(s.created, atRest, s.delete()), pause{wait: firstMoment}, s.apply()))}
	for _, phase := range phasesOf(s, faultFree) {
		runs = append(runs, fixed(then(s.created, phase, s.delete())), fixed(then(s.created, phase, s.recreate()...)))
	}
	p.add(workloads, append(runs, churn(3*firstMoment)))
	p.addWindows(s, faultFree)
	p.addLateAndChangedSupport(s)
	movable, err := p.movable(t)
	if movable && s.Object.GetNamespace() == "" && objectOf(s, faultFree).Namespace != "" {
		moved := p.subjectOf(s.Sample, s.Object, true)
		p.surveys.runs = append(p.surveys.runs, p.surveyed(moved.created, nil))
		p.addNamesakes(s, moved)
	} else if err == nil && p.mobility.obstacle != "" && p.isNew(p.mobility.obstacle) {
		p.notes = append(p.notes, p.mobility.obstacle)
	}
	return err
}

// learnEdit plans what follows from an edit that the server accepted.
func (p *plan) learnEdit(s subject, patch samples.Patch, faultFree *outcome.Run) {
	if refused(faultFree) {
		return
	}
	edited := then(s.created, atRest, s.edit(patch))
	p.surveys.runs = append(p.surveys.runs, p.surveyed(then(edited, atRest, s.apply()), nil))
	runs := []*planned{fixed(then(edited, atRest, s.delete())), fixed(then(edited, pause{wait: firstMoment}, s.apply()))}
	if p.isNew("edits in phases of " + s.name) {
		for _, phase := range phasesOf(s, faultFree) {
			runs = append(runs, fixed(then(s.created, phase, s.edit(patch))))
		}
		p.addEditWindows(s, patch, faultFree)
	}
	p.add(workloads, runs)
}

func refused(r *outcome.Run) bool {
	return slices.ContainsFunc(r.All(trace.Note), func(note *trace.Event) bool { return note.Process == trace.User })
}

// objectOf finds a sample in a run of its own workloads. If it was refused, the result is empty.
func objectOf(s subject, r *outcome.Run) *history.Object {
	if steps := r.All(trace.Step); len(steps) >= len(s.created.Steps) {
		if o := r.Named(steps[len(s.created.Steps)-1].Ref, r.End()); o != nil {
			return o
		}
	}
	return &history.Object{}
}

// phasesOf returns a pause for each phase that a sample passes through before the user's next step.
func phasesOf(s subject, r *outcome.Run) []pause {
	phases := []pause{{wait: firstMoment}}
	for i, write := range objectOf(s, r).Writes {
		if i > 0 && write.Process == trace.User {
			break
		}
		if marks := fields.NewMarks(write.Change.Object, write.Change.Previous); len(marks) > 0 && !slices.Contains(phases, pause{until: marks[0]}) {
			phases = append(phases, pause{until: marks[0]})
		}
	}
	return phases[:min(len(phases), 1+mostPhases)]
}

// addTogether puts two samples of a kind side by side, and then deletes the first.
func (p *plan) addTogether() {
	for _, ofKind := range p.samples.Kinds {
		if len(ofKind) < 2 {
			continue
		}
		first := p.subjectOf(ofKind[0], ofKind[0].Object, false)
		both := first.created
		for _, object := range p.subjectOf(ofKind[1], ofKind[1].Object, false).created.Manifests {
			both = applying(both, object)
		}
		p.add(workloads, []*planned{fixed(both), fixed(then(both, atRest, first.delete()))})
	}
}

// ownSteps returns a run for each of a few steps from the suite's own generator, after a sample is created.
func (p *plan) ownSteps(all []*samples.Sample) (runs []*planned) {
	for i := 0; p.workload.Steps != nil && p.workload.Scenarios == nil && i < surveyedOwn; i++ {
		step, workload := p.workload.Steps.Example(i), scenarios.Scenario{}
		if len(all) > 0 {
			workload = then(p.subjectOf(all[0], all[0].Object, false).created, atRest)
		}
		if workload.Steps = append(workload.Steps, step); p.isNew(fmt.Sprint(step)) && workload.Validate() == nil {
			runs = append(runs, p.surveyed(workload, nil))
		}
	}
	return runs
}

// addOwn plans the workloads of a suite's own generator, with the faults that they bring.
func (p *plan) addOwn() {
	if p.workload.Scenarios == nil {
		return
	}
	own := p.add(workloads, nil)
	for i := range uint64(ownWorkloads) {
		run := &planned{scenario: func(*testing.T) (scenarios.Scenario, error) { return p.drawWorkload(i+1, false) }}
		if i < surveyedOwn {
			run.learn, p.surveys.runs = p.findSites, append(p.surveys.runs, run)
		} else {
			own.runs = append(own.runs, run)
		}
	}
}

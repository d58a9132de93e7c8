package search

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/internal/samples/edits"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// This file has the third tier: edits from the CRD's schema, odd names, and changes to what a sample refers to.

// refusalsInARow of edits to one field show that it cannot be changed at all.
const refusalsInARow = 2

func (p *plan) addChanges() {
	all := p.byTurns()
	for _, sample := range all[:min(len(all), deepSamples)] {
		if sample.Schema != nil {
			p.add(changes, nil).fill = func() []*planned { return p.generated(sample) }
		}
	}
}

// generated returns two runs for each edit: one that makes it, and one that takes it back.
func (p *plan) generated(sample *samples.Sample) (runs []*planned) {
	s, options := p.subjectOf(sample, sample.Object, false), edits.Options{Exclude: p.workload.Exclude, Values: p.workload.Values}
	byField := map[string][]samples.Patch{}
	for _, edit := range edits.For(sample.Object, sample.Schema, options) {
		from, ok := p.createdWith(s, edit.Patch)
		if !ok || !p.isNew(fmt.Sprint(sample.Object.GroupVersionKind(), edit.Path, edit.What, edit.Patch)) {
			continue
		}
		field := topField(edit.Path)
		byField[field] = append(byField[field], edit.Patch)
		earlier := byField[field][:min(len(byField[field])-1, refusalsInARow)]
		forth := p.unlessRefused(s, earlier, func(moment pause) scenarios.Scenario { return then(s.created, moment, s.edit(edit.Patch)) }, from)
		back := p.unlessRefused(s, earlier, func(pause) scenarios.Scenario { return then(from, atRest, s.edit(edit.Undo)) }, then(from, atRest, s.delete()))
		forth.field, back.field = edit.Path, edit.Path
		if runs, p.last = append(runs, forth), append(p.last, forth); edit.What != "grow" { // A volume cannot shrink.
			runs = append(runs, back)
		}
		runs = append(runs, p.withFailingPod(from, edit.Path)...)
	}
	// These are few, and come among the first edits.
	var once []*planned
	for _, edit := range edits.Immutable(sample.Object, sample.Schema, options) {
		if created, ok := p.createdWith(s, edit.Patch); ok && p.isNew(fmt.Sprint(sample.Object.GroupVersionKind(), edit.Path, edit.What, edit.Patch)) {
			run := fixed(created)
			run.field, once, p.last = edit.Path, append(once, run), append(p.last, run)
			once = append(once, p.withFailingPod(created, edit.Path)...)
		}
	}
	return interleaved(runs, append(p.oddNames(s), once...))
}

// aboutFailure is a field that says what to do when something fails, and so does nothing until then.
var aboutFailure = regexp.MustCompile(`(?i)fail|restart|retr(y|ies)|backoff|recover`)

// withFailingPod plays a version with such a field once more, and has a container crash in it.
func (p *plan) withFailingPod(created scenarios.Scenario, path string) []*planned {
	crash := faults.Fault{Kind: faults.ContainerCrash, After: &trace.Match{Resource: "pods", Sets: "phase=Running"}, Delay: inside}
	if !aboutFailure.MatchString(path) || !p.allows(crash) {
		return nil
	}
	return []*planned{fixed(with(created, crash))}
}

// momentToEdit is at rest or, for a sample that has ended by then, while it is at work.
func (p *plan) momentToEdit(t *testing.T, s subject) (pause, error) {
	faultFree, err := p.player.AtRest(t, s.created)
	if err != nil {
		return atRest, err
	}
	if o := objectOf(s, faultFree); o.Name != "" && fields.StatusOf(o.Latest()).Done() {
		return pause{wait: inside}, nil
	}
	return atRest, nil
}

func (p *plan) oddNames(s subject) (runs []*planned) {
	excluded := slices.ContainsFunc(p.workload.Exclude, func(pattern string) bool { return glob.Covers(pattern, "metadata.name") })
	if excluded || !p.isNew("names "+s.Object.GetKind()) || slices.ContainsFunc(p.samples.Company(s.Sample), func(other *samples.Sample) bool {
		return slices.Contains(p.samples.Named(other), s.Sample)
	}) {
		return nil
	}
	for _, name := range edits.Names(s.Object, s.Schema) {
		if created, ok := p.createdWith(s, samples.Patch{"metadata": samples.Patch{"name": name}}); ok {
			runs = append(runs, fixed(created))
		}
	}
	return runs
}

// interleaved puts one of few after every three of many, for as long as both last.
func interleaved(many, few []*planned) (all []*planned) {
	for len(few) > 0 {
		n := min(len(many), 3)
		all, many, few = append(append(all, many[:n]...), few[0]), many[n:], few[1:]
	}
	return append(all, many...)
}

func topField(path string) string {
	rest := strings.TrimPrefix(path, "spec.")
	if end := strings.IndexAny(rest, ".["); end >= 0 {
		return rest[:end]
	}
	return rest
}

// createdWith returns the scenario that creates a sample with a patch already applied.
func (p *plan) createdWith(s subject, patch samples.Patch) (scenarios.Scenario, bool) {
	version, err := samples.Patched(s.Object, patch)
	if err != nil {
		return scenarios.Scenario{}, false
	}
	created := p.subjectOf(s.Sample, version, false).created
	created.Steps[len(created.Steps)-1].Generated = true
	return created, true
}

// unlessRefused plays a scenario with an edit or, if the earlier edits of its field were
// refused, another in its place. So the plan's length does not depend on the answer.
func (p *plan) unlessRefused(s subject, earlier []samples.Patch, edited func(moment pause) scenarios.Scenario, instead scenarios.Scenario) *planned {
	return &planned{scenario: func(t *testing.T) (scenarios.Scenario, error) {
		moment, err := p.momentToEdit(t, s)
		if err != nil || len(earlier) < refusalsInARow {
			return edited(moment), err
		}
		for _, patch := range earlier {
			key := fmt.Sprint(s.name, patch)
			if _, known := p.refusals[key]; !known {
				run, err := p.player.AtRest(t, then(s.created, moment, s.edit(patch)))
				if err != nil {
					return scenarios.Scenario{}, err
				}
				p.refusals[key] = refused(run)
			}
			if !p.refusals[key] {
				return edited(moment), nil
			}
		}
		return instead, nil
	}}
}

// unchanged lists the fields of the specs at and under which no path was changed.
func (p *plan) unchanged(changed []string) (left []string) {
	for _, ofKind := range p.samples.Kinds {
		if ofKind[0].Schema == nil {
			continue
		}
		for _, field := range edits.Paths(ofKind[0].Schema) {
			if !slices.ContainsFunc(changed, func(path string) bool { return glob.Covers(field, path) }) {
				left = append(left, ofKind[0].Object.GetKind()+" "+field)
			}
		}
	}
	return left
}

// addNamesakes puts a sample in a second namespace too, and then deletes the first.
func (p *plan) addNamesakes(s, moved subject) {
	if !p.isNew("namesakes " + s.Object.GetKind()) {
		return
	}
	both := s.created
	for _, object := range moved.created.Manifests {
		both = applying(both, object)
	}
	p.add(changes, []*planned{fixed(both), fixed(then(both, atRest, s.delete()))})
}

// addLateAndChangedSupport has each Secret and ConfigMap come late, change, and go.
func (p *plan) addLateAndChangedSupport(s subject) {
	for i, object := range s.created.Manifests {
		name := scenarios.NameOf(object)
		if kind := object.GetKind(); kind != "Secret" && kind != "ConfigMap" || name == s.name || !p.mentioned(s, object) || !p.isNew("support "+name) {
			continue
		}
		without := s.created
		without.Steps = slices.Delete(slices.Clone(without.Steps), i, i+1)
		// Without it, the rest is not what its author wrote.
		without.Steps[len(without.Steps)-1].Generated = true
		runs := []*planned{fixed(then(without, atRest, scenarios.Step{Apply: name})), fixed(then(s.created, atRest, scenarios.Step{Delete: name}))}
		if patch := samples.NewContent(object); patch != nil {
			runs = slices.Insert(runs, 0, fixed(then(s.created, atRest, scenarios.Step{Edit: name, Patch: patch})))
		}
		p.add(changes, runs)
	}
}

// mentioned reports whether any object of a sample's scenario has another's name in its spec.
func (p *plan) mentioned(s subject, object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(s.created.Manifests, func(other *unstructured.Unstructured) bool {
		return slices.Contains(slices.Collect(maps.Values(fields.Of(other, "spec"))), object.GetName())
	})
}

package scenarios

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/squall/squall/internal/even"
	"github.com/squall/squall/internal/samples"
)

// mostOfOneKind keeps a run small when there are many samples of a kind.
const mostOfOneKind = 2

func draw(t *rapid.T, set *samples.Set, extra *rapid.Generator[Step]) Scenario {
	moved := even.Chance(t, 25)
	s := Scenario{origins: set.Origins}
	place := func(object *unstructured.Unstructured) string {
		if moved {
			object = set.Moved(object)
		}
		s.Manifests, s.Steps = append(s.Manifests, object), append(s.Steps, Step{Apply: NameOf(object)})
		return NameOf(object)
	}
	for _, d := range set.Supporting {
		place(d.Object)
	}
	var lives []*life
	for _, subject := range choose(t, set) {
		lives = append(lives, &life{name: place(subject.Object), edits: set.Edits(subject)})
	}
	if extra != nil && len(lives) == 0 {
		s.Steps = append(s.Steps, extra.Draw(t, "step"))
	}
	for range even.OneOf(t, 0, 1, 1, 2, 2, 3, 4, 6) {
		pause(t, s.Steps)
		if extra != nil && (len(lives) == 0 || even.Chance(t, 40)) {
			s.Steps = append(s.Steps, extra.Draw(t, "step"))
		} else if len(lives) > 0 {
			s.Steps = append(s.Steps, even.OneOf(t, lives...).next(t)...)
		}
	}
	if len(lives) > 0 && even.Chance(t, 12) {
		lifetime := even.OneOf(t, 20*time.Millisecond, 3*time.Second, 30*time.Second, 2*time.Minute)
		s.Steps = append(s.Steps, Step{Churn: even.OneOf(t, lives...).name, Times: 2, Lifetime: lifetime})
	}
	if even.Chance(t, 35) {
		pause(t, s.Steps)
		for _, l := range slices.Backward(lives) {
			if !l.deleted {
				s.Steps = append(s.Steps, Step{Delete: l.name})
			}
		}
	}
	return s
}

// choose draws a sample with its company, and perhaps a second.
func choose(t *rapid.T, set *samples.Set) (chosen []*samples.Sample) {
	if len(set.Kinds) == 0 {
		return nil
	}
	ofKind := even.OneOf(t, set.Kinds...)
	for range 1 + even.Int(t, mostOfOneKind) {
		for _, sample := range set.Company(even.OneOf(t, ofKind...)) {
			if !slices.ContainsFunc(chosen, func(other *samples.Sample) bool { return NameOf(other.Object) == NameOf(sample.Object) }) {
				chosen = append(chosen, sample)
			}
		}
	}
	return chosen
}

// pause makes the last step wait: not at all, for part of a reconcile, or until all is quiet.
func pause(t *rapid.T, steps []Step) {
	if len(steps) == 0 || steps[len(steps)-1].Wait > 0 {
		return
	}
	last := &steps[len(steps)-1]
	if last.Settle = last.Settle || even.Chance(t, 55); !last.Settle {
		last.Wait = even.OneOf(t, 0, 8*time.Millisecond, 25*time.Millisecond, 200*time.Millisecond, time.Second, 4*time.Second, 20*time.Second)
	}
}

// life is one subject as the steps so far have left it.
type life struct {
	name            string
	edits           []map[string]any
	edited, deleted bool
}

func (l *life) next(t *rapid.T) []Step {
	switch choice := even.Int(t, 10); {
	case l.deleted, l.edited && choice < 2:
		l.deleted, l.edited = false, false
		return []Step{{Apply: l.name}}
	case len(l.edits) > 0 && choice < 6 && !l.edited:
		l.edited = true
		return []Step{{Edit: l.name, Patch: even.OneOf(t, l.edits...)}}
	case len(l.edits) > 0 && choice < 6:
		// A patch is from the sample, so mixing two could leave a state that no sample has.
		return []Step{{Apply: l.name}, {Edit: l.name, Patch: even.OneOf(t, l.edits...)}}
	case choice%2 == 0:
		l.deleted = true
		return []Step{{Delete: l.name}}
	default:
		l.edited = false
		return []Step{{Delete: l.name, Wait: even.OneOf(t, 0, 0, 10*time.Millisecond, 2*time.Second)}, {Apply: l.name}}
	}
}

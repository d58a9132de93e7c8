package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/scenarios/internal/even"
	"github.com/squall/squall/sim"
)

// Workload is what users do with an operator: the scenarios of a search, less their faults.
type Workload struct {
	// Paths are files or folders of sample manifests. From these alone come steps that
	// create, edit, delete, re-create and churn. An edit turns one sample into another
	// of its kind, or changes a count such as replicas within its schema. Samples with
	// one kind and name are versions of one object.
	Paths []string
	// YAML is like Paths, with the manifests given as text.
	YAML []string
	// Steps, if set, draws steps of your own, which are mixed in with those.
	Steps *rapid.Generator[Step]
	// Scenarios, if set, draws whole workloads in place of all the above. Faults that
	// one brings are played alone in some runs, and with drawn ones in others.
	Scenarios *rapid.Generator[Scenario]
	// Actions are what [Step.Do] names.
	Actions map[string]Action
}

// Manifests returns the workload of the sample manifests in some files or folders.
func Manifests(paths ...string) Workload { return Workload{Paths: paths} }

// Plain returns the scenario that applies the manifests in a file or a folder, in order.
func Plain(path string) (Scenario, error) {
	samples, err := readSamples(Manifests(path))
	if err != nil {
		return Scenario{}, err
	}
	var s Scenario
	firsts := map[string]*unstructured.Unstructured{}
	for _, sample := range samples {
		if len(s.Steps) == maxSteps {
			return Scenario{}, sample.Errorf("more than the limit of %d manifests, each of which is a step", maxSteps)
		}
		if first := firsts[NameOf(sample.Object)]; first != nil {
			if patch := difference(first, sample.Object); patch != nil {
				s.Steps = append(s.Steps, Step{Edit: NameOf(first), Patch: patch})
				s.placePatch(patch, sample)
			}
			continue
		}
		firsts[NameOf(sample.Object)] = sample.Object
		s.addManifests([]manifest.Document{sample})
		s.Steps = append(s.Steps, Step{Apply: NameOf(sample.Object)})
	}
	return s, nil
}

// Generator reads the samples and returns their generator. world supplies the CRDs
// whose schemas bound the edits.
func (w Workload) Generator(world sim.Options) (*rapid.Generator[Scenario], error) {
	if w.Scenarios != nil {
		return w.Scenarios, nil
	}
	samples, err := readSamples(w)
	if err != nil {
		return nil, err
	}
	if len(samples) == 0 && w.Steps == nil {
		return nil, errors.New("the workload is empty: give it sample manifests with scenarios.Manifests")
	}
	schemas, err := readSchemas(world)
	if err != nil {
		return nil, err
	}
	c := newCast(samples, schemas)
	return rapid.Custom(func(t *rapid.T) Scenario { return c.draw(t, w.Steps) }), nil
}

func readSamples(w Workload) ([]manifest.Document, error) {
	samples, err := readAll(w.Paths, w.YAML, "Workload.YAML")
	for i, sample := range samples {
		if sample.Object.GetName() == "" { // steps need a name to go by
			sample.Object.SetName(fmt.Sprintf("%s%d", sample.Object.GetGenerateName(), i+1))
			sample.Object.SetGenerateName("")
		}
	}
	return samples, err
}

func readAll(paths, texts []string, textsName string) ([]manifest.Document, error) {
	var all []manifest.Document
	for _, path := range paths {
		documents, err := manifest.Read(path)
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	for i, text := range texts {
		documents, err := manifest.Parse(fmt.Sprintf("%s[%d]", textsName, i), []byte(text))
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

// supportingKinds are there for the sake of the other samples, so they are applied first and left alone.
var supportingKinds = []string{
	"Namespace", "CustomResourceDefinition", "ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding", "Secret",
	"ConfigMap", "Service", "PersistentVolumeClaim", "PersistentVolume", "StorageClass", "PriorityClass", "NetworkPolicy", "Node",
}

// cast is the samples, sorted by the part they play.
type cast struct {
	supporting []manifest.Document
	subjects   []subject
	sources    patchPlaces
}

type subject struct {
	manifest.Document
	// edits are merge patches from the sample to other valid states.
	edits []map[string]any
}

func newCast(samples []manifest.Document, schemas schemas) cast {
	supports := func(d manifest.Document) bool { return slices.Contains(supportingKinds, d.Object.GetKind()) }
	onlySupport := !slices.ContainsFunc(samples, func(d manifest.Document) bool { return !supports(d) })
	c := cast{sources: patchPlaces{}}
	seen := map[string]bool{}
	for _, sample := range samples {
		// Samples of two API versions often share a name, and neither is an edit of the other.
		identity := sample.Object.GetAPIVersion() + " " + NameOf(sample.Object)
		switch {
		case seen[identity]:
		case supports(sample) && (!onlySupport || sample.Object.GetKind() == "Namespace"):
			c.supporting = append(c.supporting, sample)
		default:
			c.subjects = append(c.subjects, subject{sample, editsOf(sample.Object, samples, schemas, c.sources)})
		}
		seen[identity] = true
	}
	return c
}

const (
	// mostOfOneKind keeps a run small when there are many samples of a kind. One of
	// each kind is always there, as samples often refer to each other.
	mostOfOneKind = 2
	// otherNamespace lets a run meet namespace deletion, which "default" is spared.
	otherNamespace = "team-a"
)

func (c cast) draw(t *rapid.T, extra *rapid.Generator[Step]) Scenario {
	namespace := even.OneOf(t, "", "", "", otherNamespace)
	s := Scenario{patchPlaces: c.sources}
	place := func(d manifest.Document) string {
		if namespace != "" && d.Object.GetNamespace() == "" && d.Object.GetKind() != "Namespace" {
			d.Object = d.Object.DeepCopy()
			d.Object.SetNamespace(namespace)
		}
		s.addManifests([]manifest.Document{d})
		s.Steps = append(s.Steps, Step{Apply: NameOf(d.Object)})
		return NameOf(d.Object)
	}
	for _, d := range c.supporting {
		place(d)
	}
	var lives []*life
	for _, subject := range c.choose(t) {
		lives = append(lives, &life{name: place(subject.Document), edits: subject.edits})
	}
	if editable := slices.DeleteFunc(slices.Clone(lives), func(l *life) bool { return len(l.edits) == 0 }); len(editable) > 0 && even.Chance(t, 25) {
		// One edit from rest, and no later step to hide what became of it.
		l := even.OneOf(t, editable...)
		s.Steps[len(s.Steps)-1].Settle = true
		s.Steps = append(s.Steps, Step{Edit: l.name, Patch: even.OneOf(t, l.edits...)})
		return s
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

func (c cast) choose(t *rapid.T) []subject {
	byKind := map[string][]*unstructured.Unstructured{}
	for _, s := range c.subjects {
		byKind[s.Object.GetKind()] = append(byKind[s.Object.GetKind()], s.Object)
	}
	chosen := map[string]*unstructured.Unstructured{}
	for _, s := range c.subjects {
		if ofKind := byKind[s.Object.GetKind()]; ofKind[0] == s.Object {
			for range 1 + even.Int(t, mostOfOneKind) {
				object := even.OneOf(t, ofKind...)
				chosen[NameOf(object)] = object
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(c.subjects), func(s subject) bool { return chosen[NameOf(s.Object)] != s.Object })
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

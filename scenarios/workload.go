package scenarios

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/internal/samples"
	"github.com/squall/squall/sim"
)

// Workload is what users do with an operator: the scenarios of a search, less their faults.
type Workload struct {
	// Paths are files or folders of sample manifests. From these alone come steps that
	// create, edit, delete, re-create and churn. An edit turns one sample into another
	// of its kind, or changes a count such as replicas within its schema. Samples with
	// one kind and name are versions of one object. A search also derives edits from
	// the CRD's schema.
	Paths []string
	// YAML is like Paths, with the manifests given as text.
	YAML []string
	// Steps, if set, draws steps of your own, which are mixed in with those.
	Steps *rapid.Generator[Step]
	// Scenarios, if set, draws whole workloads in place of all the above. Faults that
	// one brings are played alone in some runs, and with drawn ones in others.
	Scenarios *rapid.Generator[Scenario]
	// Exclude lists fields that edits from the CRD's schema leave alone, with all that is
	// under them: "spec.paused". A * stands for any text, and "metadata.name" keeps the samples' names.
	Exclude []string
	// Values gives those edits the values to try for a field, such as "spec.version".
	Values map[string][]any
	// Actions are what [Step.Do] names.
	Actions map[string]Action
}

// Manifests returns the workload of the sample manifests in some files or folders.
func Manifests(paths ...string) Workload { return Workload{Paths: paths} }

// Plain returns the scenario that applies the manifests in a file or a folder, in order.
func Plain(path string) (Scenario, error) {
	documents, err := samples.ReadAll([]string{path}, nil, "")
	if err != nil {
		return Scenario{}, err
	}
	var s Scenario
	firsts := map[string]*unstructured.Unstructured{}
	for _, sample := range documents {
		if len(s.Steps) == maxSteps {
			return Scenario{}, sample.Errorf("more than the limit of %d manifests, each of which is a step", maxSteps)
		}
		if first := firsts[NameOf(sample.Object)]; first != nil {
			if patch := samples.Difference(first, sample.Object); patch != nil {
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
	set, err := samples.Read(samples.Input{
		Paths: w.Paths, YAML: w.YAML, CRDPaths: slices.Concat(world.CRDs, world.Install), CRDYAML: world.InstallYAML,
		Deploy: world.Deploy, HelmValues: world.HelmValues,
	})
	if err != nil {
		return nil, err
	}
	if len(set.Subjects)+len(set.Supporting) == 0 && w.Steps == nil {
		return nil, samples.ErrNone
	}
	return rapid.Custom(func(t *rapid.T) Scenario { return draw(t, set, w.Steps) }), nil
}

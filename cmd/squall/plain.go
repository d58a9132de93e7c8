package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/internal/text/suggest"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

var sparkKinds = []string{"SparkApplication", "SparkCluster"}

// preparePlain fits a suite and a user's own manifests to each other. The user wants
// to see those objects run, so no fault deletes or edits them, and objects that are
// meant for some other operator are passed over.
func preparePlain(t *testing.T, suite *properties.Suite, scenario scenarios.Scenario, path string, stderr io.Writer) (scenarios.Scenario, error) {
	for _, kind := range faults.Kinds() {
		if kind.Family == "user" {
			suite.SkipFaults = append(suite.SkipFaults, kind.Name)
		}
	}
	foreign, err := foreignObjects(t, suite.World, scenario.Manifests)
	if err != nil {
		return scenario, err
	}
	if !slices.ContainsFunc(scenario.Manifests, isSpark) {
		first := scenario.Manifests[0]
		return scenario, fmt.Errorf("%s: holds neither a scenario nor a %s of %s; it starts with a %s of %s%s", path,
			strings.Join(sparkKinds, " or "), api.GroupVersion.Group, first.GetKind(), first.GetAPIVersion(),
			suggest.Nearest(first.GetKind(), []string{"Scenario"}))
	}
	for _, object := range foreign {
		name := scenarios.NameOf(object)
		say(stderr, "passing over %s: the cluster has no such kind in %s\n", name, object.GetAPIVersion())
		scenario.Steps = slices.DeleteFunc(scenario.Steps, func(step scenarios.Step) bool { return step.Apply == name || step.Edit == name })
		scenario.Manifests = slices.DeleteFunc(scenario.Manifests, func(other *unstructured.Unstructured) bool { return other == object })
	}
	return scenario, nil
}

func isSpark(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == api.GroupVersion.Group
}

// foreignObjects returns those of unknown kinds. One in Spark's group or a core one is
// misspelt rather than foreign, and is left for applying to refuse.
func foreignObjects(t *testing.T, world sim.Options, objects []*unstructured.Unstructured) (foreign []*unstructured.Unstructured, err error) {
	world.Operators = nil
	defined := map[string]bool{}
	_, err = sim.Run(t, world, func(_ *testing.T, w *sim.World) {
		for _, object := range objects {
			if object.GetKind() == "CustomResourceDefinition" {
				group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
				defined[group] = true
			}
			kind := object.GroupVersionKind().GroupKind()
			if _, _, known := levers.Of(w).Resource(kind); !known && strings.Contains(kind.Group, ".") && !isSpark(object) && !defined[kind.Group] {
				foreign = append(foreign, object)
			}
		}
	})
	return foreign, err
}

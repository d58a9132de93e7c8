// Package catalog holds reported operator bugs as scenario files, with the operators
// that they run on: the embedded Spark operator, and a small one for each pattern.
// Each is a Go model of the logic in a report, not the original program.
package catalog

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/squall/squall/internal/text/suggest"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog/internal/patterns"
	"github.com/squall/squall/scenarios/catalog/internal/spark"
	"github.com/squall/squall/scenarios/catalog/internal/target"
)

// DefaultTarget is the embedded Spark operator.
const DefaultTarget = "spark"

//go:embed */*.yaml
var files embed.FS

var targets = sync.OnceValue(func() []target.Target {
	return append([]target.Target{spark.Target()}, patterns.Targets()...)
})

// Defect is a reported bug that one of the built-in operators can be made to have.
type Defect struct {
	Name    string
	Target  string
	Summary string
}

// Targets returns the names of the built-in operators.
func Targets() []string {
	var names []string
	for _, t := range targets() {
		names = append(names, t.Name)
	}
	return names
}

// Defects returns every defect, by target.
func Defects() []Defect {
	var all []Defect
	for _, t := range targets() {
		for _, d := range t.Defects {
			all = append(all, Defect{Name: d.Name, Target: t.Name, Summary: d.Summary})
		}
	}
	return all
}

// Scenarios returns, in the order of [Defects], the scenario that shows each one. It has the defect's name.
func Scenarios() ([]scenarios.Scenario, error) {
	paths, err := fs.Glob(files, "*/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []scenarios.Scenario
	for _, path := range paths {
		data, err := files.ReadFile(path)
		if err != nil {
			return nil, err
		}
		scenario, err := scenarios.Parse(path, data)
		if err != nil {
			return nil, err
		}
		all = append(all, scenario)
	}
	order := defectNames()
	slices.SortFunc(all, func(a, b scenarios.Scenario) int { return slices.Index(order, a.Name) - slices.Index(order, b.Name) })
	return all, nil
}

func defectNames() []string {
	var names []string
	for _, d := range Defects() {
		names = append(names, d.Name)
	}
	return names
}

// TargetOf returns the target that has all the defects. If name is not empty it must
// be that target; with neither a name nor a defect, it is [DefaultTarget].
func TargetOf(name string, defects ...string) (string, error) {
	if name != "" && !slices.Contains(Targets(), name) {
		return "", fmt.Errorf("there is no target named %q%s", name, suggest.Nearest(name, Targets()))
	}
	for _, defect := range defects {
		i := slices.Index(defectNames(), defect)
		if i < 0 {
			return "", fmt.Errorf("there is no defect named %q%s", defect, suggest.Nearest(defect, defectNames()))
		}
		owner := Defects()[i].Target
		if name != "" && name != owner {
			return "", fmt.Errorf("the defect %q belongs to the target %q, not to %q", defect, owner, name)
		}
		name = owner
	}
	if name == "" {
		return DefaultTarget, nil
	}
	return name, nil
}

// Suite returns the suite of a target, chosen as by [TargetOf], with the defects switched on.
func Suite(name string, defects ...string) (properties.Suite, error) {
	name, err := TargetOf(name, defects...)
	if err != nil {
		return properties.Suite{}, err
	}
	suite := targets()[slices.Index(Targets(), name)].Suite(defects)
	suite.Name = strings.Join(append([]string{name}, defects...), "+")
	return suite, nil
}

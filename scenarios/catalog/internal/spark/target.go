// Package spark wires the embedded Spark operator and its programs into a suite. Below it are
// Spark's own programs, and the invariants that only Spark has.
package spark

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/benbjohnson/clock"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	operatordefects "github.com/squall/squall/operator/defects"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog/internal/spark/invariants"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs"
	programdefects "github.com/squall/squall/scenarios/catalog/internal/spark/programs/defects"
	"github.com/squall/squall/scenarios/catalog/internal/target"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

var scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(operator.AddToScheme(s))
	return s
})

// Target is the embedded Spark operator.
func Target() target.Target {
	t := target.Target{Name: "spark", Suite: suite}
	for _, d := range operatordefects.All() {
		t.Defects = append(t.Defects, target.Defect{Name: d.Name, Summary: d.Summary})
	}
	for _, d := range programdefects.All() {
		t.Defects = append(t.Defects, target.Defect{Name: d.Name, Summary: d.Summary})
	}
	return t
}

func suite(defects []string) properties.Suite {
	options, policies := operator.Options{Workers: 4}, programs.Correct()
	for _, d := range operatordefects.All() {
		if slices.Contains(defects, d.Name) {
			d.Apply(&options)
		}
	}
	for _, d := range programdefects.All() {
		if slices.Contains(defects, d.Name) {
			d.Apply(&policies)
		}
	}
	return properties.Suite{
		Operator: controlPlane(options),
		World: sim.Options{
			Scheme:      scheme(),
			InstallYAML: []string{string(operator.CRDs()), injectorConfiguration},
			Containers:  containers(policies),
			Webhooks:    injectorWebhooks(),
		},
		Workload: scenarios.Workload{
			Scenarios: rapid.Custom(drawScenario),
			Actions:   map[string]scenarios.Action{submitAction: submit(policies)},
		},
		Rules: rules(),
	}
}

// controlPlane runs the Kueue stand-in in the operator's manager, as a second manager would slow every run.
func controlPlane(options operator.Options) sim.Program {
	return sim.Manager(scheme(), func(mgr manager.Manager) error {
		options, p := options, sim.Current()
		options.Clock, options.Stopwatch, options.Facts = p.Clock(), clock.New(), p.Fact
		return errors.Join(operator.Setup(mgr, options), operator.SetupKueue(mgr, options))
	})
}

func rules() properties.Rules {
	role := func(name string) map[string]string { return map[string]string{api.LabelRole: name} }
	return properties.Rules{
		Invariants: invariants.All(),
		Strict:     []trace.Match{{Process: "operator*", Verb: "create", Labels: map[string]string{api.LabelOperator: api.OperatorName}}},
		// The operator backs off for a minute at most, and its own time-outs are five.
		Deadline: 10 * time.Minute,
		// The tracker's 30 minutes count from an entry's due time, and it sweeps once a minute.
		Grace: 35 * time.Minute,
		Goal:  goal,
		Flows: []properties.Flow{
			{From: role(api.RoleDriver), To: role(api.RoleWorker)},
			{From: role(api.RoleDriver), To: role(api.RoleMaster), Port: api.MasterPort},
			{From: role(api.RoleWorker), To: role(api.RoleWorker), Same: []string{api.LabelClusterName}},
			{From: role(api.RoleDriver), To: role(api.RoleExecutor), Same: []string{api.LabelAppID}},
			{From: role(api.RoleExecutor), To: role(api.RoleExecutor), Same: []string{api.LabelAppID}},
		},
	}
}

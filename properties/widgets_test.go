package properties_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 63}}}
            spec: {type: object, properties: {colour: {type: string}, size: {type: integer, minimum: 1, maximum: 3}}}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

const webWidget = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: web}, spec: {colour: crimson}}"

// pass is one reconcile of a widget that exists.
type pass struct {
	context.Context
	client.Client
	widget *unstructured.Unstructured
}

func newWidget() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
}

// widgetSuite has an operator that calls reconcile for each Widget, and watches its ConfigMaps.
func widgetSuite(t *testing.T, body func(pass) error) properties.Suite {
	t.Chdir(t.TempDir())
	return properties.Suite{
		World:    sim.Options{InstallYAML: []string{widgetCRD}},
		Workload: scenarios.Workload{YAML: []string{webWidget}},
		Runs:     12,
		Operator: sim.Manager(scheme.Scheme, func(mgr ctrl.Manager) error {
			return ctrl.NewControllerManagedBy(mgr).For(newWidget()).Owns(&corev1.ConfigMap{}).
				Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
					p := pass{ctx, mgr.GetClient(), newWidget()}
					if err := p.Get(ctx, request.NamespacedName, p.widget); err != nil || p.widget.GetDeletionTimestamp() != nil {
						return ctrl.Result{}, client.IgnoreNotFound(err)
					}
					return ctrl.Result{}, body(p)
				}))
		}),
	}
}

func (p pass) colour() string {
	colour, _, _ := unstructured.NestedString(p.widget.Object, "spec", "colour")
	return colour
}

// child makes or updates a ConfigMap of the widget's.
func (p pass) child(suffix string, fill func(*corev1.ConfigMap)) error {
	child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: p.widget.GetNamespace(), Name: p.widget.GetName() + suffix}}
	_, err := ctrl.CreateOrUpdate(p, p.Client, child, func() error {
		fill(child)
		return ctrl.SetControllerReference(p.widget, child, p.Scheme())
	})
	return err
}

// paint is all that a correct operator does.
func paint(p pass) error {
	return p.child("", func(c *corev1.ConfigMap) { c.Data = map[string]string{"colour": p.colour()} })
}

func (p pass) report(status string) error {
	return p.Status().Patch(p, p.widget, client.RawPatch("application/merge-patch+json", []byte(`{"status":`+status+`}`)))
}

func (p pass) fatal(which int) {
	if which == 1 {
		klog.Fatal("the licence has run out")
	}
	klog.Fatal("the disk is full")
}

// outcomeOf plays the keys of a scenario file, on the widget web.
func outcomeOf(t *testing.T, suite properties.Suite, keys string) properties.Outcome {
	t.Helper()
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	outcome, err := runner.Play(t, scenarioOf(t, keys))
	require.NoError(t, err)
	return outcome
}

func scenarioOf(t *testing.T, keys string) scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.Parse("scenario.yaml", []byte("apiVersion: squall/v1\nkind: Scenario\n"+keys+"\n---\n"+webWidget))
	require.NoError(t, err)
	return scenario
}

func violated(o properties.Outcome) (names []string) {
	for _, v := range o.Violations {
		names = append(names, v.Invariant)
	}
	return names
}

type jsonFinding struct {
	Invariant, Message, File string
	Count                    int
}

type jsonResult struct {
	Verdict                         string
	Runs, Planned, RunsWithoutFault int
	Worlds                          int
	Findings, Known, Warnings       []jsonFinding
	Abstained                       []properties.Abstention
	RefusedSteps                    []struct{ Step string }
	Notes                           []string
}

// verified runs a suite as a later go test would, and returns what -squall.json wrote.
func verified(t *testing.T, suite properties.Suite) (result jsonResult, failure error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "result.json")
	setFlag(t, "squall.json", path)
	failure = verifyAgain(t, suite)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &result))
	return result, failure
}

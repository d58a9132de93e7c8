package properties_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/properties"
)

func runnerOf(t *testing.T, suite properties.Suite) *properties.Runner {
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	return runner
}

func TestThePlanTriesEverySiteWithEveryFault(t *testing.T) {
	suite := widgetSuite(t, paint)
	suite.Faults = []string{faults.ServerError, faults.Crash, faults.WatchLag}
	suite.Workload.Exclude = []string{"spec", "metadata.name"}
	suite.Runs = 1
	result, err := verified(t, suite)
	require.NoError(t, err)

	runner := runnerOf(t, suite)
	var tried []string
	for n := range uint64(result.Planned) {
		o, err := runner.Try(t, n+1)
		require.NoError(t, err)
		require.Equal(t, properties.Pass, o.Verdict, "%v\n%s", o.Violations, o.Scenario)
		if len(o.Scenario.Faults) == 1 && len(o.Scenario.Steps) == 1 {
			assert.NotEmpty(t, o.FaultsFired(), o.Scenario.Faults[0].String())
			tried = append(tried, o.Scenario.Faults[0].String())
		}
	}
	sites := faults.Sites(outcomeOf(t, suite, "").Trace, suite.Faults)
	require.NotEmpty(t, sites)
	for _, site := range sites {
		for _, f := range site.Faults {
			assert.Contains(t, tried, f.String())
			assert.Zero(t, f.Skip, "a trigger goes by meaning")
		}
	}
}

func TestARunDependsOnlyOnItsNumber(t *testing.T) {
	if !exact.Enabled() {
		t.Skip("needs the exact runtime: use squall test")
	}
	suite := widgetSuite(t, paint)
	inOrder := runnerOf(t, suite)
	for n := uint64(1); n <= 40; n++ {
		want, err := inOrder.Try(t, n)
		require.NoError(t, err)
		if n%8 == 0 {
			got, err := runnerOf(t, suite).Try(t, n)
			require.NoError(t, err)
			assert.Equal(t, want.Scenario.String(), got.Scenario.String())
			assert.Equal(t, want.Trace.Digest(), got.Trace.Digest(), "run %d", n)
		}
	}
}

func TestRunsShareTheirReferences(t *testing.T) {
	suite := widgetSuite(t, paint)
	suite.Runs = 150
	result, err := verified(t, suite)
	require.NoError(t, err)
	assert.Equal(t, 150, result.Runs)
	assert.Greater(t, result.Planned, 100)
	assert.LessOrEqual(t, float64(result.Worlds), 1.3*float64(result.Runs))
	assert.NotZero(t, result.RunsWithoutFault)
}

const refuseUpdates = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: frozen}
webhooks:
  - name: frozen.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: system, name: webhook, path: /refuse}}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [UPDATE], resources: [widgets]}]
`

func TestAPassSaysWhatWasLeftOut(t *testing.T) {
	suite := widgetSuite(t, paint)
	suite.World.InstallYAML = append(suite.World.InstallYAML, refuseUpdates)
	suite.World.Webhooks = map[string]http.Handler{"/refuse": denying("widgets are frozen")}
	// As kubectl get -o yaml saves one.
	suite.Workload.YAML = []string{strings.Replace(webWidget, "name: web", `name: web, uid: "11", resourceVersion: "7", ownerReferences: [{apiVersion: v1, kind: Secret, name: release, uid: "22"}]`, 1)}
	result, err := verified(t, suite)
	require.NoError(t, err)
	require.NotEmpty(t, result.RefusedSteps)
	assert.Contains(t, result.RefusedSteps[0].Step, "widgets are frozen")
	notes := strings.Join(result.Notes, "\n")
	assert.Contains(t, notes, "outside the namespaceSelector of the webhook frozen.example.com")
	assert.Contains(t, notes, "a Widget names owners that are not in this cluster")
}

func denying(reason string) http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response { return admission.Denied(reason) })}
}

func TestAnInvalidVersionOfASampleIsBadInput(t *testing.T) {
	suite := widgetSuite(t, paint)
	suite.Workload.YAML = []string{webWidget + "\n---\n" + strings.Replace(webWidget, "colour: crimson", "size: 9", 1)}
	assert.ErrorContains(t, properties.Verify(t, suite), `Workload.YAML[0]:3: Widget.example.com "web" is invalid: spec.size`)
}

func TestShrinkingDropsFields(t *testing.T) {
	suite := widgetSuite(t, func(p pass) error {
		if _, sized, _ := unstructured.NestedInt64(p.widget.Object, "spec", "size"); sized {
			panic("no size was expected")
		}
		return paint(p)
	})
	failure := outcomeOf(t, suite, "steps: [{apply: Widget/web, settle: true}, {edit: Widget/web, patch: {spec: {colour: blue, size: 2}}}]")
	finding := runnerOf(t, suite).Shrink(t, failure)
	assert.Equal(t, map[string]any{"spec": map[string]any{"size": int64(2)}}, finding.Scenario.Steps[1].Patch)
}

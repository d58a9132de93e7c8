package properties_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

func mirrorSuite(bug mirror.Bug) properties.Suite {
	return properties.Suite{Workload: scenarios.Workload{YAML: []string{mirror.Samples}}, Operator: mirror.Program(bug), Runs: 15}
}

func setFlag(t *testing.T, name, value string) {
	old := flag.Lookup(name).Value.String()
	require.NoError(t, flag.Set(name, value))
	t.Cleanup(func() { require.NoError(t, flag.Set(name, old)) })
}

func savedFile(t *testing.T) string {
	files, err := filepath.Glob("testdata/squall/" + t.Name() + "/*.yaml")
	require.NoError(t, err)
	require.Len(t, files, 1)
	return files[0]
}

func TestPropertyASoundOperatorPasses(t *testing.T) { properties.Check(t, mirrorSuite(mirror.Sound)) }

func FuzzASoundOperator(f *testing.F) { properties.Fuzz(f, mirrorSuite(mirror.Sound)) }

// verifyAgain stands for a later go test: with one name, the calls of a test share their saved files.
func verifyAgain(t *testing.T, suite properties.Suite) error {
	suite.Name = t.Name()
	return properties.Verify(t, suite)
}

func TestAFailureIsShrunkSavedAndReplayedFirst(t *testing.T) {
	t.Chdir(t.TempDir())
	suite := mirrorSuite(mirror.DropsErrors)
	suite.Workload.YAML, suite.Runs, suite.Faults = []string{mirror.Sample}, 6, []string{faults.ServerError}
	err := properties.Verify(t, suite)
	require.Error(t, err)
	file := savedFile(t)
	assert.Contains(t, err.Error(), "to 1 step and 1 fault; replayed 5 of 5 times")
	assert.Contains(t, err.Error(), "squall/properties -run '^"+t.Name()+"$' -squall.replay="+file)
	assert.Equal(t, !exact.Enabled(), strings.Contains(err.Error(), "stock runtime"))

	saved, loadErr := scenarios.Load(file)
	require.NoError(t, loadErr)
	assert.True(t, strings.HasPrefix(err.Error(), saved.Finding.Invariant+": "), err.Error())

	suite.Faults = []string{faults.Latency} // the search alone would now pass
	assert.ErrorContains(t, verifyAgain(t, suite), "-squall.replay="+file)

	report := filepath.Join(t.TempDir(), "report.html")
	setFlag(t, "squall.replay", file)
	setFlag(t, "squall.report", report)
	assert.ErrorContains(t, verifyAgain(t, suite), saved.Finding.Invariant)
	assert.FileExists(t, report)
	assert.NoError(t, verifyAgain(t, mirrorSuite(mirror.Sound)))
}

func TestAKnownBugIsExpectedToFail(t *testing.T) {
	t.Chdir(t.TempDir())
	suite := mirrorSuite(mirror.Remembers)
	require.ErrorContains(t, properties.Verify(t, suite), "Reconciler.seen")
	text, err := os.ReadFile(savedFile(t))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(savedFile(t), []byte(strings.Replace(string(text), "finding:\n", "finding:\n  known: true\n", 1)), 0o600))

	assert.NoError(t, verifyAgain(t, suite))
	assert.ErrorContains(t, verifyAgain(t, mirrorSuite(mirror.Sound)), "if it is fixed, remove `known: true`")
}

const refuseInKubePublic = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: refuse}
webhooks:
  - name: refuse.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: system, name: webhook, path: /refuse}}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-public}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
`

func TestABrokenSuiteNamesItsCause(t *testing.T) {
	widget := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Widget"}}
	nothing := reconcile.Func(func(context.Context, ctrl.Request) (ctrl.Result, error) { return ctrl.Result{}, nil })
	watching := func(s *runtime.Scheme, object client.Object) func(*properties.Suite) {
		return func(suite *properties.Suite) {
			suite.Operator = sim.Manager(s, func(mgr ctrl.Manager) error { return ctrl.NewControllerManagedBy(mgr).For(object).Complete(nothing) })
		}
	}
	for want, spoil := range map[string]func(*properties.Suite){
		"the suite has no operator":        func(s *properties.Suite) { s.Operator = nil },
		"the workload is empty":            func(s *properties.Suite) { s.Workload = scenarios.Workload{} },
		"config/samples: no such file":     func(s *properties.Suite) { s.Workload = scenarios.Manifests("config/samples") },
		`(did you mean "throttle"?)`:       func(s *properties.Suite) { s.SkipFaults = []string{"throtle"} },
		`(did you mean "no-orphans"?)`:     func(s *properties.Suite) { s.Rules.Skip = []string{"no-orphan"} },
		"no fault fired":                   func(s *properties.Suite) { s.Faults = []string{faults.InitCrash} },
		"the operator reconciled nothing":  watching(scheme.Scheme, &corev1.ConfigMap{}),
		"add the kind's CRD to Suite.CRDs": watching(scheme.Scheme, widget),
		"add the type to the scheme":       watching(runtime.NewScheme(), &corev1.ConfigMap{}),
		"could not start: set-up failed: no tunnel": func(s *properties.Suite) {
			s.Operator = sim.Manager(scheme.Scheme, func(ctrl.Manager) error { return errors.New("no tunnel") })
		},
		"the sample configmaps/kube-public/b was never accepted": func(s *properties.Suite) {
			s.Runs, s.Workload.YAML = 12, []string{mirror.Sample, "{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: kube-public}}"}
			s.World.InstallYAML = []string{refuseInKubePublic}
			s.World.Webhooks = map[string]http.Handler{"/refuse": &admission.Webhook{Handler: admission.HandlerFunc(
				func(context.Context, admission.Request) admission.Response { return admission.Denied("not here") })}}
		},
		`Suite.Tolerate has an empty text`: func(s *properties.Suite) { s.Tolerate = []string{""} },
		"the cluster has no kind Widget": func(s *properties.Suite) {
			s.Workload.YAML = []string{"{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}"}
		},
	} {
		suite := mirrorSuite(mirror.Sound)
		suite.Runs = 2
		spoil(&suite)
		assert.ErrorContains(t, properties.Verify(t, suite), want)
	}
}

func TestAFailedStartSaysWhatARealPodWouldHaveHad(t *testing.T) {
	suite := mirrorSuite(mirror.Sound)
	suite.Deploy = []string{"../sim/testdata/deploy"}
	suite.Operator = sim.Manager(scheme.Scheme, func(ctrl.Manager) error { return errors.New("no certificate") })
	err := properties.Verify(t, suite)
	require.ErrorContains(t, err, "could not start: set-up failed: no certificate")
	require.ErrorContains(t, err, "note: operator starts without the Secret serving-certificate")
	assert.Equal(t, !exact.Enabled(), strings.Contains(err.Error(), "no service account files"), err)
}

func TestWhatIsNotModelledIsNeverTheOperatorsFault(t *testing.T) {
	suite := mirrorSuite(mirror.Remembers)
	suite.Rules.Invariants = []properties.Invariant{properties.Always("never", func(*properties.State) error { return errors.New("no") })}
	suite.World.Operators = []sim.Operator{{Name: "helper", Program: func(ctx context.Context, p *sim.Process) error {
		_, _ = p.Dial(ctx, "tcp", "billing.vendor.invalid:443")
		<-ctx.Done()
		return nil
	}}}
	assert.ErrorContains(t, properties.Verify(t, suite), "inconclusive, through no fault of the operator:\n\n  not modelled: the outside service billing.vendor.invalid")

	t.Chdir(t.TempDir())
	suite.Tolerate = []string{"billing.vendor.invalid"}
	assert.ErrorContains(t, properties.Verify(t, suite), "never: ")
}

func TestNoMessageHoldsASecret(t *testing.T) {
	suite := mirrorSuite(mirror.Sound)
	suite.Rules.Invariants = []properties.Invariant{{Name: "leaky", Check: func(e *properties.Evidence) {
		e.Violate("", nil, "saw hunter2-hunter2")
		e.Warn("", nil, "saw hunter2-hunter2")
	}}}
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	scenario, err := scenarios.Parse("s", []byte("{apiVersion: squall/v1, kind: Scenario}\n---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: hunter2-hunter2}}"))
	require.NoError(t, err)
	outcome, err := runner.Play(t, scenario)
	require.NoError(t, err)
	assert.Contains(t, outcome.Violations[0].Message, "saw REDACTED")
	assert.Contains(t, outcome.Warnings[0].Message, "saw REDACTED")
}

var startsInThisProcess int

func TestIsolationGivesEachRunAProcess(t *testing.T) {
	setFlag(t, "squall.isolate", "true")
	suite := mirrorSuite(mirror.Sound)
	sound := suite.Operator
	suite.Runs, suite.Faults = 1, []string{faults.Latency}
	suite.Operator = func(ctx context.Context, p *sim.Process) error {
		if startsInThisProcess++; startsInThisProcess > 1 {
			return errors.New("global state is left from an earlier run")
		}
		return sound(ctx, p)
	}
	assert.NoError(t, properties.Verify(t, suite))
}

func TestASeedHasOneDigestOnTheExactRuntime(t *testing.T) {
	if !exact.Enabled() {
		t.Skip("needs the exact runtime: use squall test")
	}
	runner, err := properties.NewRunner(mirrorSuite(mirror.Sound))
	require.NoError(t, err)
	digests := map[uint64]string{}
	for i := range uint64(20) {
		outcome, err := runner.Try(t, i%10)
		require.NoError(t, err)
		if first, repeated := digests[i%10]; repeated {
			assert.Equal(t, first, outcome.Trace.Digest(), fmt.Sprint("seed ", i%10))
		}
		digests[i%10] = outcome.Trace.Digest()
	}
}

package properties_test

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

const dropsCreate = "faults: [{kind: server-error, match: {verb: create, resource: configmaps}, for: 1m}]"

func TestAnOperatorThatFailsForEverIsNoPass(t *testing.T) {
	failing := func(status string) func(pass) error {
		return func(p pass) error { return errors.Join(paint(p), p.report(status), errors.New("the ledger is locked")) }
	}
	o := outcomeOf(t, widgetSuite(t, failing(`{"phase":"Failed"}`)), "")
	require.Equal(t, []string{"reconciles-succeed"}, violated(o), "for an author's sample there is no excuse")
	assert.Contains(t, o.Violations[0].Message, "the ledger is locked")

	const edited = "steps: [{apply: Widget/web, settle: true}, {edit: Widget/web, patch: {spec: {size: 2}}}]"
	assert.Equal(t, []string{"reconciles-succeed"}, violated(outcomeOf(t, widgetSuite(t, failing(`{"phase":"Running"}`)), edited)))
	o = outcomeOf(t, widgetSuite(t, failing(`{"phase":"Failed"}`)), edited)
	assert.Equal(t, properties.Pass, o.Verdict)
	assert.NotContains(t, o.Judged, "reconciles-succeed")
	assert.Contains(t, o.Abstained, properties.Abstention{Invariant: "reconciles-succeed", Reason: "work went on failing after a change, and the status or an event says so"})
}

func TestFailuresThatEndAreAPass(t *testing.T) {
	o := outcomeOf(t, widgetSuite(t, paint), "faults: [{kind: server-error, match: {verb: create}, for: 10m}]")
	assert.Equal(t, properties.Pass, o.Verdict, o.Violations)
	assert.Subset(t, o.Judged, []string{"reconciles-succeed", "writes-are-valid", "converges"})
}

func TestAWriteThatIsAlwaysInvalidIsOneFinding(t *testing.T) {
	result, err := verified(t, widgetSuite(t, func(p pass) error {
		return p.child("", func(c *corev1.ConfigMap) { c.Labels = map[string]string{"name": strings.Repeat("x", 70)} })
	}))
	assert.ErrorContains(t, err, "and so, reconciles-succeed")
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "writes-are-valid", result.Findings[0].Invariant)
	assert.Greater(t, result.Findings[0].Count, 1)
}

func TestADeletedObjectThatComesBackIsFound(t *testing.T) {
	suite := widgetSuite(t, func(p pass) error {
		if err := paint(p); err != nil {
			return err
		}
		again := newWidget()
		again.SetNamespace(p.widget.GetNamespace())
		again.SetName(p.widget.GetName())
		_, err := ctrl.CreateOrUpdate(p, p.Client, again, func() error { return nil })
		return err
	})
	suite.Runs = 80
	_, err := verified(t, suite)
	assert.ErrorContains(t, err, "stays-deleted: the operator created widgets/web again")
}

func TestNothingSwitchesTheComparisonsOffInSilence(t *testing.T) {
	forgetful := func(status string) func(pass) error {
		return func(p pass) error {
			err := p.report(status)
			_ = paint(p)
			return err
		}
	}
	for name, c := range map[string]struct {
		status, keys string
		rules        properties.Rules
	}{
		"a word that only starts like a failure": {status: `{"conditions":[{"type":"FailoverReady","status":"True"}]}`},
		"what the healthy run also says":         {status: `{"conditions":[{"type":"FailureDetection","status":"True"}]}`},
		"failures stated outright":               {status: `{"phase":"Failed"}`, rules: properties.Rules{Failures: []string{"status.phase=Broken"}}},
		"a deadline shorter than the quiet":      {status: `{}`, rules: properties.Rules{Deadline: 10 * time.Second}},
		"an edit fault before the first child":   {status: `{}`, keys: strings.Replace(dropsCreate, "[", "[{kind: edit, after: {process: user}}, ", 1)},
	} {
		t.Run(name, func(t *testing.T) {
			suite := widgetSuite(t, forgetful(c.status))
			suite.Rules = c.rules
			// Healing takes the edit's annotation off, which wakes the operator once more.
			keys := strings.Replace(cmp.Or(c.keys, dropsCreate), "for: 1m", "for: 1h", 1)
			o := outcomeOf(t, suite, keys)
			assert.Empty(t, o.Abstained)
			assert.Subset(t, o.Judged, []string{"converges", "same-outcome"})
			assert.Equal(t, c.keys == "", slices.Contains(violated(o), "converges"))
		})
	}
}

func TestAFieldThatVariesMustStillBeThere(t *testing.T) {
	// It stamps its child only in the pass that creates the first one.
	suite := widgetSuite(t, func(p pass) error {
		if p.Get(p, client.ObjectKeyFromObject(p.widget), &corev1.ConfigMap{}) == nil {
			return nil
		}
		child := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}}
		if err := errors.Join(ctrl.SetControllerReference(p.widget, child, p.Scheme()), p.Create(p, child)); err != nil {
			return err
		}
		child.Annotations = map[string]string{"restartedAt": time.Now().Format(time.RFC3339Nano)}
		return p.Update(p, child)
	})
	o := outcomeOf(t, suite, "faults: [{kind: crash, match: {verb: create, resource: configmaps}}]")
	require.Equal(t, []string{"same-outcome"}, violated(o))
	assert.Contains(t, o.Violations[0].Message, "metadata.annotations.restartedAt unset")
	assert.Equal(t, properties.Pass, outcomeOf(t, suite, "faults: [{kind: latency, match: {verb: create}, times: 1}]").Verdict)
}

func TestChildrenWithFixedNamesAreNoDuplicates(t *testing.T) {
	// After a failure it makes one more child, of another name and the same labels.
	suite := widgetSuite(t, func(p pass) error {
		err := paint(p)
		if apierrors.IsInternalError(err) {
			return errors.Join(err, p.child("-journal", func(*corev1.ConfigMap) {}))
		}
		return err
	})
	suite.Rules.Skip = []string{"same-outcome"}
	o := outcomeOf(t, suite, "faults: [{kind: server-error, match: {verb: create, name: web}, times: 1}]")
	assert.Equal(t, properties.Pass, o.Verdict, o.Violations)
	assert.Contains(t, o.Judged, "no-duplicates")
}

func TestAVersionThatWasMissedByLuckIsNoFinding(t *testing.T) {
	// It keeps a child for each colour that it has seen.
	suite := widgetSuite(t, func(p pass) error { return p.child("-"+p.colour(), func(*corev1.ConfigMap) {}) })
	o := outcomeOf(t, suite, `
steps: [{apply: Widget/web, settle: true}, {edit: Widget/web, patch: {spec: {colour: blue}}, wait: 3s}, {apply: Widget/web}]
faults: [{kind: watch-expiry, match: {resource: widgets}, after: {process: user, verb: update}, down: 20s}]`)
	assert.Equal(t, properties.Pass, o.Verdict, o.Violations)
	assert.NotContains(t, o.Judged, "same-outcome")
	assert.Contains(t, o.Abstained, properties.Abstention{Invariant: "same-outcome", Reason: "an edit met the operator at another point of its work than in the reference"})
}

func TestAComparisonThatDoesNotReplayOnlyWarns(t *testing.T) {
	slips := 1
	suite := widgetSuite(t, func(p pass) error {
		err := paint(p)
		if apierrors.IsInternalError(err) && slips > 0 {
			slips--
			return nil
		}
		return err
	})
	suite.Faults = []string{faults.ServerError}
	// With no later step, nothing hides the one slip.
	suite.Workload = scenarios.Workload{Scenarios: rapid.Just(scenarioOf(t, "steps: [{apply: Widget/web}]"))}
	result, err := verified(t, suite)
	require.NoError(t, err)
	require.NotEmpty(t, result.Warnings)
	assert.Contains(t, result.Warnings[0].Message, "unconfirmed, as 3 replays did not show it again")
	files, err := filepath.Glob("testdata/squall/" + t.Name() + "/unconfirmed/converges-*.yaml")
	require.NoError(t, err)
	assert.Len(t, files, 1)
	_, err = verified(t, suite)
	assert.NoError(t, err, "an unconfirmed finding is not replayed")
}

func TestTwoFatalCallsAreTwoFindings(t *testing.T) {
	suite := widgetSuite(t, func(p pass) error {
		switch err := paint(p); {
		case apierrors.IsInternalError(err):
			p.fatal(1)
		case apierrors.IsTimeout(err):
			p.fatal(2)
		default:
			return err
		}
		return nil
	})
	suite.Faults = []string{faults.ServerError}
	result, err := verified(t, suite)
	assert.ErrorContains(t, err, "the licence has run out")
	assert.ErrorContains(t, err, "the disk is full")
	assert.Len(t, result.Findings, 2)
}

func TestTheComparisonsThatNeedNoFault(t *testing.T) {
	const recoloured = "steps: [{apply: Widget/web, settle: true}, {edit: Widget/web, patch: {spec: {colour: %s}}}]"
	neverClears := func(p pass) error {
		return p.child("", func(c *corev1.ConfigMap) {
			if p.colour() != "" {
				c.Data = map[string]string{"colour": p.colour()}
			}
		})
	}
	keepsCount := func(p pass) error {
		return p.child("", func(c *corev1.ConfigMap) {
			c.Data = map[string]string{"colour": p.colour(), "edits": strconv.FormatInt(p.widget.GetGeneration(), 10)}
		})
	}
	saltsAtStart := func(p pass) error {
		return p.child("", func(c *corev1.ConfigMap) { c.Data = map[string]string{"salt": fmt.Sprintf("%p", sim.Current())} })
	}
	// It takes the child of its namesake for its own finished work.
	inherits := func(p pass) error {
		if p.Get(p, client.ObjectKeyFromObject(p.widget), &corev1.ConfigMap{}) != nil {
			return paint(p)
		}
		return p.report(`{"phase":"Succeeded"}`)
	}
	const reborn = `
steps: [{apply: Widget/web, settle: true}, {delete: Widget/web}, {apply: Widget/web}]
faults: [{kind: watch-lag, match: {resource: configmaps}, after: {process: user, verb: delete}, lag: 5s, for: 10s}]`
	for name, c := range map[string]struct {
		operator        func(pass) error
		keys, violation string
		judged          string
	}{
		"a removed field stays":         {operator: neverClears, keys: fmt.Sprintf(recoloured, "null"), violation: "fresh-start"},
		"a changed field follows":       {operator: neverClears, keys: fmt.Sprintf(recoloured, "blue"), judged: "fresh-start"},
		"history is kept on purpose":    {operator: keepsCount, keys: fmt.Sprintf(recoloured, "null"), judged: "fresh-start"},
		"a value changes at each start": {operator: saltsAtStart, violation: "restart-changes-nothing"},
		"a watched child is restored":   {operator: paint, keys: "faults: [{kind: child-edit, delay: 10s}]", judged: "restart-changes-nothing"},
		"a namesake starts afresh":      {operator: paint, keys: reborn, judged: "stands-alone"},
		"a namesake inherits": {keys: reborn, violation: "stands-alone", operator: func(p pass) error {
			if status, _ := p.widget.Object["status"].(map[string]any); status["phase"] == "Succeeded" {
				return nil
			}
			return inherits(p)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			o := outcomeOf(t, widgetSuite(t, c.operator), c.keys)
			if c.violation != "" {
				assert.Contains(t, violated(o), c.violation)
				return
			}
			assert.Empty(t, o.Violations)
			assert.Contains(t, o.Judged, c.judged)
		})
	}
}

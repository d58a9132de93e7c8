package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/cmd/squall/internal/serve"
	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/properties"
)

func TestServeEndsWithItsCommandsStatus(t *testing.T) {
	p := call(t, "serve", "../../examples/spark-submit/watch-expiry.yaml", "--", "sh", "-c", "echo mine; exit 42")
	assert.Equal(t, status.Code(42), p.code, p.stderr)
	assert.Equal(t, "mine\n", p.stdout)

	saved := filepath.Join(t.TempDir(), "trace.jsonl")
	p = call(t, "serve", "--json", "--trace", saved, "--report", saved+".html", "--", "echo", "mine")
	assert.Equal(t, status.Held, p.code, p.stderr)
	assert.Regexp(t, `(?s)^\{.*"verdict": "pass".*"commandStatus": 0\n\}\n$`, p.stdout)
	assert.FileExists(t, saved)
	assert.FileExists(t, saved+".html")
}

func TestServeSaysThatNoFaultFired(t *testing.T) {
	p := call(t, "serve", "--json", "../../examples/spark-submit/watch-expiry.yaml", "--", "true")
	assert.Equal(t, status.Held, p.code)
	assert.Regexp(t, `(?s)"verdict": "inconclusive".*"unfiredFaults": \[\s+"`, p.stdout)
}

func TestAFailedWriteDoesNotHideAViolation(t *testing.T) {
	var stderr strings.Builder
	f := serveFlags{Options: serve.Options{Stderr: &stderr}}
	assert.Equal(t, status.Violation, f.status(serve.Result{Outcome: properties.Outcome{Verdict: properties.Fail}}, os.ErrPermission))
	assert.Contains(t, stderr.String(), "permission denied")
	assert.Equal(t, os.ErrPermission, f.status(serve.Result{}, os.ErrPermission))
}

func TestServeRefusesBadUsage(t *testing.T) {
	for want, args := range map[string][]string{
		"no command after --":    {"serve", "--"},
		"only after --":          {"serve", "kubectl", "get"},
		"not a loopback address": {"serve", "--listen", "0.0.0.0:0"},
		"cannot run the command": {"serve", "--", filepath.Join(t.TempDir(), "missing")},
	} {
		p := call(t, args...)
		assert.Equal(t, status.BadInput, p.code, want)
		assert.Contains(t, p.stderr, want)
	}
}

func TestEnvtestRefusesWhatItCannotShow(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", "")
	for scenario, want := range map[string]string{
		"retry-no-due-time":      "scripts/kube-assets.sh",
		"retry-no-sweep":         "memory probes",
		"watch-gone-as-finished": "in real time the limit is 5m",
	} {
		p := call(t, "run", "../../scenarios/catalog/spark/"+scenario+".yaml", "--backend", "envtest")
		assert.Contains(t, p.stderr, "on the envtest backend, in real time")
		assert.Equal(t, status.BadInput, p.code, scenario)
		assert.Contains(t, p.stderr, want)
	}
}

func TestEnvtestConfirmsADefectAndItsFix(t *testing.T) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Skip("needs KUBEBUILDER_ASSETS")
	}
	broken := callForJSON[runResult](t, status.Violation, "run", catalogFile, "--backend", "envtest")
	require.NotEmpty(t, broken.Violations)
	assert.Equal(t, "retry-after", broken.Violations[0].Invariant)

	fixed := callForJSON[runResult](t, status.Held, "run", catalogFile, "--backend", "envtest", "--no-defects")
	assert.Equal(t, properties.Pass, fixed.Verdict)
	assert.Equal(t, 1, fixed.FaultsFired)
}

package serve

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/squall/squall/internal/text/shell"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/trace"
)

const expiry = "faults: [{kind: watch-expiry}]" + job

// withAndWithoutProc also runs the test as on a system that does not say whose a connection is.
func withAndWithoutProc(t *testing.T, test func(t *testing.T)) {
	t.Run("proc", test)
	t.Run("no proc", func(t *testing.T) {
		defer func(root string) { procRoot = root }(procRoot)
		procRoot = t.TempDir()
		test(t)
	})
}

func TestExitingAtAnExpiredWatchIsAViolation(t *testing.T) {
	withAndWithoutProc(t, func(t *testing.T) {
		result := run(t, optionsFor(t, expiry, get("0", watchOfJob)...))
		require.Len(t, result.Violations, 1)
		assert.Equal(t, "watch-resumes", result.Violations[0].Invariant)
		assert.Equal(t, properties.Fail, result.Verdict)
	})
}

func TestWatchingAgainUntilOnesOwnTimeoutPasses(t *testing.T) {
	result := run(t, optionsFor(t, expiry, get("7", watchOfJob, watchOfJob+"&timeoutSeconds=1")...))
	assert.Equal(t, properties.Pass, result.Verdict)
	assert.Empty(t, result.Warnings)
	assert.Contains(t, result.Judged, "watch-resumes")
	assert.Equal(t, 7, result.Status)
}

func TestAProgramIsNotBlamedForAnothersHint(t *testing.T) {
	if birthOf(os.Getpid()) == "" {
		t.Skip("needs Linux's /proc")
	}
	verdict := func(command ...string) properties.Verdict {
		options := optionsFor(t, "faults: [{kind: throttle, retryAfter: 10m}]", command...)
		options.Suite.Rules.Strict = []trace.Match{{}}
		return run(t, options).Verdict
	}
	once := shell.Command(get("0", configMaps)...)
	assert.Equal(t, properties.Pass, verdict("sh", "-c", once+"; "+once))
	assert.Equal(t, properties.Fail, verdict(get("0", configMaps, configMaps)...))
}

// interrupter ends a session when its command prints anything.
type interrupter func()

func (stop interrupter) Write(data []byte) (int, error) {
	stop()
	return len(data), nil
}

func TestAnInterruptedCommandIsStoppedAndNotBlamed(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	options := optionsFor(t, job, get("0", watchOfJob)...)
	options.Stdout = interrupter(stop)
	result, err := Run(ctx, t, options)
	require.NoError(t, err)
	assert.Equal(t, properties.Pass, result.Verdict)
	assert.Equal(t, 128+15, result.Status)
}

func TestWhatIsNotModelledIsNamedAtOnce(t *testing.T) {
	options := optionsFor(t, job, get("0", "/api/v1/namespaces/default/pods/job/proxy")...)
	assert.Equal(t, properties.Inconclusive, run(t, options).Verdict)
	assert.Contains(t, fmt.Sprint(options.Stderr), "not modelled: the subresource pods/proxy")
}

func TestTheCommandHasTheRealEnvironment(t *testing.T) {
	t.Setenv("HOME", "/home/someone")
	t.Setenv("KUBERNETES_SERVICE_HOST", "cluster.example")
	options := optionsFor(t, "", "sh", "-c", `echo "$HOME,$KUBERNETES_SERVICE_HOST,$SQUALL_URL"; cat "$KUBECONFIG"`)
	result := run(t, options)
	assert.Equal(t, "/home/someone,,"+result.URL+"\n"+fmt.Sprintf(kubeconfigText, result.URL), fmt.Sprint(options.Stdout))
}

func TestABadManifestKeepsTheCommandFromStarting(t *testing.T) {
	options := optionsFor(t, "manifests: [{apiVersion: v1, kind: Pod, metadata: {name: empty}}]", "echo", "started")
	_, err := Run(t.Context(), t, options)
	assert.ErrorContains(t, err, "test.yaml:3")
	assert.Empty(t, fmt.Sprint(options.Stdout))
}

func TestOnlyOurOwnKubeconfigIsReplaced(t *testing.T) {
	options := optionsFor(t, "")
	options.Kubeconfig = filepath.Join(t.TempDir(), "config")
	const theirs = "apiVersion: v1\nkind: Config\nclusters: [{name: production, cluster: {}}]\n"
	require.NoError(t, os.WriteFile(options.Kubeconfig, []byte(theirs), 0o600))
	_, err := Run(t.Context(), t, options)
	assert.ErrorContains(t, err, "not one that squall serve wrote")
	kept, err := os.ReadFile(options.Kubeconfig)
	require.NoError(t, err)
	assert.Equal(t, theirs, string(kept))

	require.NoError(t, os.WriteFile(options.Kubeconfig, fmt.Appendf(nil, kubeconfigText, "http://127.0.0.1:1"), 0o600))
	during(t, options, func(url string) {
		config, err := clientcmd.LoadFromFile(options.Kubeconfig)
		require.NoError(t, err)
		assert.Equal(t, url, config.Clusters["squall"].Server)
	})
	assert.NoFileExists(t, options.Kubeconfig)
}

func TestASavedTraceIsJudgedAlike(t *testing.T) {
	for want, options := range map[properties.Verdict]Options{
		properties.Pass:         optionsFor(t, job, get("0", watchOfJob+"&timeoutSeconds=1")...),
		properties.Inconclusive: optionsFor(t, expiry, "true"),
		properties.Fail:         optionsFor(t, "faults: [{kind: throttle, retryAfter: 10m}]", get("0", configMaps, configMaps)...),
	} {
		options.Suite.Rules.Strict = []trace.Match{{}}
		var file bytes.Buffer
		require.NoError(t, run(t, options).Trace.Save(&file))
		saved, err := trace.Load("saved", &file)
		require.NoError(t, err)
		again := properties.Rules{}.Outcome(saved)
		assert.Equal(t, want, again.Verdict)
		assert.Empty(t, again.Warnings)
	}
}

func TestSomethingUnmodelledExcusesOnlyWhatItMayHaveCaused(t *testing.T) {
	if birthOf(os.Getpid()) == "" {
		t.Skip("needs Linux's /proc")
	}
	const proxy = "/api/v1/namespaces/default/pods/job/proxy"
	hasty, reader := shell.Command(get("0", configMaps, configMaps)...), shell.Command(get("0", proxy)...)
	for script, want := range map[string]properties.Verdict{
		hasty + "; " + reader: properties.Fail,
		reader + "; " + hasty: properties.Inconclusive,
		shell.Command(get("0", configMaps, configMaps, proxy)...): properties.Inconclusive,
	} {
		options := optionsFor(t, "faults: [{kind: throttle, retryAfter: 10m, match: {resource: configmaps}}]"+job, "sh", "-c", script)
		options.Suite.Rules.Strict = []trace.Match{{}}
		result := run(t, options)
		assert.Equal(t, want, result.Verdict, script)
		assert.Equal(t, 1, len(result.Violations)+len(result.Warnings), script)
	}
}

func TestWhatNeverHappenedIsNamed(t *testing.T) {
	options := optionsFor(t, expiry+"steps: [{apply: Pod/job, wait: 1h}, {delete: Pod/job}]", "true")
	result := run(t, options)
	assert.Equal(t, properties.Inconclusive, result.Verdict)
	assert.Len(t, result.UnfiredFaults, 1)
	assert.Equal(t, []string{"step 2, delete Pod/job"}, result.UnplayedSteps)
	assert.Regexp(t, "never fired: watch-expiry.*\n.*not played: step 2", fmt.Sprint(options.Stderr))
}

package realclients

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// squall returns the command, or skips the test.
func squall(t *testing.T, args ...string) *exec.Cmd {
	if os.Getenv("SQUALL_REAL_CLIENTS") == "" {
		t.Skip("run `make real-clients`")
	}
	return exec.CommandContext(t.Context(), os.Getenv("SQUALL"), args...)
}

type verdict struct {
	Verdict              string
	FaultsFired          int
	Violations, Warnings []struct{ Invariant, Message string }
}

// cluster is a `squall serve` with no command.
type cluster struct {
	t      *testing.T
	server *exec.Cmd
	result bytes.Buffer
	folder string
}

func serve(t *testing.T, args ...string) *cluster {
	c := &cluster{t: t, folder: t.TempDir()}
	c.server = squall(t, append([]string{"serve", "--json", "--kubeconfig", filepath.Join(c.folder, "config")}, args...)...)
	c.server.Stdout = &c.result
	progress, err := c.server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, c.server.Start())
	line, _ := bufio.NewReader(progress).ReadString('\n')
	require.Contains(t, line, "serving on")
	return c
}

func (c *cluster) stop() (v verdict) {
	require.NoError(c.t, c.server.Process.Signal(os.Interrupt))
	assert.NoError(c.t, c.server.Wait())
	require.NoError(c.t, json.Unmarshal(c.result.Bytes(), &v))
	return v
}

func (c *cluster) command(args string) *exec.Cmd {
	own := []string{"--kubeconfig", filepath.Join(c.folder, "config"), "--cache-dir", c.folder}
	return exec.CommandContext(c.t.Context(), "kubectl", append(own, strings.Fields(args)...)...)
}

// expect runs kubectl, which must succeed and print something that matches.
func (c *cluster) expect(args, pattern string) {
	c.t.Helper()
	output, err := c.command(args).CombinedOutput()
	c.t.Logf("kubectl %s", args)
	require.NoError(c.t, err, "%s", output)
	assert.Regexp(c.t, pattern, string(output))
}

func TestKubectl(t *testing.T) {
	c := serve(t, "--strict", "testdata/faults.yaml")
	c.expect("apply -f testdata/web.yaml", "deployment.apps/web created")
	c.expect("apply -f testdata/web.yaml", "deployment.apps/web unchanged")
	c.expect("apply --server-side --field-manager=second -f testdata/web.yaml", "serverside-applied")
	c.expect("get deployment web -o jsonpath={.metadata.managedFields[*].manager}", "second")
	c.expect("rollout status deployment/web --timeout=2m", "successfully rolled out")
	c.expect("get pods", `^NAME +READY +STATUS.*\n(web-\S+ +1/1 +Running.*\n){2}$`)
	c.expect("describe deployment web", `Replicas: +2 desired \| 2 updated \| 2 total \| 2 available`)
	c.expect(`patch deployment web -p {"metadata":{"labels":{"tier":"front"}}}`, "patched")
	c.expect("get deployments -l tier=front -o name", "deployment.apps/web")

	c.watchWhile("get deployment web -w", "4/4", func() { c.expect("scale deployment web --replicas=4", "scaled") })
	output, err := c.command("apply --server-side --field-manager=second -f testdata/web.yaml").CombinedOutput()
	assert.Error(t, err)
	assert.Regexp(t, `conflict with "kubectl.*\.spec\.replicas`, string(output))
	c.expect("get pods -w --request-timeout=5s", "Running")

	c.expect("drain node-1 --timeout=2m", `(?s)evicted.*node/node-1 drained`)
	c.expect("get pods --field-selector spec.nodeName=node-1", "No resources found")
	c.expect("delete -f testdata/web.yaml --cascade=foreground --timeout=2m", `"web" deleted`)
	c.expect("get deployments,replicasets,pods", "No resources found")

	assert.Equal(t, verdict{Verdict: "pass", FaultsFired: 3, Violations: []struct{ Invariant, Message string }{}, Warnings: []struct{ Invariant, Message string }{}}, c.stop())
}

// watchWhile acts once a watch has printed its first line, waits for it to show want,
// and interrupts it as a user would.
func (c *cluster) watchWhile(args, want string, act func()) {
	watcher := c.command(args)
	output, err := watcher.StdoutPipe()
	require.NoError(c.t, err)
	require.NoError(c.t, watcher.Start())
	lines := bufio.NewScanner(output)
	require.True(c.t, lines.Scan())
	act()
	for !strings.Contains(lines.Text(), want) {
		require.True(c.t, lines.Scan(), "the watch ended before it showed %s", want)
	}
	require.NoError(c.t, watcher.Process.Signal(os.Interrupt))
	assert.Error(c.t, watcher.Wait())
}

// submit returns what `squall serve` printed and its exit status.
func submit(t *testing.T, version string) (string, int) {
	const example = "../../../../examples/spark-submit/"
	command := squall(t, "serve", example+"watch-expiry.yaml", "--", example+"submit.sh")
	command.Env = append(os.Environ(), "SPARK_HOME="+sparkHome(t, version))
	output, err := command.CombinedOutput()
	require.NotNil(t, command.ProcessState, err)
	t.Logf("...%s", output[max(0, len(output)-900):])
	return string(output), command.ProcessState.ExitCode()
}

// sparkHome searches, since where a Python package lands depends on the installer.
func sparkHome(t *testing.T, version string) (home string) {
	root := filepath.Join(os.Getenv("SQUALL_REAL_CLIENTS"), "pyspark-"+version)
	require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, "/pyspark/jars") {
			home = filepath.Dir(path)
			return fs.SkipAll
		}
		return err
	}))
	require.NotEmpty(t, home, "%s holds no Spark", root)
	return home
}

func TestSpark300TakesAnExpiredWatchForTheEnd(t *testing.T) {
	output, status := submit(t, "3.0.0")
	assert.Equal(t, 1, status)
	assert.Regexp(t, `watch-resumes: \S+ exited when its watch expired, while pods/\S+-driver was still running`, output)
	assert.NotContains(t, output, "phase: Succeeded")
}

func TestSpark303WatchesAgain(t *testing.T) {
	output, status := submit(t, "3.0.3")
	assert.Equal(t, 0, status)
	assert.Regexp(t, `(?s)watch-expiry: .* 410.*phase: Succeeded.*\npass: `, output)
}

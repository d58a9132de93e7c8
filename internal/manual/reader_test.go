package manual

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var full = flag.Bool("full", false, "also run what compiles, takes real time or needs other programs, with squall on the exact runtime")

// bin holds the squall of the quick tests.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "squall-manual-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(bin) }()
	m.Run()
}

// environment builds squall, and returns the variables under which commands run.
var environment = sync.OnceValues(func() ([]string, error) {
	script := `go build -buildvcs=false -ldflags=-w -o "$0/" ./cmd/squall && printf 'PATH=%s' "$0:$PATH"`
	if *full {
		script = `make build >&2 && assets=$(scripts/kube-assets.sh) &&
			printf 'PATH=%s\nKUBEBUILDER_ASSETS=%s' "$PWD/bin:$assets:$PATH" "$assets"`
	}
	setUp := exec.Command("sh", "-c", script, bin)
	setUp.Dir = checkout
	variables, err := setUp.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w\n%s", err, exit.Stderr)
	}
	return append(strings.Split(string(variables), "\n"), "KUBECACHEDIR="+bin), err
})

// initTest is left for the reader to write, with squall init.
const initTest = "cmd/squall_test.go"

// newReader returns the folder of someone who follows a page: the quick start's module,
// the parts of the checkout that commands name, and the reader's own files from testdata.
func newReader(t *testing.T) string {
	dir := t.TempDir()
	for to, from := range map[string]string{
		"": "examples/quickstart", ".": "internal/manual/testdata/reader",
		"scripts": "scripts", "scenarios/catalog/spark": "scenarios/catalog/spark",
	} {
		require.NoError(t, os.CopyFS(filepath.Join(dir, to), os.DirFS(filepath.Join(checkout, from))))
	}
	require.NoError(t, os.Remove(filepath.Join(dir, initTest)))
	root, err := filepath.Abs(checkout)
	require.NoError(t, err)
	replaceIn(t, filepath.Join(dir, "go.mod"), "=> ../..", fmt.Sprintf("=> %q", root))
	return dir
}

func replaceIn(t *testing.T, file, from, to string) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(text), from), "%q in %s", from, file)
	require.NoError(t, os.WriteFile(file, []byte(strings.Replace(string(text), from, to, 1)), 0o600))
}

// goTest finds where to turn off vet, which would first analyse every library.
var goTest = regexp.MustCompile(`(go|squall) test `)

// run gives a line to the shell, requires its exit status and returns all that it printed.
func run(t *testing.T, dir, line string, status int) string {
	t.Helper()
	variables, err := environment()
	require.NoError(t, err)
	shell := exec.CommandContext(t.Context(), "sh", "-c", goTest.ReplaceAllString(line, "$0-vet=off "))
	shell.Dir, shell.Env = dir, append(os.Environ(), variables...)
	began := time.Now()
	output, err := shell.CombinedOutput()
	require.NotNil(t, shell.ProcessState, err)
	require.Equal(t, status, shell.ProcessState.ExitCode(), "the exit status of %s\n%s", line, output)
	t.Logf("%4.1fs  %s", time.Since(began).Seconds(), line)
	return string(output)
}

package exact_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/exact/overlay"
)

func TestStockRuntimeIsLeftAlone(t *testing.T) {
	if exact.Enabled() {
		t.Skip("built on the exact runtime")
	}
	procs := runtime.GOMAXPROCS(0)
	defer exact.Begin(1, nil)()
	defer exact.Begin(2, nil)() // would wait for ever if runs took turns
	exact.Collect()
	if got := runtime.GOMAXPROCS(0); got != procs {
		t.Errorf("GOMAXPROCS went from %d to %d", procs, got)
	}
}

func TestExactRuntime(t *testing.T) {
	binary := buildStress(t)
	run := func(env string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), binary, append(args, "-test.timeout=5m")...)
		cmd.Env = append(os.Environ(), env)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}

	t.Run("within a process", func(t *testing.T) {
		if out, err := run("GOMAXPROCS=4"); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})
	t.Run("across processes", func(t *testing.T) {
		want, err := run("GOMAXPROCS=1", "-test.run=TestPrintOrder")
		if err != nil || !strings.Contains(want, "all:") {
			t.Fatalf("%v\n%s", err, want)
		}
		for _, earlier := range []string{"-earlier=0", "-earlier=2"} {
			if got, err := run("GOMAXPROCS=4", "-test.run=TestPrintOrder", earlier); err != nil || got != want {
				t.Errorf("%s: %v\n got %s\nwant %s", earlier, err, got, want)
			}
		}
	})
	t.Run("a declined panic is fatal", func(t *testing.T) {
		out, err := run("GOTRACEBACK=single", "-test.run=TestDeclinedPanic", "-decline")
		if err == nil || !strings.Contains(out, "panic: declined") {
			t.Errorf("%v\n%s", err, out)
		}
	})
}

func buildStress(t *testing.T) string {
	if testing.Short() {
		t.Skip("compiles the standard library")
	}
	settings, err := overlay.Prepare(t.Context())
	if unsupported, ok := errors.AsType[*overlay.UnsupportedError](err); ok && strings.Contains(unsupported.Reason, "Squall knows") {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	binary := filepath.Join(t.TempDir(), "stress.exe")
	if out, err := settings.Command(t.Context(), "test", "-c", "-vet=off", "-o", binary, "./testdata/stress").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// The test cache only knows of files that this process opens.
	if _, err := os.ReadDir("testdata/stress"); err != nil {
		t.Fatal(err)
	}
	return binary
}

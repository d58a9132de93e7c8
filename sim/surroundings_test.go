package sim_test

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/internal/text/stack"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// doing is a program that calls f and then waits to be stopped.
func doing(f func()) sim.Program {
	return func(ctx context.Context, _ *sim.Process) error { f(); <-ctx.Done(); return nil }
}

func TestEachExitHasItsOwnMessageAndLine(t *testing.T) {
	sites := map[string]bool{}
	cases := map[string]func(){
		"fatal 1": func() { klog.Fatalf("fatal %d", 1) },
		"exit":    func() { klog.Exit("exit") },
		"flush: boom": func() {
			klog.ErrorS(errors.New("boom"), "flush")
			klog.Info("bye")
			klog.FlushAndExit(time.Second, 1)
		},
		"standard": func() { log.Fatal("standard") },
		"logged: boom": func() {
			ctrl.Log.WithName("setup").
				Error(errors.New("boom"), "logged")
			os.Exit(1)
		},
		"structured n=1": func() {
			slog.Error("structured", "n", 1)
			os.Exit(0)
		},
	}
	for want, f := range cases {
		exits := named(run(t, with(doing(f)), time.Second), trace.Process, trace.ProcessExited)
		require.Len(t, exits, 1, want)
		assert.Equal(t, want, exits[0].Message)
		assert.Contains(t, exits[0].Fields["source"], "sim/surroundings_test.go:")
		assert.Equal(t, exits[0].Fields["source"], stack.Site(exits[0].Stack))
		sites[exits[0].Fields["source"]] = true
	}
	assert.Len(t, sites, len(cases))
}

func TestEachRunHasAnEmptyHome(t *testing.T) {
	var cache string
	for range 2 {
		record := run(t, with(doing(func() {
			cache, _ = os.UserCacheDir()
			assert.NoDirExists(t, filepath.Join(cache, "charts"))
			assert.NoError(t, os.MkdirAll(filepath.Join(cache, "charts"), 0o700))
			home, _ := os.UserHomeDir()
			klog.InfoS("using", "home", home)
		})), time.Second)
		assert.Equal(t, "$HOME", slices.Collect(record.Of(trace.Log))[0].Fields["home"])
		assert.NoDirExists(t, cache)
	}
}

func TestAKubeconfigLeadsOnlyToTheSimulatedCluster(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "the-users-own"))
	record := run(t, with(doing(func() {
		c, err := client.New(ctrl.GetConfigOrDie(), client.Options{})
		if assert.NoError(t, err) {
			assert.NoError(t, c.Create(context.Background(), configMap("made")))
		}
	})), time.Second)
	call := slices.Collect(record.Of(trace.Request))[0].Call
	assert.Equal(t, "create configmaps/made", call.String())
	assert.Contains(t, call.Source, "sim/surroundings_test.go:")
}

func TestTheClockStartsOnAFixedPresentDay(t *testing.T) {
	chosen := time.Date(2031, time.May, 4, 12, 0, 0, 0, time.UTC)
	for start, want := range map[time.Time]string{{}: "2027-01-01 00:00:01", chosen: "2031-05-04 12:00:01"} {
		sim.Test(t, sim.Options{Start: start}, func(t *testing.T, _ *sim.World) {
			assert.Equal(t, want, time.Now().UTC().Format(time.DateTime))
		})
	}
	_, err := sim.Run(t, sim.Options{Start: chosen.AddDate(-40, 0, 0)}, nil)
	assert.ErrorContains(t, err, "cannot start a run in 1991")
}

func TestTwoManifestsForOneObjectAreMentioned(t *testing.T) {
	const first, second = "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}", "{apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: default}, data: {k: v}}"
	notes := slices.Collect(run(t, sim.Options{InstallYAML: []string{first, first, second}}, 0).Of(trace.Note))
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0].Message, "the ConfigMap b is installed twice: InstallYAML[2]:1 replaces InstallYAML[1]:1")
}

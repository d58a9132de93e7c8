//go:build unix

// Package fieldbench measures what a search costs on a real operator. It keeps to the
// API of the first release, so that the same code measures both.
package fieldbench

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

var (
	out  = flag.String("fieldbench.out", "", "the JSON `file` to write")
	most = flag.Duration("fieldbench.cpu", time.Minute, "stop after this much CPU time, which is what a bug that was missed counts as")
)

// A search stops once it has found every bug and had this many verdicts, those of a default test.
const leastRuns = 300

// Bug is a known bug: a violation of an invariant with some text in its message or its cause.
type Bug struct{ Name, Invariant, Text string }

type found struct {
	// Run is 0 for a bug that was missed.
	Run        uint64  `json:"run"`
	CPUSeconds float64 `json:"cpuSeconds"`
}

type figures struct {
	Runs uint64 `json:"runs"`
	// VerdictCPUSeconds is the mean over the first runs that passed, with their references and planning.
	VerdictCPUSeconds float64 `json:"verdictCpuSeconds"`
	// VerdictWorlds is how many simulated runs each of them took.
	VerdictWorlds float64          `json:"verdictWorlds"`
	Passed        int              `json:"passed"`
	Bugs          map[string]found `json:"bugs"`
}

// Measure plays the suite's default search from its first run, with no hint.
func Measure(t *testing.T, suite func(*testing.T) properties.Suite, bugs ...Bug) {
	if *out == "" {
		t.Skip("run by make bench")
	}
	searched := suite(t)
	worlds, began := countWorlds(&searched), cpu(t)
	runner, err := properties.NewRunner(searched)
	require.NoError(t, err)
	f := figures{Bugs: map[string]found{}}
	for before := began; before-began < *most && (len(f.Bugs) < len(bugs) || f.Runs < leastRuns); {
		f.Runs++
		worlds.Store(0)
		o, err := runner.Try(t, f.Runs)
		require.NoError(t, err)
		now := cpu(t)
		if o.Verdict == properties.Pass && f.Runs <= leastRuns {
			f.Passed, f.VerdictCPUSeconds = f.Passed+1, f.VerdictCPUSeconds+(now-before).Seconds()
			f.VerdictWorlds += float64(worlds.Load())
		}
		for _, bug := range bugs {
			shows := func(v trace.Violation) bool {
				return v.Invariant == bug.Invariant && strings.Contains(v.Message+" "+v.Cause, bug.Text)
			}
			if f.Bugs[bug.Name].Run == 0 && slices.ContainsFunc(o.Violations, shows) {
				f.Bugs[bug.Name] = found{f.Runs, (now - began).Seconds()}
			}
		}
		before = now
	}
	f.VerdictCPUSeconds /= float64(max(f.Passed, 1))
	f.VerdictWorlds /= float64(max(f.Passed, 1))
	for _, bug := range bugs {
		if f.Bugs[bug.Name].Run == 0 {
			f.Bugs[bug.Name] = found{CPUSeconds: most.Seconds()}
		}
	}
	text, err := json.Marshal(f)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(*out, text, 0o600))
}

// countWorlds counts the operator's starts at the instant at which every world begins.
func countWorlds(suite *properties.Suite) *atomic.Int64 {
	var worlds, epoch atomic.Int64
	operator := suite.Operator
	suite.Operator = func(ctx context.Context, p *sim.Process) error {
		if now := time.Now().UnixNano(); epoch.CompareAndSwap(0, now) || now == epoch.Load() {
			worlds.Add(1)
		}
		return operator(ctx, p)
	}
	return &worlds
}

func cpu(t *testing.T) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/sim/internal/realserver"
)

var (
	out    = flag.String("out", "", "the JSON `file` to write")
	squall = flag.String("squall", "", "the squall `binary`, for the soak's figures")
)

type figures struct {
	Go    string `json:"go"`
	Cores int    `json:"cores"`
	Exact bool   `json:"exact"`

	SquallSeconds        float64 `json:"squallSeconds"`
	FakeClientSeconds    float64 `json:"fakeClientSeconds"`
	EnvtestWarmSeconds   float64 `json:"envtestWarmSeconds"`
	EnvtestColdSeconds   float64 `json:"envtestColdSeconds"`
	EnvtestWarmRatio     float64 `json:"envtestWarmRatio"`
	EnvtestColdRatio     float64 `json:"envtestColdRatio"`
	SimulatorCPUShare    float64 `json:"simulatorCPUShare"`
	TimeCompression      float64 `json:"timeCompression"`
	TenfoldTimeRatio     float64 `json:"tenfoldTimeRatio"`
	TenfoldMemoryMiB     float64 `json:"tenfoldMemoryMiB"`
	IdleWeekSeconds      float64 `json:"idleWeekSeconds"`
	IdleWeekGrowthMiB    float64 `json:"idleWeekGrowthMiB"`
	ElectedWeekSeconds   float64 `json:"electedWeekSeconds"`
	ElectedWeekGrowthMiB float64 `json:"electedWeekGrowthMiB"`
	StartUpRatio         float64 `json:"startUpRatio"`
	TwoWorkersRatio      float64 `json:"twoWorkersRatio"`
}

// TestBench judges no figure. Its checks are only that each workload did its work.
func TestBench(t *testing.T) {
	if *out == "" {
		t.Skip("run by make bench")
	}
	f := figures{Go: runtime.Version(), Cores: runtime.NumCPU(), Exact: exact.Enabled()}
	f.EnvtestColdSeconds, f.EnvtestWarmSeconds = envtestSeconds(t)
	f.SquallSeconds = median(101, func() { onSquall(t) })
	f.FakeClientSeconds = median(21, func() { onFakeClient(t) })
	f.EnvtestWarmRatio, f.EnvtestColdRatio = f.EnvtestWarmSeconds/f.SquallSeconds, f.EnvtestColdSeconds/f.SquallSeconds
	f.SimulatorCPUShare = simulatorShare(t)
	f.IdleWeekSeconds = median(1, func() { f.IdleWeekGrowthMiB = idleWeek(t, 1) })
	f.ElectedWeekSeconds = median(1, func() { f.ElectedWeekGrowthMiB = idleWeek(t, 2) })
	f.TenfoldTimeRatio = median(3, func() { atScale(t, 5000) }) / median(9, func() { atScale(t, 500) })
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	f.TenfoldMemoryMiB = float64(memory.Sys) / (1 << 20) // all that the process has ever mapped
	f.TimeCompression = timeCompression(t)
	f.StartUpRatio = startUpSeconds(t, 1000) / startUpSeconds(t, 100)
	f.TwoWorkersRatio = soakSeconds(t, 1) / soakSeconds(t, 2)

	text, err := json.MarshalIndent(f, "", "  ")
	require.NoError(t, err)
	require.NoError(t, atomicfile.WriteBytes(*out, append(text, '\n')))
}

func median(times int, f func()) (seconds float64) {
	all := make([]float64, times)
	for i := range all {
		began := time.Now()
		f()
		all[i] = time.Since(began).Seconds()
	}
	slices.Sort(all)
	return all[times/2]
}

// envtestSeconds times the first run with the server's start, and later ones without.
func envtestSeconds(t *testing.T) (cold, warm float64) {
	var server *realserver.Server
	cold = median(1, func() {
		var err error
		server, err = realserver.Start(realserver.Options{})
		require.NoError(t, err)
		onRealServer(t, server.Config, "cold")
	})
	run := 0
	warm = median(9, func() {
		run++
		onRealServer(t, server.Config, fmt.Sprint("warm-", run))
	})
	require.NoError(t, server.Stop())
	return cold, warm
}

// simulatorShare leaves the runtime's own goroutines out, as they work for both sides.
func simulatorShare(t *testing.T) float64 {
	var raw bytes.Buffer
	require.NoError(t, pprof.StartCPUProfile(&raw))
	median(400, func() { onSquall(t) })
	pprof.StopCPUProfile()
	samples, err := profile.Parse(&raw)
	require.NoError(t, err)
	var simulator, rest float64
	for _, sample := range samples.Sample {
		switch belongs, own := owner(sample); {
		case own:
			simulator += float64(sample.Value[0])
		case belongs:
			rest += float64(sample.Value[0])
		}
	}
	return simulator / (simulator + rest)
}

// owner gives a sample to the simulator if Squall's code is on its stack, other than the
// frames that merely start a program or the body of the run.
func owner(sample *profile.Sample) (belongs, simulator bool) {
	const squallCode, benchCode = "github.com/squall/squall/", "/sim/internal/bench."
	for _, location := range sample.Location {
		for _, line := range location.Line {
			switch name := line.Function.Name; {
			case strings.Contains(name, benchCode), strings.HasSuffix(line.Function.Filename, "/sim/manager.go"):
				return true, false
			case strings.HasPrefix(name, squallCode):
				return true, true
			}
		}
	}
	return len(sample.Label) > 0, false
}

func timeCompression(t *testing.T) float64 {
	suite, err := catalog.Suite(catalog.DefaultTarget)
	require.NoError(t, err)
	runner, err := properties.NewRunner(suite)
	require.NoError(t, err)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var simulated time.Duration
	wall := median(1, func() {
		for seed := range uint64(200) {
			outcome, err := runner.Try(t, seed)
			require.NoError(t, err)
			simulated += min(outcome.Trace.Duration(), 15*time.Minute)
		}
	})
	return simulated.Seconds() / wall
}

// startUpSeconds is the time from reading so many samples to the first verdict.
func startUpSeconds(t *testing.T, samples int) float64 {
	var text strings.Builder
	for i := range samples {
		fmt.Fprintf(&text, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: sample-%d}, data: {colour: shade-%d}}\n", i, i)
	}
	return median(5, func() {
		runner, err := properties.NewRunner(properties.Suite{Workload: scenarios.Workload{YAML: []string{text.String()}}, Operator: mirror.Program(mirror.Sound)})
		require.NoError(t, err)
		_, err = runner.Try(t, 1)
		require.NoError(t, err)
	})
}

func soakSeconds(t *testing.T, workers int) float64 {
	return median(1, func() {
		output, err := exec.Command(*squall, "soak", "--seed=1", "--runs=400", fmt.Sprint("--workers=", workers), "--out", t.TempDir()).CombinedOutput()
		require.NoError(t, err, "%s", output)
	})
}

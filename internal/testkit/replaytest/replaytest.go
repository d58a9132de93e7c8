// Package replaytest measures exactness: one process draws and saves scenarios, and
// another plays them from their text, in a shuffled order, and compares digests.
package replaytest

import (
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
)

var (
	file   = flag.String("replays.file", "", "the `file` of scenarios and their digests")
	draw   = flag.Uint64("replays.draw", 0, "write the file, with this many seeds of each suite")
	rounds = flag.Uint64("replays.rounds", 0, "replay the file this many times")
)

type original struct{ Suite, Scenario, Digest string }

// Measure does what the flags ask for, with the suites that runners returns by name.
func Measure(t *testing.T, runners func() map[string]*properties.Runner) {
	if *file == "" {
		t.Skip("run by make replays")
	}
	require.True(t, exact.Enabled(), "only the exact runtime repeats")
	if *draw > 0 {
		record(t, runners())
	} else {
		replay(t, runners())
	}
}

func record(t *testing.T, runners map[string]*properties.Runner) {
	var originals []original
	for i, name := range slices.Sorted(maps.Keys(runners)) {
		for n := range *draw {
			outcome, err := runners[name].Try(t, uint64(i)**draw+n)
			require.NoError(t, err)
			originals = append(originals, original{name, outcome.Scenario.String(), outcome.Trace.Digest()})
		}
	}
	text, err := json.Marshal(originals)
	require.NoError(t, err)
	require.NoError(t, atomicfile.WriteBytes(*file, text))
}

func replay(t *testing.T, runners map[string]*properties.Runner) {
	text, err := os.ReadFile(*file)
	require.NoError(t, err)
	var originals []original
	require.NoError(t, json.Unmarshal(text, &originals))
	played, matched := 0, 0
	for round := range *rounds {
		for _, i := range rand.New(rand.NewPCG(round, 0)).Perm(len(originals)) {
			want := originals[i]
			scenario, err := scenarios.Parse(want.Suite, []byte(want.Scenario))
			require.NoError(t, err)
			outcome, err := runners[want.Suite].Play(t, scenario)
			require.NoError(t, err)
			played++
			if assert.Equal(t, want.Digest, outcome.Trace.Digest(), "round %d of %s, seed %d", round, want.Suite, scenario.Seed) {
				matched++
			}
		}
		t.Logf("%d of %d replays of %d scenarios matched", matched, played, len(originals))
	}
	require.NotZero(t, played, "give -replays.draw or -replays.rounds")
}

package soak

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/scenarios"
)

// optionsFor soaks one of the subjects, with this test binary as the worker.
func optionsFor(subject, out string, runs int) Options {
	self, _ := Self()
	self.Package = "example.com/" + subject
	return Options{
		Plan:   Plan{Packages: []string{self.Package}, Seed: new(uint64(1)), Shard: Shard{Count: 1}},
		Limits: Limits{Runs: runs}, Programs: []Program{self}, Tests: "^TestSubject$/^" + subject + "$",
		Out: out, Workers: 1, MemoryBytes: 2 << 30, Patience: time.Minute, Progress: io.Discard,
	}
}

func soakWith(t *testing.T, o Options) Summary {
	t.Helper()
	record, err := Run(t.Context(), o)
	require.NoError(t, err)
	return record.Summary([]string{"squall"})
}

func slotFor(t *testing.T, o *Options) *slot {
	lanes, err := discover(t.Context(), o)
	require.NoError(t, err)
	return &slot{options: o, lane: lanes[0]}
}

// onLine calls a function for each line of progress that holds some text.
type onLine struct {
	text string
	call func(line string)
}

func (o onLine) Write(line []byte) (int, error) {
	if strings.Contains(string(line), o.text) {
		o.call(strings.TrimSpace(string(line)))
	}
	return len(line), nil
}

// replay runs the test binary with the arguments that a finding's command gives to go test.
func replay(t *testing.T, f Finding) (string, error) {
	_, flags, _ := strings.Cut(strings.ReplaceAll(f.Replay, "'", ""), " -run ")
	command := exec.Command(os.Args[0], strings.Fields("-test.run "+flags)...)
	command.Env = append(os.Environ(), noteEnv+"="+t.TempDir())
	output, err := command.CombinedOutput()
	return string(output), err
}

func TestAnOperatorThatPrintsStillPasses(t *testing.T) {
	t.Parallel()
	s := soakWith(t, optionsFor("chatty", t.TempDir(), 6))
	assert.Equal(t, report.Pass, s.Verdict, s.String())
	assert.Equal(t, []int{6, 0}, []int{s.Runs, s.WorkersLost})
	assert.Positive(t, s.FaultsFired)
	assert.Equal(t, exact.Enabled(), s.Exact)
	assert.Equal(t, exact.Enabled(), s.Repeated == 1)
	assert.Empty(t, s.DigestMismatches)
	document, err := json.Marshal(s)
	require.NoError(t, err)
	assert.NotContains(t, string(document), "null")
}

func TestEachSuiteGetsItsShareAndItsFindingReplays(t *testing.T) {
	t.Parallel()
	o := optionsFor("pair", t.TempDir(), 21)
	o.Workers = 2
	s := soakWith(t, o)
	assert.Equal(t, []int{11, 10}, []int{s.record.Suites[0].Runs, s.record.Suites[1].Runs})
	require.NotEmpty(t, s.Findings)
	f := s.Findings[0]
	assert.Equal(t, "pair.TestSubject/pair#2", f.Suite)
	assert.Equal(t, 1, f.Faults)
	assert.Contains(t, readText(f.Page), `class="verdict fail"`)
	assert.Contains(t, s.String(), "shrunk from")
	assert.Greater(t, countRuns(s.record.Findings), len(s.Findings), "repeats are counted in their group")
	assert.Contains(t, s.String(), f.Replay)
	output, err := replay(t, f)
	require.Error(t, err)
	assert.Contains(t, output, f.Invariant+": ")
}

func TestFailFastCountsUpToTheFirstFindingAfreshEachTime(t *testing.T) {
	t.Parallel()
	o := optionsFor("panics", t.TempDir(), 200)
	o.Plan.FailFast = true
	first := soakWith(t, o)
	o.Workers = 3
	second := soakWith(t, o)
	for _, s := range []Summary{first, second} {
		require.Len(t, s.Findings, 1)
		assert.EqualValues(t, s.Findings[0].Seed, s.Runs)
		assert.FileExists(t, s.Findings[0].File)
	}
	assert.NotEqual(t, first.Folder, second.Folder)
}

func TestAnInterruptedSoakGoesOn(t *testing.T) {
	t.Parallel()
	o := optionsFor("panics", t.TempDir(), 12)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	o.Progress = onLine{"found", func(string) { interrupt() }}
	record, err := Run(ctx, o)
	require.NoError(t, err)
	before := record.Summary(nil)
	require.Len(t, before.Findings, 1)
	assert.Contains(t, before.String(), "not shrunk")
	assert.Contains(t, before.String(), "stopped early")
	require.NoError(t, os.Remove(before.Findings[0].File)) // as if killed between the record and the file

	o.Progress = io.Discard
	after := soakWith(t, o)
	assert.Equal(t, before.Folder, after.Folder)
	assert.Equal(t, 12, after.Runs)
	assert.Equal(t, before.Findings[0].File, after.Findings[0].File)
	saved, err := scenarios.Load(after.Findings[0].File)
	require.NoError(t, err)
	assert.Len(t, saved.Faults, 1)
	assert.Contains(t, after.String(), "shrunk from")
}

func TestADeathIsAFindingThatReplays(t *testing.T) {
	t.Parallel()
	for subject, want := range map[string]struct{ cause, story string }{
		"exits":  {"exit status 7", "giving up:"},
		"faults": {"soak/subjects_test.go:", "unlock of unlocked mutex"},
	} {
		t.Run(subject, func(t *testing.T) {
			t.Parallel()
			o := optionsFor(subject, t.TempDir(), 100)
			o.Plan.FailFast = true
			s := soakWith(t, o)
			require.Len(t, s.Findings, 1, s.String())
			f := s.Findings[0]
			assert.Equal(t, "no-crash", f.Invariant)
			assert.Contains(t, f.Cause, want.cause)
			assert.Contains(t, s.String(), want.story)
			assert.Equal(t, 1, f.Faults)
			output, err := replay(t, f)
			require.Error(t, err)
			assert.Contains(t, output, want.story)
		})
	}
}

func TestAnExitInAStoppedProcessIsNoFinding(t *testing.T) {
	t.Parallel()
	s := soakWith(t, optionsFor("leaves", t.TempDir(), 2))
	assert.Empty(t, s.Findings)
	assert.Equal(t, !exact.Enabled(), strings.Contains(s.String(), "had already stopped called os.Exit"), s.String())
}

func TestAWorkerThatCannotGoOnLeavesAnInconclusiveRun(t *testing.T) {
	t.Parallel()
	for subject, want := range map[string]string{"hoards": "memory cap", "shares": "-squall.isolate"} {
		t.Run(subject, func(t *testing.T) {
			t.Parallel()
			o := optionsFor(subject, t.TempDir(), 2)
			o.MemoryBytes = 200 << 20
			s := soakWith(t, o)
			assert.Equal(t, report.Inconclusive, s.Verdict)
			require.Len(t, s.InconclusiveRuns, 1, s.String())
			assert.Contains(t, s.InconclusiveRuns[0].Message, want)
			inconclusive := 2
			if subject == "shares" && !exact.Enabled() {
				inconclusive = 1 // The first run is one world, with none to share with, unless it is played twice.
			}
			assert.Equal(t, []int{2, inconclusive}, []int{s.Runs, s.Inconclusive})
			assert.FileExists(t, s.InconclusiveRuns[0].File)
		})
	}
}

func TestIsolationCuresSharedState(t *testing.T) {
	t.Parallel()
	o := optionsFor("shares", t.TempDir(), 2)
	o.Plan.Isolate = true
	s := soakWith(t, o)
	assert.Equal(t, []int{2, 0, 0}, []int{s.Runs, s.Inconclusive, len(s.Findings)}, s.String())
	assert.Positive(t, s.FaultsFired)
}

func TestARunThatDoesNotRepeatIsReported(t *testing.T) {
	if !exact.Enabled() {
		t.Skip("only the exact runtime promises that runs repeat")
	}
	t.Parallel()
	s := soakWith(t, optionsFor("drifts", t.TempDir(), 1))
	assert.Equal(t, []uint64{1}, s.DigestMismatches)
	assert.Contains(t, s.String(), "another digest")
}

func TestASoakThatTestedNothingIsNoPass(t *testing.T) {
	t.Parallel()
	for subject, want := range map[string]string{"idle": "reconciled nothing in 2 runs", "unhit": "no fault fired in 2 runs"} {
		s := soakWith(t, optionsFor(subject, t.TempDir(), 2))
		assert.Equal(t, report.Inconclusive, s.Verdict)
		assert.Contains(t, s.String(), want)
		assert.Len(t, Merge([]*Record{s.record}, nil).Inconclusive, 1)
	}
}

func TestABrokenPackageNamesItsCause(t *testing.T) {
	t.Parallel()
	for subject, want := range map[string]string{
		"headless":    "TestSubject/headless: the suite has no operator",
		"unstartable": "run 1: operator could not start: set-up failed: no tunnel",
		"suiteless":   "calls properties.Check",
		"unprepared":  "the fixture is missing",
	} {
		_, err := Run(t.Context(), optionsFor(subject, t.TempDir(), 2))
		assert.ErrorContains(t, err, want)
	}
}

func TestAFullDiskStopsTheSoakAndLosesNothing(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("needs /dev/full")
	}
	t.Parallel()
	o := optionsFor("panics", t.TempDir(), 0)
	o.Progress = onLine{"found", func(string) {
		file := filepath.Join(o.Out, "panics-seed1", RecordFile)
		require.NoError(t, os.Remove(file))
		require.NoError(t, os.Symlink("/dev/full", file))
	}}
	record, err := Run(t.Context(), o)
	assert.ErrorContains(t, err, RecordFile+": no space left on device")
	assert.False(t, record.Finished)
	assert.NotEmpty(t, record.Summary(nil).Findings)

	record.Findings[0].unsaved = true
	assert.Contains(t, record.Summary(nil).String(), "kind: Scenario")
}

func TestShardsPartTheSeeds(t *testing.T) {
	var all []uint64
	for index := range uint64(3) {
		for n := range 3 * shardBlock {
			all = append(all, Shard{index, 3}.seed(100, n))
		}
	}
	slices.Sort(all)
	for i, seed := range all[:8*shardBlock] {
		require.EqualValues(t, 100+i, seed)
	}
	assert.Len(t, slices.Compact(all), 9*shardBlock)
	assert.EqualValues(t, 1007, Shard{0, 1}.seed(7, 1000))
	assert.EqualValues(t, 2, Shard{2, 5}.seed(123_456_789, 999)/shardBlock%5, "whatever the first seed")
}

func TestParseShard(t *testing.T) {
	t.Setenv(indexEnv, "5")
	for text, want := range map[string]Shard{"0/1": {0, 1}, "3/8": {3, 8}, "/8": {5, 8}, "auto/6": {5, 6}} {
		got, err := ParseShard(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for text, want := range map[string]string{"8": "write I/N", "0/0": "write I/N", "2/2": "from 0 to 1", "-1/2": "from 0 to 1", "auto/5": indexEnv + ` is "5"`} {
		_, err := ParseShard(text)
		assert.ErrorContains(t, err, want, text)
	}
	t.Setenv(indexEnv, "")
	_, err := ParseShard("auto/8")
	assert.ErrorContains(t, err, "not set")
}

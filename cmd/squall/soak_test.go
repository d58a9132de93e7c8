package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/cmd/squall/internal/soak"
	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/worker"
)

// TestMain makes this binary the squall command when a soak starts it as a worker.
func TestMain(m *testing.M) {
	if worker.Connect() != nil {
		main()
	}
	m.Run()
}

func TestSoakSavesAFindingThatReplaysAndReports(t *testing.T) {
	out := filepath.Join(t.TempDir(), "my soak")
	found := callForJSON[soak.Summary](t, status.Violation, "soak", "--defect", "map-leak", "--fail-fast", "--seed", "1", "--out", out)
	require.Len(t, found.Findings, 1)
	finding := found.Findings[0]
	assert.EqualValues(t, finding.Seed, found.Runs)
	assert.Equal(t, exact.Enabled(), found.Exact)
	assert.True(t, strings.HasSuffix(finding.Replay, " run '"+finding.File+"'"), finding.Replay)
	assert.Equal(t, status.Violation, call(t, "run", finding.File).code)
	assert.Equal(t, status.Held, call(t, "run", finding.File, "--no-defects").code)

	held := call(t, "soak", "--target", "map-leak", "--runs", "4", "--seed", "1", "--shard", "1/2", "--out", out)
	assert.Equal(t, status.Held, held.code, held.stderr)
	assert.Contains(t, held.stdout, "pass: 0 findings in 4 runs")
	assert.Contains(t, held.stderr, "shard 1/2")

	part := call(t, "report", filepath.Join(out, "map-leak-seed1-shard1of2"))
	assert.Equal(t, status.Inconclusive, part.code)
	assert.Contains(t, part.stderr, "missing from the 2 shards of map-leak: 0")
	assert.Equal(t, status.BadInput, call(t, "report", out, "--out", finding.File).code)

	junit := filepath.Join(t.TempDir(), "junit.xml")
	result := callForJSON[reportResult](t, status.Violation, "report", out, "--out", junit)
	assert.Equal(t, []int{2, found.Runs + 4, 1}, []int{result.Soaks, result.Runs, result.Findings})
	text, err := os.ReadFile(junit)
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(text), "<testsuite "))
	assert.Contains(t, call(t, "report", out).stdout, filepath.Base(finding.File))
}

func TestSoakRefusesBadUsage(t *testing.T) {
	t.Chdir(t.TempDir())
	for args, want := range map[string]string{
		"--defect map-laek":                   `did you mean "map-leak"`,
		"--target spark --defect map-leak":    "belongs to the target",
		". --defect map-leak":                 "cannot go with the package",
		"spark":                               "write --target spark",
		"--isolate":                           "for a package's tests",
		"--runs 0":                            "--runs must be at least 1",
		"--for -1s":                           "longer than 0s",
		"--workers 0":                         "--workers must be from 1",
		"--memory 2GB":                        "512Mi or 4Gi",
		"--shard 4/4":                         "from 0 to 3",
		"--runs 1 --out " + os.Args[0] + "/x": "cannot make the folder for --out",
	} {
		got := call(t, append([]string{"soak"}, strings.Fields(args)...)...)
		assert.Equal(t, status.BadInput, got.code, args)
		assert.Contains(t, got.stderr, want)
		assert.Empty(t, got.stdout)
	}
	assert.NoDirExists(t, "squall-out")
}

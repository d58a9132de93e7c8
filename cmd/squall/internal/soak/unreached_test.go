package soak

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/exact/overlay"
	"github.com/squall/squall/internal/report"
)

func TestASoakNamesTheSitesThatItNeverTried(t *testing.T) {
	t.Parallel()
	short, longer := soakWith(t, optionsFor("chatty", t.TempDir(), 1)), soakWith(t, optionsFor("chatty", t.TempDir(), 3))
	require.NotEmpty(t, short.Unreached.Sites, "the first run has no fault")
	assert.Contains(t, short.String(), "never had a fault: "+short.Unreached.Sites[0])
	assert.Less(t, len(longer.Unreached.Sites), len(short.Unreached.Sites))
}

func TestShardsLeaveUnreachedOnlyWhatAllDo(t *testing.T) {
	shard := func(sites ...string) *Record {
		return &Record{Plan: Plan{Target: "spark"}, Unreached: &report.Unreached{Sites: sites}}
	}
	merged := Merge([]*Record{shard("create <pods>", "get nodes"), shard("list pods", "create <pods>")}, nil)
	assert.Equal(t, []string{"create <pods>"}, merged.Unreached["spark"].Sites)
	var page strings.Builder
	require.NoError(t, report.SoakHTML(&page, merged, "."))
	assert.Contains(t, page.String(), "create &lt;pods&gt;")

	assert.Empty(t, Merge([]*Record{shard("get nodes"), {Plan: Plan{Target: "spark"}}}, nil).Unreached, "the second may have reached it")
}

func TestCoverageNamesTheFunctionsThatNeverRan(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	for path, text := range map[string]string{
		"go.mod":                   "module example.com/op\n\ngo 1.26\n",
		"op.go":                    "package op\n\nfunc used() { print() }\n\nfunc unused() { print() }\n",
		"zz_generated.deepcopy.go": "package op\n\nfunc generated() { print() }\n",
		"op_test.go":               "package op\n\nimport \"testing\"\n\nfunc TestProperty(*testing.T) { used() }\n",
	} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	programs, remove, err := Build(t.Context(), overlay.Settings{}, []string{"."}, "Property", "./...", io.Discard)
	require.NoError(t, err)
	defer remove()
	counters := t.TempDir()
	_, err = neverRun(t.Context(), counters)
	require.Error(t, err, "no counters are no proof that all ran")

	require.NoError(t, exec.Command(programs[0].Path, "-test.gocoverdir="+counters).Run())
	never, err := neverRun(t.Context(), counters)
	require.NoError(t, err)
	assert.Equal(t, []string{"unused (example.com/op/op.go:5)"}, never)
}

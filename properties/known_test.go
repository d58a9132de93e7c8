package properties_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim"
)

// twoBugs remembers every object, which shows with no fault, and drops errors if asked to.
func twoBugs(t *testing.T, dropsErrors bool) properties.Suite {
	suite := widgetSuite(t, func(p pass) error {
		seen := map[string]bool{string(p.widget.GetUID()): true}
		sim.Current().Probe("seen", &seen)
		if err := paint(p); !dropsErrors {
			return err
		}
		return nil
	})
	suite.Faults = []string{faults.ServerError}
	return suite
}

func saveScenario(t *testing.T, name, keys string) {
	folder := filepath.Join("testdata", "squall", t.Name())
	require.NoError(t, os.MkdirAll(folder, 0o750))
	require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(scenarioOf(t, keys).String()), 0o600))
}

// The first release gave a cause in other words, and no id.
const olderKnownLeak = `
finding: {invariant: no-stale-entries, cause: controller/widget.go:88, known: true}
steps: [{apply: Widget/web, settle: true}, {delete: Widget/web}]`

func TestAKnownBugSilencesItselfAlone(t *testing.T) {
	suite := twoBugs(t, false)
	saveScenario(t, "leak.yaml", olderKnownLeak)
	result, err := verified(t, suite)
	require.NoError(t, err)
	require.Len(t, result.Known, 1)
	assert.Greater(t, result.Known[0].Count, 1)

	suite = twoBugs(t, true)
	saveScenario(t, "leak.yaml", olderKnownLeak)
	_, err = verified(t, suite)
	assert.ErrorContains(t, err, "converges: ")
	assert.NotContains(t, err.Error(), "no-stale-entries: ")
}

func TestAnotherBugInAKnownFileFails(t *testing.T) {
	suite := twoBugs(t, true)
	suite.Runs = 1
	saveScenario(t, "both.yaml", olderKnownLeak[:len(olderKnownLeak)-1]+`, {apply: Widget/web}]
faults: [{kind: server-error, match: {verb: write, resource: configmaps}, after: {process: user, verb: delete}, for: 1m}]`)
	result, err := verified(t, suite)
	assert.ErrorContains(t, err, "both.yaml")
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "converges", result.Findings[0].Invariant)
}

func TestAKnownFileWithAnIDStandsForThatBugOnly(t *testing.T) {
	suite := twoBugs(t, false)
	saveScenario(t, "leak.yaml", strings.Replace(olderKnownLeak, "known:", "id: 0badcafe, known:", 1))
	_, err := verified(t, suite)
	assert.ErrorContains(t, err, "no longer fails for that cause")
	assert.ErrorContains(t, err, "no-stale-entries: ")
}

func TestASavedFindingWhoseFaultsNoLongerFireIsNoPass(t *testing.T) {
	suite := widgetSuite(t, paint)
	saveScenario(t, "old.yaml", "finding: {invariant: converges}\nfaults: [{kind: server-error, match: {resource: secrets}, times: 1}]")
	result, err := verified(t, suite)
	assert.ErrorContains(t, err, "none of the finding's faults fires any more")
	assert.Equal(t, "inconclusive", result.Verdict)
}

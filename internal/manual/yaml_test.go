package manual

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scenarioOf completes a list of faults, or manifests, to a scenario.
func scenarioOf(t *testing.T, block string) string {
	const stages = "internal/manual/testdata/"
	switch {
	case strings.Contains(block, "kind: Scenario"):
		return block
	case !strings.HasPrefix(block, "- "):
		return "{apiVersion: squall/v1, kind: Scenario}\n---\n" + block
	case strings.Contains(block, "kind: list-expiry"):
		return read(t, stages+"paged-stage.yaml") + block
	case strings.Contains(block, "kind: autoscale"):
		return read(t, stages+"autoscaled-stage.yaml") + block
	}
	return read(t, stages+"stage.yaml") + block
}

func TestYAMLPlaysAndItsFaultsFire(t *testing.T) {
	t.Parallel()
	for _, s := range snippets(t, "yaml") {
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "block.yaml"), []byte(scenarioOf(t, s.text)), 0o600))
			output := run(t, dir, "squall run block.yaml", 0)
			assert.NotContains(t, output, "never fired")
			assert.NotContains(t, output, "note: could not")
		})
	}
}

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
	case strings.Contains(block, "resource: outside"):
		return read(t, stages+"outside-stage.yaml") + block
	case strings.Contains(block, "kind: list-expiry"):
		return read(t, stages+"paged-stage.yaml") + block
	case strings.Contains(block, "kind: autoscale"):
		return read(t, stages+"autoscaled-stage.yaml") + block
	}
	return read(t, stages+"stage.yaml") + onSpark.Replace(block)
}

// onSpark lets the manual speak of any operator. Spark's is the built-in one on which every kind of fault can fire.
var onSpark = strings.NewReplacer("widgets", "sparkapplications", "role: leader", "spark-role: driver", "role: worker", "spark-role: executor")

func TestYAMLPlaysAndItsFaultsFire(t *testing.T) {
	t.Parallel()
	for _, s := range snippets(t, "yaml") {
		if isWorkflow(s) {
			continue
		}
		t.Run(s.String(), func(t *testing.T) {
			t.Parallel()
			dir, play := t.TempDir(), "squall run block.yaml"
			if strings.Contains(s.text, "kind: Widget") {
				if !*full {
					t.Skip("the quick start's operator needs -full")
				}
				dir, play = newReader(t), "go test -v -run TestPropertyWidgets -squall.replay=block.yaml"
			}
			require.NoError(t, os.WriteFile(filepath.Join(dir, "block.yaml"), []byte(scenarioOf(t, s.text)), 0o600))
			output := run(t, dir, play, 0)
			assert.NotContains(t, output, "never fired")
			assert.NotContains(t, output, "note: could not")
		})
	}
}

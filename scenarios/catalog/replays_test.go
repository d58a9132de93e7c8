package catalog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/replaytest"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog"
)

func TestReplaysMatch(t *testing.T) {
	replaytest.Measure(t, func() map[string]*properties.Runner {
		runners := map[string]*properties.Runner{}
		add := func(name, target string, defects ...string) {
			suite, err := catalog.Suite(target, defects...)
			require.NoError(t, err)
			runners[name], err = properties.NewRunner(suite)
			require.NoError(t, err)
		}
		for _, target := range catalog.Targets() {
			add("correct "+target, target)
		}
		for _, defect := range catalog.Defects() {
			add(defect.Name, defect.Target, defect.Name)
		}
		return runners
	})
}

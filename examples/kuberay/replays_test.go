package kuberay_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/replaytest"
	"github.com/squall/squall/properties"
)

// This measures Squall itself on a real operator. Your own suite needs nothing like it.
func TestReplaysMatch(t *testing.T) {
	replaytest.Measure(t, func() map[string]*properties.Runner {
		runner, err := properties.NewRunner(suite(t))
		require.NoError(t, err)
		return map[string]*properties.Runner{"kuberay": runner}
	})
}

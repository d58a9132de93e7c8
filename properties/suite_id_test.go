package properties_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim"
)

func TestUnnamedSuitesOfOneTestAreKeptApart(t *testing.T) {
	t.Chdir(t.TempDir())
	leaky, broken := mirrorSuite(mirror.Remembers), properties.Suite{}
	require.ErrorContains(t, properties.Verify(t, broken), "no operator")
	assert.ErrorContains(t, properties.Verify(t, leaky), "'-squall.suite="+t.Name()+"#2'")
	files, err := filepath.Glob("testdata/squall/*/*.yaml")
	require.NoError(t, err)
	require.Len(t, files, 1)
	assert.Equal(t, t.Name()+"_2", filepath.Base(filepath.Dir(files[0])))

	setFlag(t, "squall.replay", files[0])
	assert.NoError(t, properties.Verify(t, broken), "a replay that names no suite is for the first")
	setFlag(t, "squall.suite", t.Name()+"#5")
	assert.NoError(t, properties.Verify(t, broken))
	assert.ErrorContains(t, properties.Verify(t, leaky), "Reconciler.seen")
}

func TestAnIsolatedRunIsPlayedByItsOwnSuite(t *testing.T) {
	setFlag(t, "squall.isolate", "true")
	first, second := mirrorSuite(mirror.Sound), mirrorSuite(mirror.Sound)
	first.Runs, second.Runs = 2, 1
	second.Operator = sim.Client(func(context.Context, *rest.Config) error { return errors.New("no tunnel") })
	assert.NoError(t, properties.Verify(t, first))
	assert.ErrorContains(t, properties.Verify(t, second), "no tunnel")
}

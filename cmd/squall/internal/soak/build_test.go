package soak

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/exact/overlay"
)

func TestOnlyPackagesWithMatchingTestsAreBuilt(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	for path, text := range map[string]string{
		"go.mod":           "module example.com/op\n\ngo 1.26\n",
		"good/a_test.go":   "package good\n\nimport \"testing\"\n\nfunc TestPropertyGood(*testing.T) {}\n",
		"broken/a_test.go": "package broken\n\nimport \"testing\"\n\nfunc TestBroken(*testing.T) { missing() }\n",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	programs, remove, err := Build(t.Context(), overlay.Settings{}, []string{"./..."}, "Property", "", io.Discard)
	require.NoError(t, err)
	require.Len(t, programs, 1)
	assert.Equal(t, []string{"example.com/op/good", "good"}, []string{programs[0].Package, filepath.Base(programs[0].Dir)})
	assert.FileExists(t, programs[0].Path)
	remove()
	assert.NoFileExists(t, programs[0].Path)

	for _, c := range []struct{ pattern, tests, want string }{
		{"./broken", "Broken", "a_test.go:5:31: undefined: missing"},
		{"./broken", "Property", "./broken has no test with Property in its name"},
		{"./absent", "Property", "cannot load ./absent"},
		{"./good", "(", "--run"},
	} {
		_, _, err := Build(t.Context(), overlay.Settings{}, []string{c.pattern}, c.tests, "", io.Discard)
		assert.ErrorContains(t, err, c.want)
	}
}

package squall

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/squall/squall/"

// sparkPrograms sit with the catalog, but like the operator they know nothing of the simulator.
const sparkPrograms = "scenarios/catalog/internal/spark/programs"

// layers go from the top down, and imports point only down. A package belongs to
// the longest entry that it is in.
var layers = []string{
	"cmd",
	"scenarios/catalog",
	"internal/testkit",
	"properties",
	"internal/backend",
	"internal/report",
	"internal/shrink",
	"scenarios",
	"faults",
	"sim",
	"internal",
	"sim/trace",
	"internal/text",
	sparkPrograms,
	"operator",
}

// embedded is what Squall tests itself on.
var embedded = []string{sparkPrograms, "operator"}

func layerOf(pkg string) int {
	found := -1
	for i, layer := range layers {
		if strings.HasPrefix(pkg+"/", layer+"/") && (found < 0 || len(layer) > len(layers[found])) {
			found = i
		}
	}
	return found
}

// imports maps each package to those of this module that its code, tests aside, imports.
func imports(t *testing.T) map[string][]string {
	all := map[string][]string{}
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{"examples", "testdata", "out", ".git"}, entry.Name()):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if imported, own := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); own {
				all[path.Dir(name)] = append(all[path.Dir(name)], imported)
			}
		}
		return nil
	}))
	require.NotEmpty(t, all)
	return all
}

func TestImportsPointDown(t *testing.T) {
	for pkg, imported := range imports(t) {
		require.NotEqual(t, -1, layerOf(pkg), "%s is in no layer", pkg)
		for _, other := range imported {
			assert.GreaterOrEqual(t, layerOf(other), layerOf(pkg), "%s imports %s", pkg, other)
			if slices.Contains(embedded, layers[layerOf(other)]) {
				assert.Contains(t, append(embedded, "cmd", "scenarios/catalog"), layers[layerOf(pkg)], "%s would make users compile %s", pkg, other)
			}
		}
	}
}

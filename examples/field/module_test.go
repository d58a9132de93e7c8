package field_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// shipped gives the paths of files in a dependency's module.
func shipped(t *testing.T, module string, files ...string) []string {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	require.NoError(t, err, "find the source of %s", module)
	var paths []string
	for _, file := range files {
		paths = append(paths, filepath.Join(strings.TrimSpace(string(dir)), file))
	}
	return paths
}

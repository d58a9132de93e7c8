package main

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/cmd/squall/internal/status"
)

// projectWith returns a folder with samples, a kustomization and more files, as name and text in turn.
func projectWith(t *testing.T, more ...string) string {
	const object = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"
	files, folder := fstest.MapFS{}, t.TempDir()
	pairs := append([]string{"config/samples/a.yaml", object, "config/default/a.yaml", object, "config/default/kustomization.yaml", "resources: [a.yaml]"}, more...)
	for i := 0; i < len(pairs); i += 2 {
		files[pairs[i]] = &fstest.MapFile{Data: []byte(pairs[i+1])}
	}
	require.NoError(t, os.CopyFS(folder, files))
	return folder
}

const mainText = "package main\nfunc main() {}"

func TestInitWritesATestBesideMainOnce(t *testing.T) {
	for main, want := range map[string]struct{ deploy, run string }{
		"cmd/main.go":          {`"../config/default"`, "go test ./cmd -run Property"},
		"main.go":              {`"config/default"`, "go test . -run Property"},
		"cmd/operator/root.go": {`"../../config/default"`, "go test ./cmd/operator -run Property"},
	} {
		folder := projectWith(t, main, mainText, "cmd/doc.go", "package main")
		first := call(t, "init", folder)
		require.Zero(t, first.code, first.stderr)
		assert.Contains(t, first.stdout, want.run)
		test := filepath.Join(folder, filepath.Dir(main), "squall_test.go")
		written, err := os.ReadFile(test)
		require.NoError(t, err)
		assert.Contains(t, string(written), "Deploy:   []string{"+want.deploy+"},")

		require.NoError(t, os.WriteFile(test, []byte("mine"), 0o600))
		assert.Contains(t, call(t, "init", folder).stderr, "is there already")
		written, _ = os.ReadFile(test)
		assert.Equal(t, "mine", string(written))
	}
}

func TestInitSaysWhatItLookedFor(t *testing.T) {
	for want, folder := range map[string]string{
		"no func main: looked for cmd, ., cmd/manager": projectWith(t),
		"no samples: looked for config/samples/":       t.TempDir(),
		"cannot choose between cmd/a and cmd/b":        projectWith(t, "cmd/a/main.go", mainText, "cmd/b/main.go", mainText),
		`kustomization.yaml:1: "../crd" is no file`:    projectWith(t, "main.go", mainText, "config/default/kustomization.yaml", "resources: [../crd]"),
		"absent is not a folder":                       "absent",
	} {
		p := call(t, "init", folder)
		assert.Equal(t, status.BadInput, p.code)
		assert.Contains(t, p.stderr, want)
		assert.NoFileExists(t, filepath.Join(folder, "squall_test.go"))
	}
}

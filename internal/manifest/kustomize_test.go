package manifest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func writeFiles(t *testing.T, folder string, files map[string]string) {
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
}

func TestAKustomizationIsRendered(t *testing.T) {
	root := t.TempDir()
	folder := filepath.Join(root, "webhook")
	writeFiles(t, folder, map[string]string{
		"kustomization.yaml": "resources: [maps.yaml]\npatches: [{path: patch.yaml}]",
		"maps.yaml":          "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {kept: x}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: b}}",
		"patch.yaml":         "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {added: z}}",
	})
	for _, path := range []string{folder, root, filepath.Join(folder, "kustomization.yaml")} {
		documents, err := Read(path)
		require.NoError(t, err)
		require.Len(t, documents, 2)
		assert.Equal(t, map[string]any{"kept": "x", "added": "z"}, documents[0].Object.Object["data"])
		assert.Equal(t, Place{filepath.Join(folder, "maps.yaml"), 3}, documents[1].Place, "an unchanged object keeps its place")
	}

	writeFiles(t, folder, map[string]string{"patch.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {kept: null, new: z}}"})
	documents, err := Read(folder)
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"new": "z"}, documents[0].Object.Object["data"], "an edit is seen")
}

func TestABadKustomizationNamesItsCause(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Error("fetched", r.URL) }))
	defer server.Close()
	for text, want := range map[string]string{
		"resources:\n- absent.yaml":                      `kustomization.yaml:2: "absent.yaml" is no file or folder here`,
		"resources:\n- " + server.URL + "/a/b//c?ref=v1": "nothing is fetched",
		"patches:\n- path: " + server.URL + "/p.yaml":    "nothing is fetched",
		"resourses: []": `unknown field "resourses"`,
	} {
		folder := t.TempDir()
		writeFiles(t, folder, map[string]string{"kustomization.yaml": text})
		_, err := Read(folder)
		assert.ErrorContains(t, err, want)
	}
}

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/cmd/squall/internal/status"
)

func TestNoOutputReplacesAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	const manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"
	require.NoError(t, os.WriteFile("in.yaml", []byte(manifest), 0o600))
	require.NoError(t, os.Symlink("in.yaml", "link"))
	require.Equal(t, status.Held, call(t, "serve", "--trace", "t.jsonl", "--", "true").code)
	for _, args := range [][]string{
		{"report", "t.jsonl", "--out", "./t.jsonl"},
		{"report", ".", "--out", "t.jsonl"},
		{"run", "in.yaml", "--trace", "link"},
		{"run", ".", "--report", "in.yaml"},
		{"serve", "in.yaml", "--report", "in.yaml", "--", "true"},
	} {
		got := call(t, args...)
		assert.Equal(t, status.BadInput, got.code, args)
		assert.Contains(t, got.stderr, "would overwrite the input")
	}
	assert.Contains(t, call(t, "run", "in.yaml", "--trace", "x", "--report", "./x").stderr, "both name")
	kept, err := os.ReadFile("in.yaml")
	require.NoError(t, err)
	assert.Equal(t, manifest, string(kept))
	assert.Equal(t, status.Held, call(t, "report", "t.jsonl").code)
}

func TestServeChecksItsOutputsFirst(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, filepath.Join(os.Args[0], "x")} {
		got := call(t, "serve", "--report", path, "--", "echo", "started")
		assert.Equal(t, status.BadInput, got.code)
		assert.Contains(t, got.stderr, "--report: cannot write")
		assert.Empty(t, got.stdout)
	}
	require.NoError(t, checkWritable("--trace", filepath.Join(dir, "new", "folder", "x")))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, left)
}

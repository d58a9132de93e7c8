package realserver

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assetsWith makes a folder of scripts that stand in for the binaries.
func assetsWith(t *testing.T, script string, names ...string) string {
	folder := filepath.Join(t.TempDir(), "it's here")
	require.NoError(t, os.Mkdir(folder, 0o700))
	for _, name := range names {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte("#!/bin/sh\n"+script), 0o700))
	}
	return folder
}

func TestMissingBinariesAreNamed(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", "")
	_, err := Start(Options{})
	assert.ErrorContains(t, err, "set KUBEBUILDER_ASSETS")

	_, err = Start(Options{Assets: assetsWith(t, "", "etcd")})
	assert.ErrorContains(t, err, "has no kube-apiserver")

	_, err = Start(Options{Assets: assetsWith(t, "", "etcd", "kube-apiserver"), Controllers: []string{"job-controller"}})
	assert.ErrorIs(t, err, ErrNoControllerManager)
}

func TestFailedStartSaysWhyAndLeavesNothing(t *testing.T) {
	assets, scratch := assetsWith(t, "echo out of luck >&2; exit 1", "etcd", "kube-apiserver"), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	_, err := Start(Options{Assets: assets})
	assert.ErrorContains(t, err, "out of luck")
	left, err := os.ReadDir(scratch)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestChildrenDieWithTheLifeline(t *testing.T) {
	line, err := newLifeline()
	require.NoError(t, err)
	program, err := line.tie(filepath.Join(assetsWith(t, "echo up; exec sleep 60", "server"), "server"))
	require.NoError(t, err)
	child := exec.Command(program)
	output, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)

	// This is all that the child sees of its parent being killed.
	require.NoError(t, line.cut())
	_, err = io.ReadAll(output)
	require.NoError(t, err)
	assert.ErrorContains(t, child.Wait(), "killed")
}

func TestRealServerListensOnLoopback(t *testing.T) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		t.Skip("needs KUBEBUILDER_ASSETS")
	}
	if _, err := os.Stat("/proc/net/tcp"); err != nil {
		t.Skip("needs Linux's /proc")
	}
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	server, err := Start(Options{Controllers: []string{"job-controller"}})
	if errors.Is(err, ErrNoControllerManager) {
		t.Skip(err)
	}
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Stop()) }()

	addresses := listenersOfChildren(t)
	assert.Len(t, addresses, 3, "etcd's two ports and the API server's")
	for _, address := range addresses {
		assert.Regexp(t, `^(0100007F|0{24}01000000):`, address)
	}
}

// listenersOfChildren returns local addresses as /proc/net/tcp prints them.
func listenersOfChildren(t *testing.T) (addresses []string) {
	read := func(pattern string) (text string) {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		for _, path := range paths {
			content, _ := os.ReadFile(path)
			text += string(content)
		}
		return text
	}
	sockets := map[string]bool{}
	for _, child := range strings.Fields(read("/proc/self/task/*/children")) {
		files, _ := filepath.Glob("/proc/" + child + "/fd/*")
		for _, file := range files {
			target, _ := os.Readlink(file)
			sockets[target] = true
		}
	}
	listening := regexp.MustCompile(`(?m)^ *\d+: (\S+) \S+ 0A(?: +\S+){5} +(\d+)`)
	for _, match := range listening.FindAllStringSubmatch(read("/proc/net/tcp*"), -1) {
		if sockets["socket:["+match[2]+"]"] {
			addresses = append(addresses, match[1])
		}
	}
	return addresses
}

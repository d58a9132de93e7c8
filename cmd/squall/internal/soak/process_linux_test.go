package soak

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/worker"
)

func TestASpinningWorkerDiesWithItsSupervisor(t *testing.T) {
	if note := os.Getenv(noteEnv); note != "" {
		soakWith(t, optionsFor("spins", filepath.Dir(note), 1))
		return
	}
	t.Parallel()
	note := filepath.Join(t.TempDir(), "pid")
	supervisor := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	supervisor.Env = append(os.Environ(), noteEnv+"="+note)
	require.NoError(t, supervisor.Start())
	require.Eventually(t, func() bool { return readText(note) != "" }, time.Minute, 10*time.Millisecond)
	running := func() bool {
		stat := readText("/proc/" + readText(note) + "/stat")
		return stat != "" && !strings.Contains(stat, ") Z ")
	}
	require.True(t, running())
	require.NoError(t, supervisor.Process.Kill())
	require.Error(t, supervisor.Wait())
	assert.Eventually(t, func() bool { return !running() }, 10*time.Second, 10*time.Millisecond)
}

func TestASilentWorkerIsReplaced(t *testing.T) {
	t.Parallel()
	o := optionsFor("spins", "", 1)
	s := slotFor(t, &o)
	require.NoError(t, s.hire(t.Context()))
	spinner := s.process
	o.Patience = 3 * pulse
	_, err := s.ask(t.Context(), worker.Request{Action: worker.Try, Seed: 1})
	assert.ErrorContains(t, err, "silent for 300ms")
	assert.Nil(t, s.process)
	assert.Equal(t, "signal: killed", spinner.command.ProcessState.String())
}

func TestAWorkerKilledFromOutsideCostsNoRun(t *testing.T) {
	t.Parallel()
	o := optionsFor("sound", "", 1)
	s := slotFor(t, &o)
	defer s.retire()
	require.NoError(t, s.hire(t.Context()))
	require.NoError(t, s.process.command.Process.Kill())
	got, err := s.try(t.Context(), worker.Request{Action: worker.Try, Seed: 1})
	require.NoError(t, err)
	assert.True(t, got.Reconciled)
	assert.Nil(t, got.Failure)
	assert.Empty(t, got.Inconclusive)
	assert.Equal(t, 1, got.workersLost)
}

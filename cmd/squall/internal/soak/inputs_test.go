package soak

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func savedIn(t *testing.T, out string, r *Record) *Record {
	lock, err := r.makeFolder(out)
	require.NoError(t, err)
	require.NoError(t, r.save())
	require.NoError(t, lock.Close())
	return r
}

func link(t *testing.T, target, name string) {
	if err := os.Symlink(target, name); err != nil {
		t.Skip("needs symbolic links")
	}
}

func TestSoaksOfOtherSamplesAreNeitherResumedNorTakenForCopies(t *testing.T) {
	out, earlier, fresh := t.TempDir(), addAll(t, newTestRecord(), outcome{}), addAll(t, newTestRecord(), outcome{})
	earlier.Suites[0].Inputs, fresh.Suites[0].Inputs = "a", "b"
	savedIn(t, t.TempDir(), earlier)
	linked := filepath.Join(out, filepath.Base(earlier.Dir))
	link(t, earlier.Dir, linked)
	assert.Equal(t, []string{"leaving alone " + linked + ": the suite's samples, CRDs or manifests have changed since it began"}, fresh.passedOver(out))
	assert.Equal(t, 2, Merge(Distinct([]*Record{earlier, fresh}), nil).Runs)
}

func TestAWorkerThatReadsOtherSamplesIsRefused(t *testing.T) {
	t.Parallel()
	o := optionsFor("sound", t.TempDir(), 1)
	s := slotFor(t, &o)
	s.lane.Inputs = "as they were"
	defer s.retire()
	assert.ErrorContains(t, s.hire(t.Context()), "changed during the soak")
}

func TestASoakBehindALinkIsCountedOnce(t *testing.T) {
	out, near, far := t.TempDir(), addAll(t, newTestRecord(), outcome{}), addAll(t, newTestRecord(), failing("x", 1))
	near.Suites[0].Exact, far.Suites[0].Exact = false, false // or equal seeds alone would make copies count once
	savedIn(t, out, near)
	savedIn(t, t.TempDir(), far)
	link(t, far.Dir, filepath.Join(out, "far"))
	link(t, near.Dir, filepath.Join(out, "latest"))
	link(t, out, filepath.Join(far.Dir, "back"))
	found, err := Find(out)
	require.NoError(t, err)
	assert.Len(t, found, 2)

	again, err := Find(far.Dir)
	require.NoError(t, err)
	merged := Merge(Distinct(append(found, again...)), nil)
	assert.Equal(t, []int{2, 1}, []int{merged.Runs, len(merged.Findings)})
}

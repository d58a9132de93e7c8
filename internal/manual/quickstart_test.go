package manual

import (
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type change struct{ command, file, from, to string }

func quickStartChange(t *testing.T) change {
	steps := regexp.MustCompile("\n1\\. Run `(.+?)`.*\n2\\. In `(.+?)`, change `(.+?)` to `(.+?)`").FindStringSubmatch(read(t, "README.md"))
	require.NotNil(t, steps, "the README's numbered steps")
	return change{steps[1], steps[2], steps[3], steps[4]}
}

func TestTheQuickStartsSteps(t *testing.T) {
	t.Parallel()
	c, dir := quickStartChange(t), newReader(t)
	file := filepath.Join(dir, c.file)
	if !*full {
		replaceIn(t, file, c.from, c.to)
		t.Skip("the rest needs -full")
	}
	assert.Regexp(t, `faults fired: \w.*\n\s*invariants with something to judge: \w`, run(t, dir, c.command, 0))

	replaceIn(t, file, c.from, c.to)
	story := run(t, dir, c.command, 1)
	saved := regexp.MustCompile(`saved +(testdata/squall/\S+)\n +replay +(.*)`).FindStringSubmatch(story)
	require.NotNil(t, saved, story)
	assert.Contains(t, run(t, dir, saved[2], 1), saved[1], "the printed command replays")
	again := run(t, dir, c.command, 1)
	assert.Contains(t, again, saved[1])
	assert.NotContains(t, again, "shrunk from", "the saved scenario is played before any search")

	replaceIn(t, file, c.to, c.from)
	run(t, dir, c.command, 0)
	assert.FileExists(t, filepath.Join(dir, saved[1]))
}

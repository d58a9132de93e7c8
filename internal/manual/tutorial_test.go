package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const tutorial = "docs/tutorial.md"

func TestTheReadmesTestIsWhatInitWrites(t *testing.T) {
	t.Parallel()
	dir := newReader(t)
	run(t, dir, "squall init", 0)
	written, err := os.ReadFile(filepath.Join(dir, initTest))
	require.NoError(t, err)
	first := snippets(t, "go")[0]
	assert.Equal(t, "README.md", first.page)
	assert.Contains(t, string(written), "\n\n"+first.text)
	assert.Equal(t, string(written), read(t, "examples/quickstart/"+initTest))
}

type change struct{ file, from, to string }

func tutorialsBug(t *testing.T) change {
	step := regexp.MustCompile("\nIn `(.+?)`, change `(.+?)` to `(.+?)`").FindStringSubmatch(read(t, tutorial))
	require.NotNil(t, step, "the bug that the tutorial plants")
	return change{step[1], step[2], step[3]}
}

// numbers vary on the stock runtime, and a table's spaces with them.
var numbers = regexp.MustCompile(`[\d ]+`)

func TestTheTutorialsSteps(t *testing.T) {
	t.Parallel()
	all := pages(t)
	shown := slices.DeleteFunc(all[slices.IndexFunc(all, func(p page) bool { return p.name == tutorial })].commands(), func(c command) bool { return c.shown == nil })
	require.Len(t, shown, 2, "a pass and a failure")
	passing, failing := shown[0], shown[1]
	bug, dir := tutorialsBug(t), newReader(t)
	file := filepath.Join(dir, bug.file)
	if !*full {
		replaceIn(t, file, bug.from, bug.to)
		t.Skip("the rest needs -full")
	}
	run(t, dir, "squall init", 0)
	passing.assertShown(t, run(t, dir, passing.text, 0), numbers)

	replaceIn(t, file, bug.from, bug.to)
	story := run(t, dir, failing.text, 1)
	failing.assertShown(t, story, numbers)
	saved := regexp.MustCompile(`saved +(testdata/squall/\S+)\n +replay +(.*)`).FindStringSubmatch(story)
	require.NotNil(t, saved, story)
	assert.Contains(t, run(t, dir, saved[2], 1), saved[1], "the printed command replays")
	again := run(t, dir, failing.text+" -squall.runs=1", 1)
	assert.Contains(t, again, saved[1])
	assert.NotContains(t, again, "shrunk from", "the saved scenario is played before any search")

	replaceIn(t, file, bug.to, bug.from)
	run(t, dir, passing.text+" -squall.runs=20", 0)
	assert.FileExists(t, filepath.Join(dir, "cmd", saved[1]))
}

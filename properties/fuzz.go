package properties

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/internal/report"
)

// Fuzz is [Check] for go test -fuzz, which steers the scenarios towards new code in
// the operator. Under plain go test it plays a few starting inputs and the corpus.
func Fuzz(f *testing.F, suite Suite) {
	f.Helper()
	runner, err := NewRunner(suite)
	if err != nil {
		f.Fatal(err)
	}
	c := &check{Runner: runner, folder: savedFolder(cmp.Or(suite.Name, f.Name()))}
	if err := c.readKnown(); err != nil {
		f.Fatal(err)
	}
	// rapid skips an input that runs out before the scenario is drawn, so start from long ones.
	const startingInputs, inputBytes = 4, 8 << 10
	for i := range startingInputs {
		input := make([]byte, inputBytes)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(input)
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		var outcome Outcome
		var err error
		rapid.MakeFuzz(func(source *rapid.T) { outcome, err = runner.Draw(t, source) })(t, input)
		if err != nil {
			t.Fatal(err)
		}
		c.tally.add(outcome)
		// The fuzzer kills a worker after ten seconds on one input, too soon to shrink.
		switch outcome = c.withoutKnown(outcome); outcome.Verdict {
		case Inconclusive:
			t.Fatal("\n" + inconclusive(outcome))
		case Fail:
			t.Fatal("\n" + report.Story(outcome.Trace, outcome.Violations[0]) + c.shrinkUnlessFuzzing(t, outcome))
		case Pass:
		}
	})
	// Under -fuzz the inputs run in other processes, and this one has seen none.
	if c.tally.runs >= startingInputs {
		if err := c.tally.vacuous(len(c.kinds) > 0); err != nil {
			f.Error(err)
		}
	}
}

// shrinkUnlessFuzzing saves the scenario when go test replays the failing input.
func (c *check) shrinkUnlessFuzzing(t *testing.T, failure Outcome) string {
	if fuzzing := flag.Lookup("test.fuzz"); fuzzing != nil && fuzzing.Value.String() != "" {
		return "\n  run the input below with go test to shrink it to a scenario file"
	}
	path, err := c.Shrink(t, failure).Save(c.folder)
	if err != nil {
		return "\n  " + err.Error()
	}
	return "\n  shrunk and saved as " + path
}

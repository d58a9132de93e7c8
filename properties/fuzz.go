package properties

import (
	"cmp"
	"errors"
	"flag"
	"math/rand/v2"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/properties/internal/saved"
	"github.com/squall/squall/properties/internal/tally"
)

// Fuzz is [Check] for go test -fuzz, which steers the scenarios towards new code in
// the operator. Under plain go test it plays a few starting inputs and the corpus.
func Fuzz(f *testing.F, suite Suite) {
	f.Helper()
	runner, err := NewRunner(suite)
	if err != nil {
		f.Fatal(err)
	}
	c := &check{Runner: runner, folder: saved.Folder(cmp.Or(suite.Name, f.Name())), known: map[judge.Identity]bool{}}
	var learnKnown sync.Once
	// rapid skips an input that runs out before the scenario is drawn, so start from long ones.
	const startingInputs, inputBytes = 4, 32 << 10
	for i := range startingInputs {
		input := make([]byte, inputBytes)
		_, _ = rand.NewChaCha8([32]byte{byte(i)}).Read(input)
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		c.t = t
		var outcome play.Outcome
		var err error
		learnKnown.Do(func() { err = c.learnKnown() })
		if err == nil {
			rapid.MakeFuzz(func(source *rapid.T) { outcome, err = c.search.Draw(t, source) })(t, input)
		}
		if err == nil {
			err = c.considerFuzzed(outcome)
		}
		if err != nil {
			t.Fatal("\n" + err.Error())
		}
	})
	// Under -fuzz the inputs run in other processes, and this one has seen none.
	if gap := c.tally.Gap(words.Count(c.tally.Runs, "run"), len(c.kinds) > 0); c.tally.Runs >= startingInputs && gap != "" {
		f.Error(gap)
	}
}

func (c *check) learnKnown() error {
	files, err := saved.Read(c.folder)
	for _, file := range files {
		if file.Known() && err == nil {
			_, err = c.playSaved(file)
		}
	}
	return err
}

// considerFuzzed saves the scenario only when go test replays the failing input. The
// fuzzer kills a worker after ten seconds on one input, too soon to shrink.
func (c *check) considerFuzzed(o play.Outcome) error {
	if c.tally.Add(0, tally.CountsOf(o)); o.Verdict == judge.Inconclusive {
		return errors.New(inconclusive(o))
	}
	for _, v := range o.Distinct() {
		if c.known[judge.IdentityOf(v)] {
			continue
		}
		if fuzzing := flag.Lookup("test.fuzz"); fuzzing != nil && fuzzing.Value.String() != "" {
			return errors.New(tally.Story(o, v) + "\n  run the input below with go test to shrink it to a scenario file")
		}
		path, err := c.shrink(c.t, o, v).Save(c.folder)
		return errors.Join(errors.New(tally.Story(o, v)+"\n  shrunk and saved as "+path), err)
	}
	return nil
}

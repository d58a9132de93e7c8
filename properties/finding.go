package properties

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/words"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

// Finding is a failure, shrunk.
type Finding struct {
	// Outcome is that of the shrunk scenario.
	Outcome
	Violation trace.Violation
	// Original is the scenario that first failed.
	Original scenarios.Scenario
	// Recurred is in how many of Replays the shrunk scenario failed again.
	Recurred, Replays int
}

// String tells the story of the failure, and how it was shrunk.
func (f Finding) String() string {
	size := func(s scenarios.Scenario) string {
		return words.Count(len(s.Steps), "step") + " and " + words.Count(len(s.Faults), "fault")
	}
	story := report.Story(f.Trace, f.Violation)
	if f.Replays == 0 {
		return fmt.Sprintf("%s\n  not shrunk: %s\n", story, size(f.Scenario))
	}
	caveat := ""
	if !f.Trace.Exact {
		caveat = " on the stock runtime, where goroutine order varies"
	}
	return fmt.Sprintf("%s\n  shrunk from %s to %s; replayed %d of %d times%s\n", story, size(f.Original), size(f.Scenario), f.Recurred, f.Replays, caveat)
}

var unsafeInFileName = regexp.MustCompile(`[^\w.-]+|^\.`)

// Save writes the scenario into a folder, under a name made of its invariant and its
// content, and returns the file's path.
func (f Finding) Save(folder string) (string, error) {
	text, err := f.Scenario.YAML()
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	path := filepath.Join(folder, fmt.Sprintf("%s-%x.yaml", unsafeInFileName.ReplaceAllString(f.Violation.Invariant, "_"), sum[:3]))
	return path, atomicfile.WriteBytes(path, text)
}

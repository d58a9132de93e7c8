// Package shrink cuts a failing scenario down, whether it is played in this process or in a soak's worker.
package shrink

import (
	"github.com/squall/squall/scenarios"
)

// mostAttempts bounds shrinking by its work and not by the clock, so that a busy machine gets the same file.
const mostAttempts = 150

// Smallest returns the simplest scenario that it finds in which a bug still shows. fails
// plays one: it reports whether the bug showed, and whether more can be played.
func Smallest(failing scenarios.Scenario, fails func(scenarios.Scenario) (failed, more bool)) scenarios.Scenario {
	tried := map[string]bool{}
	// It takes the first simplification that still fails, and goes on from that place in
	// the new list. It ends when a whole pass has changed nothing.
	for improved := true; improved; {
		improved = false
		candidates := failing.Simpler()
		for i := 0; i < len(candidates); i++ {
			text := candidates[i].String()
			if tried[text] {
				continue
			}
			tried[text] = true
			failed, more := fails(candidates[i])
			if failed {
				failing, improved = candidates[i], true
				candidates = failing.Simpler()
				i = min(i, len(failing.Steps)+len(failing.Faults)) - 1
			}
			if !more || len(tried) >= mostAttempts {
				return failing
			}
		}
	}
	return failing
}

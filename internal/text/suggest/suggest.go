// Package suggest finds the name that a misspelt one was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns ` (did you mean "x"?)` for the candidate closest to name, or
// "" if none is close. Of equally close candidates the first wins.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(name)
	best, bestDistance := "", 0
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		similar := distance <= max(2, len(name)/3) && distance < len(name)
		partial := min(len(name), len(lower)) >= 3 && (strings.Contains(lower, name) || strings.Contains(name, lower))
		if (similar || partial) && (best == "" || distance < bestDistance) {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}

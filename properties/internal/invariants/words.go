package invariants

import (
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/text/glob"
)

// roughly rounds a duration for a message.
func roughly(d time.Duration) time.Duration {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second)
	case d >= time.Second:
		return d.Round(100 * time.Millisecond)
	default:
		return d.Round(time.Millisecond)
	}
}

func firstLine(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return line
}

// pathIgnorer reports whether a path is, or is under, one of the patterns.
func pathIgnorer(patterns []string) func(path string) bool {
	return func(path string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Covers(pattern, path) })
	}
}

// Package glob matches the one kind of pattern that users write.
package glob

import "strings"

// Match reports whether name fits pattern, in which a * stands for any text. It is
// not path.Match, whose * stops at the slashes in the name of an image or a process.
func Match(pattern, name string) bool {
	part, pattern, starred := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, part)
	if !starred {
		return ok && name == ""
	}
	for ok {
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}

// Selects is [Match] for a pattern that may be left empty, to select everything.
func Selects(pattern, name string) bool { return pattern == "" || Match(pattern, name) }

// Covers reports whether a path of fields is, or is under, one that fits pattern.
func Covers(pattern, path string) bool {
	return Match(pattern, path) || Match(pattern+".*", path) || Match(pattern+"[*", path) || Match(pattern+":*", path)
}

package sim

import "strings"

// bestPattern returns the key of m that matches name: name itself, or else the
// longest pattern. A * stands for any text, slashes and dots included.
func bestPattern[V any](m map[string]V, name string) (key string, found bool) {
	if _, found = m[name]; found {
		return name, true
	}
	for pattern := range m {
		better := !found || len(pattern) > len(key) || len(pattern) == len(key) && pattern < key
		if better && matchStars(pattern, name) {
			key, found = pattern, true
		}
	}
	return key, found
}

// matchStars is not path.Match, whose * stops at the slashes in an image's name.
func matchStars(pattern, name string) bool {
	prefix, rest, starred := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, prefix)
	if !ok || !starred {
		return ok && name == ""
	}
	for skip := range len(name) + 1 {
		if matchStars(rest, name[skip:]) {
			return true
		}
	}
	return false
}

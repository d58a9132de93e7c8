package redact

import (
	"slices"
	"strings"
)

// Keep declares names that a report shows anyway, such as those of resources and objects.
// A Secret often holds one, as a user's name, and a story without them cannot be read.
func (s *Secrets) Keep(names ...string) {
	for _, name := range names {
		if len(name) < minFound || s.names[name] {
			continue
		}
		if s.names == nil {
			s.names = map[string]bool{}
		}
		s.names[name], s.namesWith = true, nil
	}
}

// inName reports whether the value at text[i:end] is part of a longer name that is kept,
// or is such a name in the place of one: in pods/db, or in db.default.svc.
func (s *Secrets) inName(text string, i, end int) bool {
	value := text[i:end]
	if s.names[value] && (strings.HasSuffix(text[:i], "/") || end+1 < len(text) && strings.ContainsRune("/.", rune(text[end])) && inWord(text, end+1)) {
		return true
	}
	return slices.ContainsFunc(s.longerNames(value), func(name string) bool {
		for from := max(0, end-len(name)); from <= i; from++ {
			if strings.HasPrefix(text[from:], name) {
				return true
			}
		}
		return false
	})
}

func (s *Secrets) longerNames(value string) []string {
	found, known := s.namesWith[value]
	if known {
		return found
	}
	for name := range s.names {
		if len(name) > len(value) && strings.Contains(name, value) {
			found = append(found, name)
		}
	}
	if s.namesWith == nil {
		s.namesWith = map[string][]string{}
	}
	s.namesWith[value] = found
	return found
}

package report

import (
	"fmt"
	"slices"

	"github.com/squall/squall/internal/text/words"
)

// Unreached is what no run of a soak got to.
type Unreached struct {
	// Sites are those of the plan at which no fault was tried, and Fields the spec fields that no planned edit changed.
	Sites  []string `json:"sites"`
	Fields []string `json:"fields"`
	// Covered means that coverage was on. Functions are then those that never ran.
	Covered   bool     `json:"covered"`
	Functions []string `json:"functions"`
}

// AlsoIn returns what another soak of the same suites did not reach either. It is nil if either is.
func (u *Unreached) AlsoIn(other *Unreached) *Unreached {
	if u == nil || other == nil {
		return nil
	}
	both := func(a, b []string) []string {
		return slices.DeleteFunc(append([]string{}, a...), func(item string) bool { return !slices.Contains(b, item) })
	}
	return &Unreached{both(u.Sites, other.Sites), both(u.Fields, other.Fields), u.Covered && other.Covered, both(u.Functions, other.Functions)}
}

// Lines names up to limit of each.
func (u *Unreached) Lines(limit int) (lines []string) {
	if u == nil {
		return nil
	}
	add := func(items []string, noun, what string) {
		if len(items) > 0 {
			lines = append(lines, Printable(fmt.Sprintf("%s %s: %s", counted(len(items), noun), what, words.Some(items, limit))))
		}
	}
	add(u.Sites, "site", "never had a fault")
	add(u.Fields, "spec field", "never changed")
	add(u.Functions, "function", "never ran")
	return lines
}

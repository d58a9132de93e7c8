package edits

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/internal/text/glob"
)

func covers(pattern, path string) bool {
	return matches(pattern, path) || matches(pattern+".*", path) || matches(pattern+"[*]*", path)
}

// matches takes [*] literally, so that it stands for one list and not for a run of them.
func matches(pattern, path string) bool {
	return glob.Match(strings.ReplaceAll(pattern, "[*]", "[]"), strings.ReplaceAll(path, "[*]", "[]"))
}

// excludes looks at what differs, since dropping a section also changes the fields in it.
func (o Options) excludes(sample, edited map[string]any) bool {
	return slices.ContainsFunc(o.Exclude, func(pattern string) bool {
		return !slices.Equal(covered(pattern, sample), covered(pattern, edited))
	})
}

func covered(pattern string, object map[string]any) []string {
	var leaves []string
	eachLeaf("", object, func(path string, value any) {
		if covers(pattern, path) {
			leaves = append(leaves, fmt.Sprint(path, "=", value))
		}
	})
	slices.Sort(leaves)
	return leaves
}

// replaces reports whether the user's values stand in for an invented one.
func (o Options) replaces(c change) bool {
	for pattern := range o.Values {
		if c.value != nil && !c.breaks && covers(pattern, c.field.path) {
			return true
		}
	}
	return false
}

// given returns the user's values for the fields under f. A pattern with a wildcard
// reaches only into sections that the sample has.
func (o Options) given(f *field) []change {
	var changes []change
	for _, pattern := range slices.Sorted(maps.Keys(o.Values)) {
		if matches(pattern, f.path) && (pattern == f.path || f.parent.value != nil) {
			for _, value := range o.Values[pattern] {
				if data, err := json.Marshal(value); err == nil {
					c := f.set(decode(data))
					c.given = true
					changes = append(changes, c)
				}
			}
		}
	}
	if len(changes) > 0 || len(o.Values) == 0 {
		return changes
	}
	inner := f.children()
	if item := f.item(0); item != nil {
		inner = append(inner, item)
	}
	if f.entry("") != nil {
		for _, key := range o.keysOf(f) {
			inner = append(inner, f.entry(key))
		}
	}
	for _, child := range inner {
		changes = append(changes, o.given(child)...)
	}
	return changes
}

// keysOf returns the keys of a map: the sample's, and those that the user's paths spell out.
func (o Options) keysOf(f *field) []string {
	keys := f.keys()
	for pattern := range o.Values {
		if key, under := strings.CutPrefix(pattern, f.path+"."); under && !strings.Contains(key, "*") && len(f.entry(key).schema.Properties) == 0 {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

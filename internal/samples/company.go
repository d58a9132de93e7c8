package samples

import (
	"cmp"
	"maps"
	"slices"

	"github.com/squall/squall/internal/history/fields"
)

// Company returns what a sample needs beside it, with the sample itself, in the order of
// the files: the samples of other kinds that it names, and one of each kind that is
// left, since samples also select each other by their labels.
func (s *Set) Company(sample *Sample) []*Sample {
	company := []*Sample{sample}
	hasKind := func(kind int) bool {
		return slices.ContainsFunc(company, func(c *Sample) bool { return c.kind == kind })
	}
	for i, kind := 0, 0; i < len(company); i++ {
		for _, named := range s.Named(company[i]) {
			if named.kind != sample.kind && !slices.ContainsFunc(company, named.sameObject) {
				company = append(company, named)
			}
		}
		for ; i == len(company)-1 && kind < len(s.Kinds); kind++ {
			if !hasKind(kind) {
				company = append(company, s.Kinds[kind][0])
			}
		}
	}
	slices.SortFunc(company, func(a, b *Sample) int { return cmp.Or(a.kind-b.kind, a.place-b.place) })
	return company
}

func (s *Sample) sameObject(other *Sample) bool {
	return s.kind == other.kind && s.Object.GetName() == other.Object.GetName() && s.Object.GetNamespace() == other.Object.GetNamespace()
}

// Named returns the samples of other kinds whose names are in a sample's spec or labels.
func (s *Set) Named(sample *Sample) (named []*Sample) {
	mentions := fields.Of(sample.Object, "spec")
	maps.Copy(mentions, sample.Object.GetLabels())
	for _, path := range mentions.Paths() {
		for _, other := range s.byName[mentions[path]] {
			if other.kind != sample.kind && !slices.Contains(named, other) {
				named = append(named, other)
			}
		}
	}
	return named
}

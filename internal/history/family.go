package history

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/sim/trace"
)

// Subject returns the user's object that o was made for, which is o itself for
// one of those, or nil. Where owner references end, labels and names decide.
func (h *History) Subject(o *Object) *Object {
	h.attribute()
	return o.subject
}

// Family returns everything that was made for a subject, however indirectly.
func (h *History) Family(subject *Object) []*Object {
	h.attribute()
	return subject.family
}

func (h *History) attribute() {
	if h.attributed {
		return
	}
	h.attributed = true
	for _, o := range h.Objects {
		top := o
		for top.Owner != nil {
			top = top.Owner
		}
		switch {
		case Bookkeeping(o.Ref):
		case top.isSubject:
			o.subject = top
		case h.IsProgram(top.Maker()) || top.Resource == "persistentvolumeclaims":
			o.subject = h.Guess(top.Ref, top.Created().Change.Object.GetLabels(), top.Created().Seq)
		}
		if o.subject != nil && o.subject != o {
			o.subject.family = append(o.subject.family, o)
		}
	}
}

// Guess returns the subject, created before position seq, that an object's labels
// or name point to, or nil. A custom resource beats a built-in one, then a label
// beats a part of the name, then the longer name and the later incarnation win.
func (h *History) Guess(ref trace.Ref, labels map[string]string, seq int) *Object {
	var best *Object
	var bestRank []int
	consider := func(name string, strength int) {
		for _, subject := range h.byName[name] {
			if subject.Created().Seq >= seq || subject.Namespace != ref.Namespace && subject.Namespace != "" && ref.Namespace != "" {
				continue
			}
			rank := []int{0, strength, len(name), subject.Created().Seq}
			if _, custom := subject.Latest().(*unstructured.Unstructured); custom {
				rank[0] = 1
			}
			if slices.Compare(rank, bestRank) > 0 {
				best, bestRank = subject, rank
			}
		}
	}
	for value := range maps.Values(labels) {
		consider(value, 1)
	}
	words := strings.Split(ref.Name, "-")
	for from := range words {
		for to := from + 1; to <= len(words); to++ {
			consider(strings.Join(words[from:to], "-"), 0)
		}
	}
	return best
}

// HoldsData reports whether objects of a resource are often kept on purpose after
// their owner has gone.
func HoldsData(o *Object) bool {
	_, custom := o.Latest().(*unstructured.Unstructured)
	return custom || slices.Contains([]string{"persistentvolumeclaims", "persistentvolumes", "secrets", "namespaces"}, o.Resource)
}

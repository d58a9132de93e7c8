package scenarios

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/text/suggest"
)

// names finds the manifests that steps name.
type names struct {
	all  []string
	full map[string]*unstructured.Unstructured
	// short is by Kind/name, which will do for an object with a namespace if only one fits.
	short map[string][]*unstructured.Unstructured
}

func (s Scenario) names() names {
	n := names{full: map[string]*unstructured.Unstructured{}, short: map[string][]*unstructured.Unstructured{}}
	for _, object := range s.Manifests {
		full, short := NameOf(object), object.GetKind()+"/"+object.GetName()
		n.all, n.full[full], n.short[short] = append(n.all, full), cmp.Or(n.full[full], object), append(n.short[short], object)
	}
	return n
}

// get returns nil where check gives an error.
func (n names) get(name string) *unstructured.Unstructured {
	if fitting := n.short[name]; n.full[name] == nil && len(fitting) == 1 {
		return fitting[0]
	}
	return n.full[name]
}

func (n names) check(name string) error {
	const mostListed = 20
	if n.get(name) != nil {
		return nil
	}
	if fitting := n.short[name]; len(fitting) > 1 {
		return fmt.Errorf("%q is ambiguous: write %s or %s", name, NameOf(fitting[0]), NameOf(fitting[1]))
	}
	listed := cmp.Or(strings.Join(n.all[:min(len(n.all), mostListed)], ", "), "none")
	if len(n.all) > mostListed {
		listed += fmt.Sprintf(" and %d more", len(n.all)-mostListed)
	}
	return fmt.Errorf("no manifest is named %q%s; there are: %s", name, suggest.Nearest(name, n.all), listed)
}

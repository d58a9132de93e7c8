package apiserver

import (
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/squall/squall/sim/trace"
)

// selector picks objects from a collection.
type selector struct {
	res *resource
	// scope is the part of the store that holds every match.
	scope  trace.Ref
	labels labels.Selector
	fields fields.Requirements
}

func newSelector(res *resource, namespace string, byLabel labels.Selector, byField fields.Selector) (*selector, error) {
	s := &selector{res: res, scope: res.ref(namespace, ""), labels: byLabel}
	if byLabel == nil {
		s.labels = labels.Everything()
	}
	if byField == nil {
		return s, nil
	}
	s.fields = byField.Requirements()
	for _, term := range s.fields {
		switch {
		case term.Field == "metadata.name" || res.Fields[term.Field] != nil:
		case term.Field == "metadata.namespace" && (res.Namespaced || res.custom == nil && len(res.Fields) == 0):
		case res.custom != nil || len(res.Fields) > 0:
			return nil, badRequest("field label not supported: %s", term.Field)
		default:
			return nil, badRequest(`%q is not a known field selector: only "metadata.name", "metadata.namespace"`, term.Field)
		}
	}
	if name, ok := byField.RequiresExactMatch("metadata.name"); ok && (namespace != "" || !res.Namespaced) {
		s.scope.Name = name
	}
	return s, nil
}

func (s *selector) everything() bool { return s.labels.Empty() && len(s.fields) == 0 }

// matches judges an entry that lies in the scope.
func (s *selector) matches(e *entry) bool {
	for _, term := range s.fields {
		if (s.field(e, term.Field) == term.Value) == (term.Operator == selection.NotEquals) {
			return false
		}
	}
	return s.labels.Matches(e.Annex.labels)
}

func (s *selector) field(e *entry, name string) string {
	switch {
	case name == "metadata.name":
		return e.Name
	case name == "metadata.namespace":
		return e.Namespace
	case s.res.fromStored != nil:
		return s.res.Fields[name](s.res.fromStored(e.Object))
	}
	return s.res.Fields[name](e.Object)
}

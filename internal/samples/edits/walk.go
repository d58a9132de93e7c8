package edits

import (
	"regexp"
	"slices"
	"strings"
)

// Names that say that a field needs something which the cluster may not have.
var (
	// addOn is another project's API, or a certificate.
	addOn = regexp.MustCompile(`(?i:(service|pod)monitor|prometheusrule|certmanager|istio|openshift|gatewayapi|hostnetwork|hostport)|(^|\.)(m?tls|ssl|route$)|TLS|Tls|SSL|Ssl|Route$`)
	// pointer is the name or address of something else.
	pointer = regexp.MustCompile(`(?i:secret|configmap|credential|password|bucket|endpoint|address|(url|uri|host|server)s?$)|Refs?$|^refs?$`)
)

// walk returns the changes to everything under a field.
func walk(f *field) []change {
	var changes []change
	for _, inner := range f.inside() {
		if inner.value == nil && addOn.MatchString(inner.name) {
			continue
		}
		if inner.droppable() {
			changes = append(changes, inner.to("drop", nil))
		}
		changes = slices.Concat(changes, inner.changes(), walk(inner))
	}
	return changes
}

// inside returns the fields directly under f that may be edited.
func (f *field) inside() []*field {
	if kind := f.kind(); kind != nil {
		return kind.inside(f)
	}
	var inner []*field
	switch {
	case f.schema.Type == "array":
		for i := range f.list() {
			if item := f.item(i); item != nil && item.schema.Type == "object" {
				inner = append(inner, item)
			}
		}
	case f.entry("") != nil:
		for _, key := range f.keys() {
			if entry := f.entry(key); entry.schema.Type != "string" {
				inner = append(inner, entry)
			}
		}
	case f.value != nil || f.depth() == 0 || f.selfContained():
		return f.children()
	}
	return inner
}

// selfContained reports whether a section makes sense without naming anything else.
// Turning on a backup that has no bucket is the user's mistake.
func (f *field) selfContained() bool {
	return !pointer.MatchString(f.name) && !slices.ContainsFunc(f.children(), func(child *field) bool {
		return pointer.MatchString(child.name) && child.schema.Type != "boolean" && child.schema.Type != "array"
	})
}

func (f *field) droppable() bool {
	if f.value == nil || f.required() || f.parent.schema.Type == "array" || f.parent.entry("") != nil {
		return false
	}
	if f.parent.kind() != nil && slices.Contains(essential, f.name) || f.isIdentity() {
		return false
	}
	return !f.selectedOn(f.value) && !f.orphans(nil, f.list()...)
}

// changes returns the new values for the field itself.
func (f *field) changes() []change {
	if kind := f.kind(); kind != nil {
		if kind.changes == nil {
			return nil
		}
		return kind.changes(f)
	}
	switch {
	case len(f.schema.Enum) > 0:
		return f.enumChanges()
	case f.schema.Type == "boolean":
		return f.booleanChanges()
	case f.schema.Type == "integer", f.schema.Type == "number":
		return f.numberChanges()
	case f.schema.Type == "string", f.schema.XIntOrString:
		return f.stringChanges()
	case f.item(0) != nil:
		return f.listChanges()
	case f.entry("") != nil:
		return f.mapChanges()
	}
	return nil
}

// orphans reports whether the spec, once the field has the value rest, would still name one of the items removed.
func (f *field) orphans(rest any, removed ...any) bool {
	found := false
	for _, item := range removed {
		object, _ := item.(map[string]any)
		if name, named := object["name"].(string); named {
			eachLeaf("", f.with(rest)["spec"], func(_ string, value any) { found = found || value == name })
		}
	}
	return found
}

// selectedOn reports whether labels in value, which is part of this field, are used by a selector in the sample.
func (f *field) selectedOn(value any) bool {
	labels, _ := value.(map[string]any)
	if inner, has := labels["labels"].(map[string]any); has {
		labels = inner
	} else if !labelsName.MatchString(f.name) {
		return false
	}
	found := false
	eachLeaf("", f.with(nil)["spec"], func(path string, _ any) {
		for key := range labels {
			found = found || strings.HasSuffix(path, "."+key) && strings.Contains(strings.ToLower(path), "selector")
		}
	})
	return found
}

// eachLeaf visits what has nothing under it, in no fixed order.
func eachLeaf(path string, value any, visit func(path string, value any)) {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	for key, inner := range object {
		eachLeaf(strings.TrimPrefix(path+"."+key, "."), inner, visit)
	}
	for _, inner := range list {
		eachLeaf(path+"[*]", inner, visit)
	}
	if len(object)+len(list) == 0 {
		visit(path, value)
	}
}

package edits

import (
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// field is a place in the schema, with what the sample has there.
type field struct {
	parent *field
	// name is the key in the parent. An item has the name of its list, and an index.
	name   string
	index  int
	path   string
	schema *apiextensionsv1.JSONSchemaProps
	// value is nil if the sample has nothing here.
	value any
}

// change gives a field a new value, or with nil takes it away.
type change struct {
	field  *field
	what   string
	value  any
	breaks bool
	given  bool
	rank   int
}

func (f *field) to(what string, value any) change { return change{field: f, what: what, value: value} }

func (f *field) breakage(what string, value any) change {
	return change{field: f, what: "break " + what, value: value, breaks: true}
}

// set names a new value by whether it replaces one.
func (f *field) set(value any) change {
	if f.value == nil {
		return f.to("set", value)
	}
	return f.to("change", value)
}

func root(object map[string]any, schema *apiextensionsv1.JSONSchemaProps) *field {
	return &field{schema: schema, value: object}
}

// child returns nil if the schema has no such property.
func (f *field) child(name string) *field {
	if f == nil || f.schema == nil {
		return nil
	}
	schema, has := f.schema.Properties[name]
	if !has {
		return nil
	}
	return &field{parent: f, name: name, path: strings.TrimPrefix(f.path+"."+name, "."), schema: &schema, value: f.object()[name]}
}

func (f *field) children() []*field {
	var all []*field
	for _, name := range slices.Sorted(maps.Keys(f.schema.Properties)) {
		all = append(all, f.child(name))
	}
	return all
}

// item returns nil unless the field is a list. The index may be the one after the last.
func (f *field) item(index int) *field {
	if f == nil || f.schema.Items == nil || f.schema.Items.Schema == nil {
		return nil
	}
	item := &field{parent: f, name: f.name, index: index, path: f.path + "[*]", schema: f.schema.Items.Schema}
	if index < len(f.list()) {
		item.value = f.list()[index]
	}
	return item
}

// entry returns nil unless the field is a map.
func (f *field) entry(key string) *field {
	if f.schema.AdditionalProperties == nil || f.schema.AdditionalProperties.Schema == nil {
		return nil
	}
	return &field{parent: f, name: key, path: f.path + "." + key, schema: f.schema.AdditionalProperties.Schema, value: f.object()[key]}
}

func (f *field) object() map[string]any {
	object, _ := f.value.(map[string]any)
	return object
}

func (f *field) list() []any {
	list, _ := f.value.([]any)
	return list
}

func (f *field) keys() []string { return slices.Sorted(maps.Keys(f.object())) }

// has reports whether the field's schema has all these properties.
func (f *field) has(names ...string) bool {
	return f != nil && !slices.ContainsFunc(names, func(name string) bool {
		_, has := f.schema.Properties[name]
		return !has
	})
}

func (f *field) required() bool { return slices.Contains(f.parent.schema.Required, f.name) }

// effective is the sample's value, or else the schema's default.
func (f *field) effective() any {
	if f.value == nil && f.schema.Default != nil {
		return decode(f.schema.Default.Raw)
	}
	return f.value
}

// depth is 1 for a field of the spec.
func (f *field) depth() int { return strings.Count(f.path, ".") }

var unchanging = regexp.MustCompile(`^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$`)

// immutable goes by the rule's intent: a server does not apply it to a field that is added or removed.
func (f *field) immutable() bool {
	return f != nil && (f.parent.immutable() || slices.ContainsFunc(f.schema.XValidations, func(v apiextensionsv1.ValidationRule) bool {
		return unchanging.MatchString(v.Rule)
	}))
}

// with returns the whole object with this field replaced. It shares the rest with the sample.
func (f *field) with(value any) map[string]any {
	switch parent := f.parent; {
	case parent == nil:
		return value.(map[string]any)
	case parent.schema.Type == "array":
		list := parent.list()
		return parent.with(slices.Concat(list[:f.index], []any{value}, list[min(f.index+1, len(list)):]))
	case parent.value == nil:
		return parent.with(put(parent.least(), f.name, value))
	default:
		return parent.with(put(parent.object(), f.name, value))
	}
}

// put returns a copy of the object with the key set, or without it if the value is nil.
func put(object map[string]any, key string, value any) map[string]any {
	result := map[string]any{}
	maps.Copy(result, object)
	if result[key] = value; value == nil {
		delete(result, key)
	}
	return result
}

// least returns the required fields of a section that the sample lacks. It leaves out those
// that cannot be invented, so that the schema refuses the section.
func (f *field) least() map[string]any {
	object := map[string]any{}
	for _, name := range f.schema.Required {
		child := f.child(name)
		if child == nil || child.schema.Default != nil {
			continue
		}
		if changes := child.changes(); len(changes) > 0 && !changes[0].breaks {
			object[name] = changes[0].value
		} else if child.schema.Type == "object" && child.kind() == nil {
			object[name] = child.least()
		}
	}
	return object
}

var notLetter = regexp.MustCompile(`[^a-z]`)

// marker is a word that only this field has, so that it can be traced to the children.
// It is short enough to name a port.
func (f *field) marker() string {
	letters := notLetter.ReplaceAllString(strings.ToLower(f.name), "")
	return fmt.Sprintf("squall-%.4s%03x", letters, f.unusual(0, 0x1000))
}

// unusual returns an odd number between low and high that depends only on the field's path.
func (f *field) unusual(low, high int64) int64 {
	return (low + int64(crc32.ChecksumIEEE([]byte(f.path)))%(high-low)) | 1
}

package crd

import (
	"maps"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	schemaTypes = []string{"array", "boolean", "integer", "number", "object", "string"}
	listTypes   = []string{"atomic", "set", "map"}
)

// validateSchema has the rules that a structural schema can still break.
func validateSchema(s *structuralschema.Structural, path *field.Path) field.ErrorList {
	if s == nil {
		return nil
	}
	var errs field.ErrorList
	if s.Type != "" && !slices.Contains(schemaTypes, s.Type) {
		errs = append(errs, field.NotSupported(path.Child("type"), s.Type, schemaTypes))
	}
	if s.ValueValidation != nil && s.ValueValidation.UniqueItems {
		errs = append(errs, field.Forbidden(path.Child("uniqueItems"), "uniqueItems cannot be set to true since the runtime complexity becomes quadratic"))
	}
	if more := s.AdditionalProperties; more != nil {
		if len(s.Properties) > 0 && (!more.Bool || more.Structural != nil) {
			errs = append(errs, field.Forbidden(path.Child("additionalProperties"), "additionalProperties and properties are mutual exclusive"))
		}
		errs = append(errs, validateSchema(more.Structural, path.Child("additionalProperties"))...)
	}
	errs = append(errs, validateList(s, path)...)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		errs = append(errs, validateSchema(&property, path.Child("properties").Key(name))...)
	}
	return append(errs, validateSchema(s.Items, path.Child("items"))...)
}

func validateList(s *structuralschema.Structural, path *field.Path) field.ErrorList {
	typePath, keysPath := path.Child("x-kubernetes-list-type"), path.Child("x-kubernetes-list-map-keys")
	switch {
	case len(s.XListMapKeys) > 0 && (s.XListType == nil || *s.XListType != "map"):
		return field.ErrorList{field.Required(typePath, "must be map if x-kubernetes-list-map-keys is non-empty")}
	case s.XListType == nil:
		return nil
	case !slices.Contains(listTypes, *s.XListType):
		return field.ErrorList{field.NotSupported(typePath, *s.XListType, listTypes)}
	case s.Type != "array":
		return field.ErrorList{field.Invalid(path.Child("type"), s.Type, "must be array if x-kubernetes-list-type is specified")}
	case *s.XListType != "map":
		return nil
	case len(s.XListMapKeys) == 0:
		return field.ErrorList{field.Required(keysPath, "must not be empty if x-kubernetes-list-type is map")}
	}
	var errs field.ErrorList
	for _, key := range s.XListMapKeys {
		property, ok := s.Items.Properties[key]
		required := s.Items.ValueValidation != nil && slices.Contains(s.Items.ValueValidation.Required, key)
		if !ok {
			errs = append(errs, field.Invalid(keysPath, s.XListMapKeys, "entries must all be names of item properties"))
		} else if !required && property.Default.Object == nil {
			errs = append(errs, field.Required(path.Child("items", "properties").Key(key).Child("default"),
				"this property is in x-kubernetes-list-map-keys, so it must have a default or be a required property"))
		}
	}
	return errs
}

package crd

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Version is one version of a definition, with its compiled schema.
type Version struct {
	*apiextensionsv1.CustomResourceDefinitionVersion
	Kind schema.GroupVersionKind
	// TypeConverter gives the schema as server-side apply needs it.
	TypeConverter func() (managedfields.TypeConverter, error)

	structural *structuralschema.Structural
	rules      *cel.Validator // nil if the schema has none
	validators func() (validators, error)
	// These spare most objects a walk that would find nothing.
	hasEmbedded, hasKeyedLists, rulesJudgeStatusWrites bool
}

type validators struct{ whole, status validation.SchemaValidator }

func compileVersion(object *apiextensionsv1.CustomResourceDefinition, spec *apiextensionsv1.CustomResourceDefinitionVersion, path *field.Path) (*Version, field.ErrorList) {
	v := &Version{
		CustomResourceDefinitionVersion: spec,
		Kind:                            schema.GroupVersionKind{Group: object.Spec.Group, Version: spec.Name, Kind: object.Spec.Names.Kind},
	}
	props := &apiextensions.JSONSchemaProps{}
	err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(spec.Schema.OpenAPIV3Schema, props, nil)
	if err == nil {
		v.structural, err = structuralschema.NewStructural(props)
	}
	if err != nil {
		return nil, field.ErrorList{field.Invalid(path, "", err.Error())}
	}
	if errs := structuralschema.ValidateStructural(path, v.structural); len(errs) > 0 {
		return nil, errs
	}
	if errs := validateSchema(v.structural, path); len(errs) > 0 {
		return nil, errs
	}
	(&structuralschema.Visitor{Structural: func(s *structuralschema.Structural) (changed bool) {
		v.hasEmbedded = v.hasEmbedded || s.XEmbeddedResource
		v.hasKeyedLists = v.hasKeyedLists || s.XListType != nil && *s.XListType != "atomic"
		for _, rule := range s.XValidations {
			// Other rules forgive a value that has not changed.
			v.rulesJudgeStatusWrites = v.rulesJudgeStatusWrites || strings.Contains(rule.Rule, cel.OldScopedVarName)
		}
		return false
	}}).Visit(v.structural)
	if v.rules = cel.NewValidator(v.structural, true, celconfig.PerCallLimit); v.rules != nil {
		_, onStatus := v.rules.Properties["status"]
		v.rulesJudgeStatusWrites = v.rulesJudgeStatusWrites || onStatus || len(v.structural.XValidations) > 0
	}
	if errs := brokenRules(v.rules, path); len(errs) > 0 {
		return nil, errs
	}
	errs, err := defaulting.ValidateDefaults(context.Background(), path, v.structural, true, true)
	if err == nil {
		err = defaulting.PruneDefaults(v.structural)
	}
	if err != nil {
		errs = append(errs, field.Invalid(path, "", err.Error()))
	}
	v.validators = sync.OnceValues(func() (validators, error) { return newValidators(props) })
	v.TypeConverter = sync.OnceValues(v.newTypeConverter)
	return v, sorted(errs)
}

func newValidators(props *apiextensions.JSONSchemaProps) (validators, error) {
	whole, _, err := validation.NewSchemaValidator(props)
	status, ok := props.Properties["status"]
	if err != nil || !ok {
		return validators{whole: whole}, err
	}
	part, _, err := validation.NewSchemaValidator(&status)
	return validators{whole: whole, status: part}, err
}

// brokenRules finds the CEL rules that did not compile. A validator only tells
// when it is used, so each is tried on an empty value.
func brokenRules(v *cel.Validator, path *field.Path) field.ErrorList {
	if v == nil {
		return nil
	}
	var errs field.ErrorList
	if len(v.Schema.XValidations) > 0 {
		empty := map[string]any{"object": map[string]any{}, "array": []any{}, "string": "", "boolean": false, "number": 0.0}[v.Schema.Type]
		if empty == nil {
			empty = int64(0)
		}
		found, _ := v.Validate(context.Background(), path, v.Schema, empty, empty, celconfig.RuntimeCELCostBudget)
		for _, err := range found {
			if cause, ok := strings.CutPrefix(err.Detail, "rule compile error: "); ok {
				errs = append(errs, field.Invalid(path.Child("x-kubernetes-validations"), field.OmitValueType{}, cause))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(v.Properties)) {
		property := v.Properties[name]
		errs = append(errs, brokenRules(&property, path.Child("properties").Key(name))...)
	}
	return slices.Concat(errs, brokenRules(v.Items, path.Child("items")), brokenRules(v.AdditionalProperties, path.Child("additionalProperties")))
}

// HasStatus reports whether the version has the status subresource.
func (v *Version) HasStatus() bool { return v.Subresources != nil && v.Subresources.Status != nil }

// Scale returns the scale subresource's paths, or nil.
func (v *Version) Scale() *apiextensionsv1.CustomResourceSubresourceScale {
	if v.Subresources == nil {
		return nil
	}
	return v.Subresources.Scale
}

// DefaultWarning is the warning for a deprecated version that gives none itself.
func (v *Version) DefaultWarning(definition *Definition) string {
	best := v
	for _, other := range definition.Versions {
		if other.Served && !other.Deprecated && version.CompareKubeAwareVersionStrings(other.Name, best.Name) > 0 {
			best = other
		}
	}
	warning := fmt.Sprintf("%s %s is deprecated", v.Kind.GroupVersion(), v.Kind.Kind)
	if best != v {
		warning += fmt.Sprintf("; use %s %s", best.Kind.GroupVersion(), best.Kind.Kind)
	}
	return warning
}

// Prune drops what the schema does not know from a custom resource, in place,
// and returns the paths of those fields.
func (v *Version) Prune(object map[string]any) (unknown []string, err error) {
	return v.prune(object, true)
}

// PruneApplied is Prune for the result of a server-side apply. Its nulls stay, for validation to refuse.
func (v *Version) PruneApplied(object map[string]any) error {
	_, err := v.prune(object, false)
	return err
}

func (v *Version) prune(object map[string]any, nulls bool) (unknown []string, err error) {
	var meta *metav1.ObjectMeta
	if !isCanonical(object["metadata"]) {
		if meta, _, unknown, err = objectmeta.GetObjectMetaWithOptions(object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true}); err != nil {
			return nil, err
		}
	}
	unknown = append(unknown, pruning.PruneWithOptions(object, v.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	if nulls {
		defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structural)
	}
	if v.hasEmbedded {
		invalid, more := objectmeta.CoerceWithOptions(nil, object, v.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
		if invalid != nil {
			return nil, invalid
		}
		slices.Sort(more)
		unknown = append(unknown, more...)
	}
	if meta != nil {
		err = objectmeta.SetObjectMeta(object, meta)
	}
	return unknown, err
}

// Default applies the schema's defaults in place.
func (v *Version) Default(object map[string]any) { defaulting.Default(object, v.structural) }

// Path splits a simple JSON path such as .spec.replicas.
func Path(jsonPath string) []string { return strings.Split(strings.TrimPrefix(jsonPath, "."), ".") }

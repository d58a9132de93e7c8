package edits

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// validator says what an API server would, using the server's own libraries.
type validator struct {
	structural *structuralschema.Structural
	values     validation.SchemaValidator
	rules      *cel.Validator
	// excused is what is wrong with the sample itself, which a webhook may put right.
	excused []string
}

func newValidator(sample map[string]any, schema *apiextensionsv1.JSONSchemaProps) (*validator, error) {
	if schema == nil {
		return nil, errors.New("the CRD has no schema")
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(schema, &internal, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	values, _, err := validation.NewSchemaValidator(&internal)
	if err != nil {
		return nil, err
	}
	v := &validator{structural: structural, values: values, rules: cel.NewValidator(structural, true, celconfig.PerCallLimit)}
	v.excused = v.problems(sample, nil)
	return v, nil
}

func (v *validator) creates(object map[string]any) bool { return v.excuses(v.problems(object, nil)) }

func (v *validator) updates(old, object map[string]any) bool {
	return v.rules == nil || v.excuses(v.problems(object, v.defaulted(old)))
}

func (v *validator) excuses(problems []string) bool {
	return !slices.ContainsFunc(problems, func(problem string) bool { return !slices.Contains(v.excused, problem) })
}

func (v *validator) defaulted(object map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	defaulting.Default(object, v.structural)
	return object
}

func (v *validator) problems(object map[string]any, old any) []string {
	object = v.defaulted(object)
	problems := pruning.PruneWithOptions(object, v.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	broken, _ := v.rules.Validate(context.Background(), nil, v.structural, object, old, celconfig.RuntimeCELCostBudget)
	for _, err := range slices.Concat(broken, validation.ValidateCustomResource(nil, object, v.values), listtype.ValidateListSetsAndMaps(nil, v.structural, object)) {
		problems = append(problems, err.Field+": "+string(err.Type)+": "+err.Detail)
	}
	return problems
}

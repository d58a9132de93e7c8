package crd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

var errUnknownLibrary = errors.New("this release of Squall cannot check embedded resources with this release of k8s.io/apiextensions-apiserver")

// Validate checks a new custom resource. found has the errors in its metadata,
// which come first and may stop the CEL rules from running.
func (v *Version) Validate(object map[string]any, found field.ErrorList) field.ErrorList {
	schemas, err := v.validators()
	if err != nil {
		return append(found, field.InternalError(nil, err))
	}
	errs := slices.Concat(found,
		sorted(validation.ValidateCustomResource(nil, object, schemas.whole)),
		v.validateScale(object),
		v.validateEmbedded(object),
		v.repeatedItems(object))
	return v.checkRules(object, nil, errs)
}

// ValidateUpdate checks a change, to the status alone if statusOnly. Values that
// did not change may stay invalid.
func (v *Version) ValidateUpdate(object, old map[string]any, statusOnly bool, found field.ErrorList) field.ErrorList {
	schemas, err := v.validators()
	if err != nil {
		return append(found, field.InternalError(nil, err))
	}
	correlated := common.NewCorrelatedObject(object, old, &model.Structural{Structural: v.structural})
	var errs field.ErrorList
	if !statusOnly {
		errs = slices.Concat(
			sorted(validation.ValidateCustomResourceUpdate(nil, object, old, schemas.whole, validation.WithRatcheting(correlated))),
			v.validateEmbedded(object))
	} else if status, ok := object["status"]; ok && schemas.status != nil {
		errs = sorted(validation.ValidateCustomResourceUpdate(field.NewPath("status"), status, old["status"], schemas.status,
			validation.WithRatcheting(correlated.Key("status"))))
	}
	errs = slices.Concat(found, errs, v.validateScale(object))
	if repeats := v.repeatedItems(object); len(repeats) > 0 && len(v.repeatedItems(old)) == 0 {
		errs = append(errs, repeats...)
	}
	if statusOnly && len(errs) == 0 && !v.rulesJudgeStatusWrites {
		return nil
	}
	return v.checkRules(object, old, errs, cel.WithRatcheting(correlated))
}

func (v *Version) validateEmbedded(object map[string]any) field.ErrorList {
	if !v.hasEmbedded {
		return nil
	}
	// The user's go.mod picks the library, and by 0.37 this function had gained a context.
	switch validate := any(objectmeta.Validate).(type) {
	case func(*field.Path, any, *structuralschema.Structural, bool) field.ErrorList:
		return sorted(validate(nil, object, v.structural, false))
	case func(context.Context, *field.Path, any, *structuralschema.Structural, bool) field.ErrorList:
		return sorted(validate(context.Background(), nil, object, v.structural, false))
	default:
		return field.ErrorList{field.InternalError(nil, errUnknownLibrary)}
	}
}

func (v *Version) repeatedItems(object map[string]any) field.ErrorList {
	if !v.hasKeyedLists {
		return nil
	}
	return sorted(listtype.ValidateListSetsAndMaps(nil, v.structural, object))
}

func (v *Version) checkRules(object map[string]any, old any, errs field.ErrorList, options ...cel.Option) field.ErrorList {
	if v.rules == nil {
		return errs
	}
	if slices.ContainsFunc(errs, blocksRules) {
		return append(errs, field.Invalid(nil, nil,
			"some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	}
	broken, _ := v.rules.Validate(context.Background(), nil, v.structural, object, old, celconfig.RuntimeCELCostBudget, options...)
	return append(errs, sorted(broken)...)
}

func blocksRules(err *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeRequired, field.ErrorTypeTypeInvalid, field.ErrorTypeNotSupported, field.ErrorTypeTooLong, field.ErrorTypeTooMany,
	}, err.Type)
}

func (v *Version) validateScale(object map[string]any) field.ErrorList {
	scale := v.Scale()
	if scale == nil {
		return nil
	}
	var errs field.ErrorList
	for _, path := range []string{scale.SpecReplicasPath, scale.StatusReplicasPath} {
		switch replicas, _, err := unstructured.NestedInt64(object, Path(path)...); {
		case err != nil:
			errs = append(errs, field.Invalid(field.NewPath(path), replicas, err.Error()))
		case replicas < 0:
			errs = append(errs, field.Invalid(field.NewPath(path), replicas, "should be a non-negative integer"))
		case replicas > math.MaxInt32:
			errs = append(errs, field.Invalid(field.NewPath(path), replicas, fmt.Sprint("should be less than or equal to ", math.MaxInt32)))
		}
	}
	return errs
}

// sorted removes the map order in which the libraries visit fields. The errors
// of one field keep their order, which is fixed.
func sorted(errs field.ErrorList) field.ErrorList {
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		if a.Field == b.Field && a.Field == (*field.Path)(nil).String() && a.BadValue == "" && b.BadValue == "" {
			return cmp.Compare(a.Detail, b.Detail) // oneOf and its kin name their field only in the text
		}
		return cmp.Compare(a.Field, b.Field)
	})
	return errs
}

package crd

import (
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The library's own validation of definitions would link gRPC and OpenTelemetry
// exporters into every user's tests, so the rules outside the schema are here.

func validateSpec(object *apiextensionsv1.CustomResourceDefinition) field.ErrorList {
	var errs field.ErrorList
	spec, path := &object.Spec, field.NewPath("spec")
	if object.Name != spec.Names.Plural+"."+spec.Group {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), object.Name, `must be spec.names.plural+"."+spec.group`))
	}
	if spec.Group == "" {
		errs = append(errs, field.Required(path.Child("group"), ""))
	} else if problems := validation.IsDNS1123Subdomain(spec.Group); len(problems) > 0 {
		errs = append(errs, field.Invalid(path.Child("group"), spec.Group, strings.Join(problems, ",")))
	} else if !strings.Contains(spec.Group, ".") {
		errs = append(errs, field.Invalid(path.Child("group"), spec.Group, "should be a domain with at least one dot"))
	}
	scopes := []apiextensionsv1.ResourceScope{apiextensionsv1.ClusterScoped, apiextensionsv1.NamespaceScoped}
	if spec.Scope == "" {
		errs = append(errs, field.Required(path.Child("scope"), ""))
	} else if !slices.Contains(scopes, spec.Scope) {
		errs = append(errs, field.NotSupported(path.Child("scope"), spec.Scope, scopes))
	}
	errs = append(errs, validateVersions(spec.Versions, path.Child("versions"))...)
	errs = append(errs, validateNames(&spec.Names, path.Child("names"))...)
	if spec.PreserveUnknownFields {
		errs = append(errs, field.Invalid(path.Child("preserveUnknownFields"), true,
			"cannot set to true, set x-kubernetes-preserve-unknown-fields to true in spec.versions[*].schema instead"))
	}
	if c := spec.Conversion; c.Strategy == apiextensionsv1.WebhookConverter && (c.Webhook == nil || c.Webhook.ClientConfig == nil) {
		errs = append(errs, field.Required(path.Child("conversion", "webhookClientConfig"), "required when strategy is set to Webhook"))
	}
	return errs
}

func validateVersions(versions []apiextensionsv1.CustomResourceDefinitionVersion, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	var names []string
	stored := 0
	for i, version := range versions {
		errs = append(errs, validateLabel(version.Name, version.Name, path.Index(i).Child("name"))...)
		if version.Storage {
			stored++
		}
		names = append(names, version.Name)
		if version.Subresources != nil && version.Subresources.Scale != nil {
			errs = append(errs, validateScalePaths(version.Subresources.Scale, path.Index(i).Child("subresources", "scale"))...)
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		errs = append(errs, field.Invalid(path, names, "must contain unique version names"))
	}
	if stored != 1 {
		errs = append(errs, field.Invalid(path, names, "must have exactly one version marked as storage version"))
	}
	return errs
}

func validateScalePaths(scale *apiextensionsv1.CustomResourceSubresourceScale, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if !strings.HasPrefix(scale.SpecReplicasPath, ".spec.") {
		errs = append(errs, field.Invalid(path.Child("specReplicasPath"), scale.SpecReplicasPath, "should be a json path under .spec"))
	}
	if !strings.HasPrefix(scale.StatusReplicasPath, ".status.") {
		errs = append(errs, field.Invalid(path.Child("statusReplicasPath"), scale.StatusReplicasPath, "should be a json path under .status"))
	}
	return errs
}

func validateNames(names *apiextensionsv1.CustomResourceDefinitionNames, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		validateLabel(names.Plural, names.Plural, path.Child("plural")),
		validateLabel(names.Singular, names.Singular, path.Child("singular")),
		validateLabel(names.Kind, strings.ToLower(names.Kind), path.Child("kind")),
		validateLabel(names.ListKind, strings.ToLower(names.ListKind), path.Child("listKind")))
	for i, name := range names.ShortNames {
		errs = append(errs, validateLabel(name, name, path.Child("shortNames").Index(i))...)
	}
	if names.Kind != "" && names.Kind == names.ListKind {
		errs = append(errs, field.Invalid(path.Child("listKind"), names.ListKind, "kind and listKind may not be the same"))
	}
	return errs
}

func validateLabel(shown, label string, path *field.Path) field.ErrorList {
	if label == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	if problems := validation.IsDNS1035Label(label); len(problems) > 0 {
		return field.ErrorList{field.Invalid(path, shown, strings.Join(problems, ","))}
	}
	return nil
}

// ValidateChange applies the rules that hold between two states of a definition.
func ValidateChange(object, old *apiextensionsv1.CustomResourceDefinition) field.ErrorList {
	path := field.NewPath("spec")
	errs := slices.Concat(
		apivalidation.ValidateImmutableField(object.Spec.Scope, old.Spec.Scope, path.Child("scope")),
		apivalidation.ValidateImmutableField(object.Spec.Names.Kind, old.Spec.Names.Kind, path.Child("names", "kind")))
	for i, stored := range object.Status.StoredVersions {
		if !slices.ContainsFunc(object.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == stored }) {
			errs = append(errs, field.Invalid(field.NewPath("status", "storedVersions").Index(i), stored,
				"missing from spec.versions; "+stored+" was previously a storage version, and must remain in spec.versions until a storage migration ensures no data remains persisted in "+stored+" and removes "+stored+" from status.storedVersions"))
		}
	}
	return errs
}

func sharesOneSchema(versions []apiextensionsv1.CustomResourceDefinitionVersion) bool {
	return !slices.ContainsFunc(versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return !reflect.DeepEqual(v.Schema, versions[0].Schema)
	})
}

// Package crd compiles CustomResourceDefinitions, once per process, and applies
// their schemas to custom resources.
package crd

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/squall/squall/sim/internal/memo"
)

// Kind is the kind of a definition.
var Kind = apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")

// Definition is a valid, compiled CustomResourceDefinition. It never changes,
// and servers may share it.
type Definition struct {
	// Object has its defaults applied.
	Object *apiextensionsv1.CustomResourceDefinition
	// Digest identifies the definition's name and spec.
	Digest   string
	Versions []*Version
}

// Name is the definition's name: plural.group.
func (d *Definition) Name() string { return d.Object.Name }

type loaded struct {
	definition *Definition
	err        error
}

type compiled struct {
	definition *Definition
	errs       field.ErrorList
}

var (
	documents   memo.Cache[[sha256.Size]byte, loaded]
	definitions memo.Cache[string, compiled]
)

// Load reads and validates a definition written as JSON.
func Load(document []byte) (*Definition, error) {
	result := documents.Get(sha256.Sum256(document), func() loaded {
		definition, err := load(document)
		return loaded{definition, err}
	})
	return result.definition, result.err
}

func load(document []byte) (*Definition, error) {
	object := &apiextensionsv1.CustomResourceDefinition{}
	unknown, err := kjson.UnmarshalStrict(document, object, kjson.DisallowUnknownFields)
	if err != nil {
		return nil, fmt.Errorf("read a CustomResourceDefinition: %w", err)
	}
	if object.GroupVersionKind() != Kind {
		return nil, fmt.Errorf("%q has apiVersion %q and kind %q; want %s and %s",
			object.Name, object.APIVersion, object.Kind, Kind.GroupVersion(), Kind.Kind)
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("read a CustomResourceDefinition: %w", unknown[0])
	}
	object.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(object)
	shared, errs := Compile(object)
	if len(errs) > 0 {
		return nil, apierrors.NewInvalid(Kind.GroupKind(), object.Name, errs)
	}
	// Another document may have the same spec under other labels.
	return &Definition{Object: object, Digest: shared.Digest, Versions: shared.Versions}, nil
}

// Compile validates a defaulted definition, whose spec must not change afterwards.
func Compile(object *apiextensionsv1.CustomResourceDefinition) (*Definition, field.ErrorList) {
	hash := sha256.New()
	hash.Write([]byte(object.Name))
	if err := json.NewEncoder(hash).Encode(&object.Spec); err != nil {
		return nil, field.ErrorList{field.InternalError(field.NewPath("spec"), err)}
	}
	digest := string(hash.Sum(nil))
	result := definitions.Get(digest, func() compiled {
		definition := &Definition{Object: object, Digest: digest}
		errs := validateSpec(object)
		// The real server reports a schema that all versions share as spec.validation.
		shared := sharesOneSchema(object.Spec.Versions)
		for i := range object.Spec.Versions {
			path := field.NewPath("spec", "versions").Index(i).Child("schema", "openAPIV3Schema")
			schemaPath := path
			if shared {
				schemaPath = field.NewPath("spec", "validation", "openAPIV3Schema")
			}
			if spec := &object.Spec.Versions[i]; spec.Schema == nil || spec.Schema.OpenAPIV3Schema == nil {
				errs = append(errs, field.Required(path, ""))
				continue
			}
			version, versionErrs := compileVersion(object, &object.Spec.Versions[i], schemaPath)
			if !shared || i == 0 {
				errs = append(errs, versionErrs...)
			}
			definition.Versions = append(definition.Versions, version)
		}
		return compiled{definition, errs}
	})
	if len(result.errs) > 0 {
		return nil, append(field.ErrorList(nil), result.errs...)
	}
	return result.definition, nil
}

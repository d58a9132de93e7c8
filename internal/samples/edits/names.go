package edits

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Names returns other names for a sample: the longest that the CRD allows, and one with a dot.
// It leaves out either if the CRD allows none such.
func Names(sample *unstructured.Unstructured, schema *apiextensionsv1.JSONSchemaProps) []string {
	server, err := newValidator(sample.Object, schema)
	if err != nil {
		return nil
	}
	renamed := sample.DeepCopy()
	allowed := func(name string) bool {
		renamed.SetName(name)
		return server.creates(renamed.Object)
	}
	const stem, dotted = "squall-long", "squall-dot.ted"
	var names []string
	for length := validation.DNS1123SubdomainMaxLength; length >= len(stem); length-- {
		if name := stem + strings.Repeat("g", length-len(stem)); allowed(name) {
			names = append(names, name)
			break
		}
	}
	if allowed(dotted) {
		names = append(names, dotted)
	}
	return names
}

package kinds

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) variable(at *field.Path, variable *corev1.EnvVar) {
	c.requiredFormat(at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName)
	from := variable.ValueFrom
	if from == nil {
		return
	}
	at = at.Child("valueFrom")
	if from.FieldRef != nil {
		c.fieldRef(at.Child("fieldRef"), from.FieldRef, variableFields)
	}
	if from.ResourceFieldRef != nil {
		c.resourceRef(at.Child("resourceFieldRef"), from.ResourceFieldRef)
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		c.keyRef(at.Child("configMapKeyRef"), ref.Name, ref.Key)
	}
	if ref := from.SecretKeyRef; ref != nil {
		c.keyRef(at.Child("secretKeyRef"), ref.Name, ref.Key)
	}
	switch sources := countSet(from.FieldRef != nil, from.ResourceFieldRef != nil, from.ConfigMapKeyRef != nil, from.SecretKeyRef != nil); {
	case sources == 0:
		c.invalid(at, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`")
	case variable.Value != "":
		c.invalid(at, "", "may not be specified when `value` is not empty")
	case sources > 1:
		c.invalid(at, "", "may not have more than one field specified at a time")
	}
}

var (
	variableFields = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	podFields = append([]string{"metadata.annotations", "metadata.labels", "spec.restartPolicy", "spec.schedulerName", "status.phase"}, variableFields...)
)

func (c *checker) fieldRef(ref *field.Path, selector *corev1.ObjectFieldSelector, allowed []string) {
	at, path := ref.Child("fieldPath"), selector.FieldPath
	unknown := func(why string) { c.invalid(at, selector.FieldPath, "error converting fieldPath: "+why) }
	if path == "spec.host" {
		path = "spec.nodeName"
	}
	base, key, opened := strings.Cut(path, "['")
	key, closed := strings.CutSuffix(key, "']")
	switch keyed := opened && closed; {
	case !c.present(at, path):
	case selector.APIVersion != "v1":
		unknown("unsupported pod version: " + selector.APIVersion)
	case keyed && base == "metadata.labels":
		c.format(ref, key, isQualifiedName)
	case keyed && base == "metadata.annotations":
		c.format(ref, strings.ToLower(key), isQualifiedName)
	case keyed:
		unknown("field label does not support subscript: " + path)
	case slices.Contains(podFields, path):
		oneOf(c, at, path, allowed...)
	default:
		unknown("field label not supported: " + path)
	}
}

const byteDivisors = "1, 1k, 1M, 1G, 1T, 1P, 1E, 1Ki, 1Mi, 1Gi, 1Ti, 1Pi, 1Ei"

func (c *checker) resourceRef(at *field.Path, ref *corev1.ResourceFieldSelector) {
	list, name, _ := strings.Cut(ref.Resource, ".")
	noun := map[string]string{"cpu": "cpu", "memory": "memory", "ephemeral-storage": "local ephemeral storage"}[name]
	if isHugePages(corev1.ResourceName(name)) {
		noun = "hugepages"
	}
	if noun == "" || list != "limits" && list != "requests" {
		requiredOneOf(c, at.Child("resource"), ref.Resource, "",
			"limits.cpu", "limits.ephemeral-storage", "limits.memory", "requests.cpu", "requests.ephemeral-storage", "requests.memory")
		return
	}
	allowed, shown := strings.Split(byteDivisors, ", "), byteDivisors
	if name == "cpu" {
		allowed, shown = []string{"1m", "1"}, "1m and 1"
	}
	if !ref.Divisor.IsZero() && !slices.Contains(allowed, text(ref.Divisor)) {
		c.invalid(at.Child("divisor"), ref.Resource, fmt.Sprintf("only divisor's values %s are supported with the %s resource", shown, noun))
	}
}

func (c *checker) keyRef(at *field.Path, name, key string) {
	c.format(at.Child("name"), name, isDNSSubdomain)
	c.requiredFormat(at.Child("key"), key, validation.IsConfigMapKey)
}

func (c *checker) variableSources(list *field.Path, sources []corev1.EnvFromSource) {
	name := func(text string) []string { return apivalidation.NameIsDNSSubdomain(text, true) }
	for i, source := range sources {
		c.optionalFormat(list.Index(i).Child("prefix"), source.Prefix, validation.IsRelaxedEnvVarName)
		if source.ConfigMapRef != nil {
			c.requiredFormat(list.Index(i).Child("configMapRef", "name"), source.ConfigMapRef.Name, name)
		}
		if source.SecretRef != nil {
			c.requiredFormat(list.Index(i).Child("secretRef", "name"), source.SecretRef.Name, name)
		}
		switch countSet(source.ConfigMapRef != nil, source.SecretRef != nil) {
		case 0:
			c.invalid(list, "", "must specify one of: `configMapRef` or `secretRef`")
		case 2:
			c.invalid(list, "", "may not have more than one field specified at a time")
		}
	}
}

package samples

import (
	"encoding/base64"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// NewContent returns a patch that changes every value of a Secret or a ConfigMap, or nil if
// it has none. It keeps each value as valid as it can, whatever format that is in.
func NewContent(object *unstructured.Unstructured) Patch {
	encoded := object.GetKind() == "Secret"
	data, _, _ := unstructured.NestedStringMap(object.Object, "data")
	plain, _, _ := unstructured.NestedStringMap(object.Object, "stringData")
	changed := Patch{}
	for key, value := range data {
		if decoded, err := base64.StdEncoding.DecodeString(value); encoded && err == nil {
			value = string(decoded)
		}
		changed[key] = nudged(value)
	}
	for key, value := range plain {
		changed[key] = nudged(value)
	}
	switch {
	case len(changed) == 0:
		return nil
	case encoded:
		return Patch{"stringData": changed}
	default:
		return Patch{"data": changed}
	}
}

var plainWord = regexp.MustCompile(`^[A-Za-z][\w.:/@-]*$`)

// nudged lengthens a word or an address, counts a number up, and gives a file one more line.
func nudged(value string) string {
	if n, err := strconv.Atoi(value); err == nil {
		return strconv.Itoa(n + 1)
	}
	if b, err := strconv.ParseBool(value); err == nil {
		return strconv.FormatBool(!b)
	}
	if plainWord.MatchString(value) && !strings.ContainsAny(value[len(value)-1:], "0123456789") {
		return value + "-squall"
	}
	return value + "\n"
}

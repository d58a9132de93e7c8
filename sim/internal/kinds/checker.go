package kinds

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checker collects the causes of an Invalid reply. Clients see their order and
// wording, so both follow the real server's.
type checker struct{ errs field.ErrorList }

var (
	specPath   = field.NewPath("spec")
	statusPath = field.NewPath("status")
	namePath   = field.NewPath("metadata", "name")
)

func (c *checker) add(errs ...*field.Error) { c.errs = append(c.errs, errs...) }

func (c *checker) required(at *field.Path, detail string) { c.add(field.Required(at, detail)) }

func (c *checker) forbidden(at *field.Path, detail string) { c.add(field.Forbidden(at, detail)) }

func (c *checker) duplicate(at *field.Path, value any) { c.add(field.Duplicate(at, value)) }

func (c *checker) invalid(at *field.Path, value any, details ...string) {
	for _, detail := range details {
		c.add(field.Invalid(at, value, detail))
	}
}

// format checks text against one of apimachinery's formats.
func (c *checker) format(at *field.Path, text string, check func(string) []string) {
	if details := check(text); len(details) > 0 {
		c.invalid(at, text, details...)
	}
}

func (c *checker) optionalFormat(at *field.Path, text string, check func(string) []string) {
	if text != "" {
		c.format(at, text, check)
	}
}

func (c *checker) requiredFormat(at *field.Path, text string, check func(string) []string) {
	if c.present(at, text) {
		c.format(at, text, check)
	}
}

// present requires text, and says whether it is there.
func (c *checker) present(at *field.Path, text string) bool {
	if text == "" {
		c.required(at, "")
	}
	return text != ""
}

func (c *checker) labels(at *field.Path, labels map[string]string) {
	for _, key := range sortedKeys(labels) {
		c.format(at, key, isQualifiedName)
		c.format(at, labels[key], isLabelValue)
	}
}

func (c *checker) annotations(at *field.Path, annotations map[string]string) {
	errs := apivalidation.ValidateAnnotations(annotations, at)
	c.add(inTextOrder(errs)...)
}

func (c *checker) selector(at *field.Path, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	c.labels(at.Child("matchLabels"), selector.MatchLabels)
	for i, term := range selector.MatchExpressions {
		c.add(metavalidation.ValidateLabelSelectorRequirement(term, metavalidation.LabelSelectorValidationOptions{}, at.Child("matchExpressions").Index(i))...)
	}
}

func (c *checker) immutable(at *field.Path, value, old any) {
	c.add(apivalidation.ValidateImmutableField(value, old, at)...)
}

func (c *checker) portNumber(at *field.Path, port int32) {
	c.invalid(at, port, validation.IsValidPortNum(int(port))...)
}

func (c *checker) portNumberOrName(at *field.Path, port intstr.IntOrString) {
	if port.Type == intstr.Int {
		c.portNumber(at, port.IntVal)
	} else {
		c.format(at, port.StrVal, validation.IsValidPortName)
	}
}

// countOrPercent checks a value such as maxSurge.
func (c *checker) countOrPercent(at *field.Path, value *intstr.IntOrString) {
	switch {
	case value == nil:
	case value.Type == intstr.Int:
		notNegative(c, at, &value.IntVal)
	default:
		c.invalid(at, value, validation.IsValidPercent(value.StrVal)...)
	}
}

func (c *checker) atMostWhole(at *field.Path, value *intstr.IntOrString) {
	if value != nil && value.Type == intstr.String && amount(value) > 100 {
		c.invalid(at, value, "must not be greater than 100%")
	}
}

// amount is the number in a count or a percentage.
func amount(value *intstr.IntOrString) int {
	if value.Type == intstr.String && len(validation.IsValidPercent(value.StrVal)) == 0 {
		percent, _ := strconv.Atoi(strings.TrimSuffix(value.StrVal, "%"))
		return percent
	}
	return value.IntValue()
}

// notNegative checks a number, if it is set.
func notNegative[N int32 | int64](c *checker, at *field.Path, number *N) {
	if number != nil && *number < 0 {
		c.invalid(at, int64(*number), apivalidation.IsNegativeErrorMsg)
	}
}

func oneOf[S ~string](c *checker, at *field.Path, value S, supported ...S) {
	if !slices.Contains(supported, value) {
		c.add(field.NotSupported(at, value, supported))
	}
}

// seenBefore adds key to a short list and says whether it was there already.
func seenBefore[K comparable](seen *[]K, key K) bool {
	if slices.Contains(*seen, key) {
		return true
	}
	*seen = append(*seen, key)
	return false
}

// countSet counts the members of a union that are set.
func countSet(members ...bool) (count int) {
	for _, set := range members {
		if set {
			count++
		}
	}
	return count
}

// sortedKeys keeps map order out of replies.
func sortedKeys[K ~string, V any](m map[K]V) []K {
	if len(m) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}

// inTextOrder sorts causes that a library found by ranging over a map.
func inTextOrder(errs field.ErrorList) field.ErrorList {
	slices.SortFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return errs
}

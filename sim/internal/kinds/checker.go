package kinds

import (
	"fmt"
	"maps"
	"reflect"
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
	specPath        = field.NewPath("spec")
	statusPath      = field.NewPath("status")
	annotationsPath = field.NewPath("metadata", "annotations")
	namePath        = field.NewPath("metadata", "name")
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

// formatIfSet checks an optional field, which may not be empty if it is there.
func (c *checker) formatIfSet(at *field.Path, text *string, check func(string) []string) {
	if text != nil {
		c.format(at, *text, check)
	}
}

func (c *checker) formats(list *field.Path, texts []string, check func(string) []string) {
	for i, text := range texts {
		c.format(list.Index(i), text, check)
	}
}

// ip checks an address, and says whether it is one.
func (c *checker) ip(at *field.Path, text string) bool {
	errs := validation.IsValidIPForLegacyField(at, text, false, nil)
	c.add(errs...)
	return len(errs) == 0
}

func (c *checker) cidr(at *field.Path, text string) {
	c.add(validation.IsValidCIDRForLegacyField(at, text, false, nil)...)
}

// given is a field, and whether an object sets it.
type given struct {
	name string
	set  bool
}

// refuse forbids those of the fields that are set.
func (c *checker) refuse(parent *field.Path, why string, fields ...given) {
	for _, f := range fields {
		if f.set {
			c.forbidden(parent.Child(f.name), why)
		}
	}
}

// fieldsSet lists the fields of an API struct by their JSON names, but for some.
func fieldsSet[T any](object T, except ...string) (fields []given) {
	value := reflect.ValueOf(object)
	for i := range value.NumField() {
		if name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ","); !slices.Contains(except, name) {
			fields = append(fields, given{name, !value.Field(i).IsZero()})
		}
	}
	return fields
}

// count is a number in a status.
type count struct {
	name  string
	value int32
}

func (c *checker) counts(counts ...count) {
	for _, n := range counts {
		if n.value < 0 {
			c.invalid(statusPath.Child(n.name), n.value, apivalidation.IsNegativeErrorMsg)
		}
	}
}

func (c *checker) positive(at *field.Path, number int32) {
	if number <= 0 {
		c.invalid(at, number, "must be greater than zero")
	}
}

func (c *checker) atMost(at *field.Path, number *int32, limit int32, why string) {
	if number != nil && *number > limit {
		c.invalid(at, *number, fmt.Sprintf("must be less than or equal to %d%s", limit, why))
	}
}

func (c *checker) atMostMany(list *field.Path, length, limit int) {
	if length > limit {
		c.add(field.TooMany(list, length, limit))
	}
}

func (c *checker) atMostLong(at *field.Path, text string, limit int) {
	if len(text) > limit {
		c.add(field.TooLong(at, "", limit))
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

func optionalOneOf[S ~string](c *checker, at *field.Path, value *S, supported ...S) {
	if value != nil {
		oneOf(c, at, *value, supported...)
	}
}

// requiredOneOf tells a missing value from an unknown one.
func requiredOneOf[S ~string](c *checker, at *field.Path, value S, missing string, supported ...S) {
	if value == "" {
		c.required(at, missing)
	} else {
		oneOf(c, at, value, supported...)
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

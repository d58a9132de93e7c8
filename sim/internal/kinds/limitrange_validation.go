package kinds

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func validateLimitRange(c *checker, r *corev1.LimitRange) {
	var types []corev1.LimitType
	for i, item := range r.Spec.Limits {
		at := specPath.Child("limits").Index(i)
		c.format(at.Child("type"), string(item.Type), isQualifiedName)
		if !strings.Contains(string(item.Type), "/") && outside("Pod Container PersistentVolumeClaim", item.Type) {
			c.invalid(at.Child("type"), item.Type, "must be a standard limit type or fully qualified")
		}
		if seenBefore(&types, item.Type) {
			c.duplicate(at.Child("type"), item.Type)
		}
		checkName := func(at *field.Path, name corev1.ResourceName) { c.resourceName(at, name) }
		switch item.Type {
		case corev1.LimitTypePod:
			c.refuse(at, "may not be specified when `type` is 'Pod'", given{"default", len(item.Default) > 0}, given{"defaultRequest", len(item.DefaultRequest) > 0})
			item.Default, item.DefaultRequest, checkName = nil, nil, c.containerResourceName
		case corev1.LimitTypeContainer:
			checkName = c.containerResourceName
		case corev1.LimitTypePersistentVolumeClaim:
			if !slices.Contains(append(sortedKeys(item.Min), sortedKeys(item.Max)...), corev1.ResourceStorage) {
				c.required(at.Child("limits"), "either minimum or maximum storage value is required, but neither was provided")
			}
		}
		c.limitAmounts(at, &item, checkName)
	}
}

func (c *checker) limitAmounts(at *field.Path, item *corev1.LimitRangeItem, checkName func(*field.Path, corev1.ResourceName)) {
	lists := map[string]corev1.ResourceList{"min": item.Min, "max": item.Max, "default": item.Default, "defaultRequest": item.DefaultRequest, "maxLimitRequestRatio": item.MaxLimitRequestRatio}
	for _, list := range sortedKeys(lists) {
		for _, name := range sortedKeys(lists[list]) {
			checkName(at.Child(list).Key(string(name)), name)
		}
	}
	for _, order := range []struct{ lower, higher, blamed string }{
		{"min", "max", "min"}, {"min", "defaultRequest", "defaultRequest"}, {"defaultRequest", "max", "defaultRequest"},
		{"defaultRequest", "default", "defaultRequest"}, {"min", "default", "default"}, {"default", "max", "default"},
	} {
		for _, name := range sortedKeys(lists[order.lower]) {
			low := lists[order.lower][name]
			if high, ok := lists[order.higher][name]; ok && low.Cmp(high) > 0 {
				c.invalid(at.Child(order.blamed).Key(string(name)), text(lists[order.blamed][name]),
					fmt.Sprintf("%s value %s is greater than %s value %s", order.lower, text(low), order.higher, text(high)))
			}
		}
	}
	for _, name := range sortedKeys(item.MaxLimitRequestRatio) {
		ratio, at := item.MaxLimitRequestRatio[name], at.Child("maxLimitRequestRatio").Key(string(name))
		least, hasLeast := item.Min[name]
		if most, ok := item.Max[name]; ratio.CmpInt64(1) < 0 {
			c.invalid(at, text(ratio), fmt.Sprintf("ratio %s is less than 1", text(ratio)))
		} else if widest := float64(most.MilliValue()) / float64(least.MilliValue()); ok && hasLeast && float64(ratio.MilliValue())/1000 > widest {
			c.invalid(at, text(ratio), fmt.Sprintf("ratio %s is greater than max/min = %f", text(ratio), widest))
		}
	}
	for _, name := range sortedKeys(item.DefaultRequest) {
		request := item.DefaultRequest[name]
		if limit, ok := item.Default[name]; ok && (isExtended(name) || isHugePages(name)) && limit.Cmp(request) != 0 {
			c.invalid(at.Child("defaultRequest").Key(string(name)), text(request), fmt.Sprintf("default value %s must equal to defaultRequest value %s in %s", text(limit), text(request), name))
		}
	}
}

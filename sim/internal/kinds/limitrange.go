package kinds

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/squall/squall/sim/internal/podspec"
	"github.com/squall/squall/sim/trace"
)

var limitRangeRules = rules[*corev1.LimitRange]{
	defaults: func(r *corev1.LimitRange) {
		for i := range r.Spec.Limits {
			if item := &r.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
				item.Default = withMissing(item.Default, item.Max)
				item.DefaultRequest = withMissing(withMissing(item.DefaultRequest, item.Default), item.Min)
			}
			item := r.Spec.Limits[i]
			roundResources(item.Min, item.Max, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio)
		}
	},
	validate: validateLimitRange,
}

// limitsOn returns the namespace's limits of one type.
func limitsOn(kind corev1.LimitType, namespace string, cluster Reader) (items []corev1.LimitRangeItem) {
	for _, object := range cluster.List(trace.Ref{Resource: "limitranges", Namespace: namespace}) {
		for _, item := range object.(*corev1.LimitRange).Spec.Limits {
			if item.Type == kind {
				items = append(items, item)
			}
		}
	}
	return items
}

// applyLimitDefaults is the half of the LimitRanger plugin that changes a new pod.
func applyLimitDefaults(pod *corev1.Pod, cluster Reader) {
	for _, item := range limitsOn(corev1.LimitTypeContainer, pod.Namespace, cluster) {
		var done []string
		fill := func(list *corev1.ResourceList, defaults corev1.ResourceList, what string) {
			var names []string
			for _, name := range sortedKeys(defaults) {
				if _, ok := (*list)[name]; !ok {
					names = append(names, string(name))
				}
			}
			if len(names) > 0 {
				*list, done = withMissing(*list, defaults), append(done, strings.Join(names, ", ")+what)
			}
		}
		each := func(noun string, containers []corev1.Container) {
			for i := range containers {
				container := &containers[i]
				fill(&container.Resources.Requests, item.DefaultRequest, " request for "+noun+container.Name)
				fill(&container.Resources.Limits, item.Default, " limit for "+noun+container.Name)
			}
		}
		each("container ", pod.Spec.Containers)
		each("init container ", pod.Spec.InitContainers)
		if len(done) > 0 {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/limit-ranger", "LimitRanger plugin set: "+strings.Join(done, "; "))
		}
	}
}

func podWithinLimits(pod *corev1.Pod, cluster Reader) error {
	var errs []error
	for _, item := range limitsOn(corev1.LimitTypeContainer, pod.Namespace, cluster) {
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			errs = append(errs, outOfRange(item, container.Resources.Requests, container.Resources.Limits)...)
		}
	}
	for _, item := range limitsOn(corev1.LimitTypePod, pod.Namespace, cluster) {
		errs = append(errs, outOfRange(item, podspec.Requests(&pod.Spec), podspec.Limits(&pod.Spec))...)
	}
	return utilerrors.NewAggregate(errs)
}

func claimWithinLimits(claim, old *corev1.PersistentVolumeClaim, cluster Reader) error {
	if old != nil && old.DeletionTimestamp != nil {
		return nil
	}
	var errs []error
	for _, item := range limitsOn(corev1.LimitTypePersistentVolumeClaim, claim.Namespace, cluster) {
		errs = append(errs, outOfRange(item, claim.Spec.Resources.Requests, nil)...)
	}
	return utilerrors.NewAggregate(errs)
}

// outOfRange holds requests and limits to one item. A claim has only requests.
func outOfRange(item corev1.LimitRangeItem, requests, limits corev1.ResourceList) (errs []error) {
	type amounts struct {
		noun string
		list corev1.ResourceList
	}
	// The first of the amounts must be there.
	check := func(bound string, bounds corev1.ResourceList, beyond int, sides ...amounts) {
		for _, name := range sortedKeys(bounds) {
			rule := fmt.Sprintf("%s %s usage per %s is %s", bound, name, item.Type, text(bounds[name]))
			for i, side := range sides {
				if amount, ok := side.list[name]; !ok && i == 0 {
					errs = append(errs, fmt.Errorf("%s.  No %s is specified", rule, side.noun))
					break
				} else if ok && amount.Cmp(bounds[name]) == beyond {
					errs = append(errs, fmt.Errorf("%s, but %s is %s", rule, side.noun, text(amount)))
					break
				}
			}
		}
	}
	requested, limited := amounts{"request", requests}, amounts{"limit", limits}
	check("minimum", item.Min, -1, requested, limited)
	if item.Type == corev1.LimitTypePersistentVolumeClaim {
		check("maximum", item.Max, 1, requested)
		return errs
	}
	check("maximum", item.Max, 1, limited, requested)
	for _, name := range sortedKeys(item.MaxLimitRequestRatio) {
		most, request, limit := item.MaxLimitRequestRatio[name], requests[name], limits[name]
		rule := fmt.Sprintf("%s max limit to request ratio per %s is %s", name, item.Type, text(most))
		switch ratio := float64(limit.MilliValue()) / float64(request.MilliValue()); {
		case request.IsZero():
			errs = append(errs, fmt.Errorf("%s, but no request is specified or request is 0", rule))
		case limit.IsZero():
			errs = append(errs, fmt.Errorf("%s, but no limit is specified or limit is 0", rule))
		case ratio*1000 > float64(most.MilliValue()):
			errs = append(errs, fmt.Errorf("%s, but provided ratio is %f", rule, ratio))
		}
	}
	return errs
}

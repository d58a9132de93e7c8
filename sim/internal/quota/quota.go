// Package quota works out what objects use of a ResourceQuota, for admission and for the controller.
package quota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/internal/podspec"
	"github.com/squall/squall/sim/trace"
)

const (
	countPrefix = "count/"
	classInfix  = ".storageclass.storage.k8s.io/"
)

var (
	pods     = schema.GroupResource{Resource: "pods"}
	services = schema.GroupResource{Resource: "services"}
	claims   = schema.GroupResource{Resource: "persistentvolumeclaims"}
)

// Subject is the collection whose objects use up one of a quota's resources.
func Subject(name corev1.ResourceName) schema.GroupResource {
	if counted, ok := strings.CutPrefix(string(name), countPrefix); ok {
		return schema.ParseGroupResource(counted)
	}
	switch name {
	case corev1.ResourceConfigMaps, corev1.ResourceSecrets, corev1.ResourceQuotas, corev1.ResourceReplicationControllers:
		return schema.GroupResource{Resource: string(name)}
	case corev1.ResourceServices, corev1.ResourceServicesNodePorts, corev1.ResourceServicesLoadBalancers:
		return services
	case corev1.ResourcePersistentVolumeClaims, corev1.ResourceRequestsStorage:
		return claims
	}
	if strings.Contains(string(name), classInfix) {
		return claims
	}
	return pods
}

// Used adds up what the objects of the quota's namespace use of each resource in hard.
func Used(q *corev1.ResourceQuota, hard corev1.ResourceList, list func(trace.Ref) []trace.Object) corev1.ResourceList {
	used, totals := corev1.ResourceList{}, map[schema.GroupResource]corev1.ResourceList{}
	for name := range hard {
		subject := Subject(name)
		if totals[subject] == nil {
			totals[subject] = corev1.ResourceList{}
			for _, object := range list(trace.Ref{Group: subject.Group, Resource: subject.Resource, Namespace: q.Namespace}) {
				podspec.Add(totals[subject], Usage(q, subject, object))
			}
		}
		used[name] = totals[subject][name]
	}
	return used
}

// Usage is what one object of a collection counts for. It is nil if the quota's scopes leave the object out.
func Usage(q *corev1.ResourceQuota, subject schema.GroupResource, object trace.Object) corev1.ResourceList {
	if !inScope(q, object) {
		return nil
	}
	usage := corev1.ResourceList{corev1.ResourceName(countPrefix + subject.String()): number(1)}
	if subject.Group == "" {
		usage[corev1.ResourceName(subject.Resource)] = number(1)
	}
	switch o := object.(type) {
	case *corev1.Pod:
		if o.Status.Phase == corev1.PodSucceeded || o.Status.Phase == corev1.PodFailed {
			delete(usage, corev1.ResourcePods)
			break
		}
		for name, quantity := range podspec.Requests(&o.Spec) {
			usage[name], usage["requests."+name] = quantity, quantity
		}
		for name, quantity := range podspec.Limits(&o.Spec) {
			usage["limits."+name] = quantity
		}
	case *corev1.Service:
		maps.Copy(usage, serviceUsage(&o.Spec))
	case *corev1.PersistentVolumeClaim:
		usage[corev1.ResourceRequestsStorage] = o.Spec.Resources.Requests[corev1.ResourceStorage]
		if class := ptr.Deref(o.Spec.StorageClassName, ""); class != "" {
			prefix := corev1.ResourceName(class + classInfix)
			usage[prefix+corev1.ResourcePersistentVolumeClaims], usage[prefix+corev1.ResourceRequestsStorage] = number(1), usage[corev1.ResourceRequestsStorage]
		}
	}
	return usage
}

func number(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

func serviceUsage(spec *corev1.ServiceSpec) corev1.ResourceList {
	ports := 0
	for _, port := range spec.Ports {
		if port.NodePort != 0 {
			ports++
		}
	}
	usage := corev1.ResourceList{corev1.ResourceServicesNodePorts: number(ports)}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		usage[corev1.ResourceServicesLoadBalancers] = number(1)
	}
	return usage
}

func inScope(q *corev1.ResourceQuota, object trace.Object) bool {
	scopes := slices.Clone(ptr.Deref(q.Spec.ScopeSelector, corev1.ScopeSelector{}).MatchExpressions)
	for _, name := range q.Spec.Scopes {
		scopes = append(scopes, corev1.ScopedResourceSelectorRequirement{ScopeName: name, Operator: corev1.ScopeSelectorOpExists})
	}
	return !slices.ContainsFunc(scopes, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !matches(scope, object) })
}

func matches(scope corev1.ScopedResourceSelectorRequirement, object trace.Object) bool {
	if claim, ok := object.(*corev1.PersistentVolumeClaim); ok {
		return scope.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass && selects(scope, ptr.Deref(claim.Spec.VolumeAttributesClassName, ""))
	}
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return false
	}
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating:
		return (pod.Spec.ActiveDeadlineSeconds != nil) == (scope.ScopeName == corev1.ResourceQuotaScopeTerminating)
	case corev1.ResourceQuotaScopeBestEffort, corev1.ResourceQuotaScopeNotBestEffort:
		return (pod.Status.QOSClass == corev1.PodQOSBestEffort) == (scope.ScopeName == corev1.ResourceQuotaScopeBestEffort)
	case corev1.ResourceQuotaScopePriorityClass:
		return selects(scope, pod.Spec.PriorityClassName)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return slices.ContainsFunc(podspec.AffinityTerms(&pod.Spec), func(term corev1.PodAffinityTerm) bool {
			return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
		})
	}
	return false
}

func selects(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return slices.Contains(scope.Values, class)
	case corev1.ScopeSelectorOpNotIn:
		return !slices.Contains(scope.Values, class)
	default:
		return (class != "") == (scope.Operator == corev1.ScopeSelectorOpExists)
	}
}

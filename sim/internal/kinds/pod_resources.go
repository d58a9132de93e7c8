package kinds

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/podspec"
)

// text takes a copy, because printing a quantity writes to it.
func text(quantity resource.Quantity) string { return quantity.String() }

// isExtended is true of a vendor's resource, such as a GPU.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

func isCompute(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory
}

func (c *checker) resources(at *field.Path, resources *corev1.ResourceRequirements, checkName func(*field.Path, corev1.ResourceName)) {
	limits, requests := sortedKeys(resources.Limits), sortedKeys(resources.Requests)
	for _, name := range limits {
		key := at.Child("limits").Key(string(name))
		checkName(key, name)
		c.resourceAmount(key, name, resources.Limits[name])
	}
	for _, name := range requests {
		request, key := resources.Requests[name], at.Child("requests").Key(string(name))
		checkName(key, name)
		c.resourceAmount(key, name, request)
		limit, limited := resources.Limits[name]
		switch exact := isExtended(name) || isHugePages(name); {
		case exact && !limited:
			c.required(at.Child("limits"), "Limit must be set for non overcommitable resources")
		case exact && request.Cmp(limit) != 0:
			c.invalid(at.Child("requests"), text(request), fmt.Sprintf("must be equal to %s limit of %s", name, text(limit)))
		case limited && request.Cmp(limit) > 0:
			c.invalid(at.Child("requests"), text(request), fmt.Sprintf("must be less than or equal to %s limit of %s", name, text(limit)))
		}
	}
	if names := slices.Concat(limits, requests); slices.ContainsFunc(names, isHugePages) && !slices.ContainsFunc(names, isCompute) {
		c.forbidden(at, "HugePages require cpu or memory")
	}
}

// resourceName says whether the name is one that any object may use.
func (c *checker) resourceName(at *field.Path, name corev1.ResourceName) bool {
	before := len(c.errs)
	c.format(at, string(name), isQualifiedName)
	if len(c.errs) == before && !strings.Contains(string(name), "/") && !isStandardResource(name) {
		c.invalid(at, name, "must be a standard resource type or fully qualified")
	}
	return len(c.errs) == before
}

func isStandardResource(name corev1.ResourceName) bool {
	bare := corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(name), "requests."), "limits."))
	return isCompute(bare) || isHugePages(bare) || bare == corev1.ResourceEphemeralStorage || bare == corev1.ResourceStorage ||
		slices.Contains(countedResources, name)
}

// countedResources are the objects that a quota can limit by a short name.
var countedResources = []corev1.ResourceName{
	corev1.ResourcePods, corev1.ResourceQuotas, corev1.ResourceServices, corev1.ResourceReplicationControllers, corev1.ResourceSecrets,
	corev1.ResourceConfigMaps, corev1.ResourcePersistentVolumeClaims, corev1.ResourceServicesNodePorts, corev1.ResourceServicesLoadBalancers,
}

func (c *checker) containerResourceName(at *field.Path, name corev1.ResourceName) {
	if isCompute(name) || name == corev1.ResourceEphemeralStorage {
		return
	}
	valid := c.resourceName(at, name)
	switch {
	case isExtended(name) && (!valid || strings.HasPrefix(string(name), corev1.DefaultResourceRequestsPrefix)):
		c.invalid(at, name, "doesn't follow extended resource name standard")
	case !strings.Contains(string(name), "/") && !isHugePages(name):
		c.invalid(at, name, "must be a standard resource for containers")
	}
}

func (c *checker) resourceAmount(at *field.Path, name corev1.ResourceName, quantity resource.Quantity) {
	if quantity.Sign() < 0 {
		c.invalid(at, text(quantity), apivalidation.IsNegativeErrorMsg)
	}
	if (isExtended(name) || slices.Contains(countedResources, name)) && quantity.MilliValue()%1000 != 0 {
		c.invalid(at, text(quantity), "must be an integer")
	}
	if size, ok := strings.CutPrefix(string(name), corev1.ResourceHugePagesPrefix); ok {
		if page, err := resource.ParseQuantity(size); err != nil || page.Value() <= 0 || quantity.Value()%page.Value() != 0 {
			c.invalid(at, text(quantity), fmt.Sprintf("%s is not positive integer multiple of %s", text(quantity), name))
		}
	}
}

// podResources checks the resources that a pod's containers share.
func (c *checker) podResources(at *field.Path, spec *corev1.PodSpec) {
	if runsOn(spec, corev1.Windows) {
		c.forbidden(at, "may not be set for a windows pod")
		return
	}
	shared := spec.Resources
	c.refuse(at, "claims may not be set for Resources at pod-level", given{"claims", shared.Claims != nil})
	c.resources(at, shared, func(at *field.Path, name corev1.ResourceName) {
		if c.resourceName(at, name) && !isHugePages(name) {
			oneOf(c, at, name, corev1.ResourceCPU, corev1.ResourceHugePagesPrefix, corev1.ResourceMemory)
		}
	})
	c.claimUses(at.Child("claims"), shared.Claims, spec.ResourceClaims)
	needed := podspec.ContainerRequests(spec)
	for _, name := range sortedKeys(needed) {
		if request, ok := shared.Requests[name]; ok && request.Cmp(needed[name]) < 0 {
			c.invalid(at.Child("requests").Key(string(name)), text(request), "must be greater than or equal to aggregate container requests of "+text(needed[name]))
		}
	}
	for i := range spec.Containers {
		limits := spec.Containers[i].Resources.Limits
		for _, name := range sortedKeys(limits) {
			if limit, ok := shared.Limits[name]; ok && limit.Cmp(limits[name]) < 0 {
				c.invalid(at.Child("containers").Index(i).Key(string(name)).Child("limits"), text(limits[name]), "must be less than or equal to pod limits of "+text(limit))
			}
		}
	}
}

func (c *checker) resourceClaims(list *field.Path, claims []corev1.PodResourceClaim) {
	var names []string
	for i, claim := range claims {
		at := list.Index(i)
		if c.requiredFormat(at.Child("name"), claim.Name, isDNSLabel); claim.Name != "" && seenBefore(&names, claim.Name) {
			c.duplicate(at.Child("name"), claim.Name)
		}
		switch countSet(claim.ResourceClaimName != nil, claim.ResourceClaimTemplateName != nil) {
		case 0:
			c.invalid(at, claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
		case 2:
			c.invalid(at, claim, "at most one of `resourceClaimName` or `resourceClaimTemplateName` may be specified")
		}
		c.formatIfSet(at.Child("resourceClaimName"), claim.ResourceClaimName, isDNSSubdomain)
		c.formatIfSet(at.Child("resourceClaimTemplateName"), claim.ResourceClaimTemplateName, isDNSSubdomain)
	}
}

func (c *checker) claimUses(list *field.Path, uses []corev1.ResourceClaim, claims []corev1.PodResourceClaim) {
	for i, use := range uses {
		at := list.Index(i)
		if !c.present(at, use.Name) {
			continue
		}
		c.optionalFormat(at.Child("request"), use.Request, isDNSLabel)
		if slices.ContainsFunc(uses[:i], func(earlier corev1.ResourceClaim) bool {
			return earlier.Name == use.Name && (earlier.Request == use.Request || earlier.Request == "" || use.Request == "")
		}) {
			c.duplicate(at, use.Name)
		}
		if !slices.ContainsFunc(claims, func(claim corev1.PodResourceClaim) bool { return claim.Name == use.Name }) {
			missing := field.NotFound(at, use.Name)
			missing.Detail = "must be one of the names in pod.spec.resourceClaims"
			c.add(missing)
		}
	}
}

func (c *checker) resizePolicy(at *field.Path, policies []corev1.ContainerResizePolicy, restart corev1.RestartPolicy) {
	var names []corev1.ResourceName
	for i, policy := range policies {
		if seenBefore(&names, policy.ResourceName) {
			c.duplicate(at.Index(i), policy.ResourceName)
		}
		requiredOneOf(c, at, policy.ResourceName, "", corev1.ResourceCPU, corev1.ResourceMemory)
		requiredOneOf(c, at, policy.RestartPolicy, "", corev1.NotRequired, corev1.RestartContainer)
		if restart == corev1.RestartPolicyNever && policy.RestartPolicy != corev1.NotRequired {
			c.invalid(at, policy.RestartPolicy, "must be 'NotRequired' when `restartPolicy` is 'Never'")
		}
	}
}

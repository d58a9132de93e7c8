package kinds

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var namespaceRules = rules[*corev1.Namespace]{
	defaults: defaultNamespace,
	prepareCreate: func(n *corev1.Namespace) {
		defaultNamespace(n) // A generated name is known only now.
		if !slices.Contains(n.Spec.Finalizers, corev1.FinalizerKubernetes) {
			n.Spec.Finalizers = append(n.Spec.Finalizers, corev1.FinalizerKubernetes)
		}
	},
	prepareUpdate: func(n, old *corev1.Namespace) { n.Spec.Finalizers = slices.Clone(old.Spec.Finalizers) },
	validate:      func(c *checker, n *corev1.Namespace) { c.podSecurityLabels(n.Labels) },
	validateStatus: func(c *checker, n, _ *corev1.Namespace) {
		at := statusPath.Child("Phase")
		if n.DeletionTimestamp == nil && n.Status.Phase != corev1.NamespaceActive {
			c.invalid(at, n.Status.Phase, "may only be 'Active' if `deletionTimestamp` is empty")
		}
		if n.DeletionTimestamp != nil && n.Status.Phase != corev1.NamespaceTerminating {
			c.invalid(at, n.Status.Phase, "may only be 'Terminating' if `deletionTimestamp` is not empty")
		}
	},
	fields:  map[string]func(*corev1.Namespace) string{"status.phase": namespacePhase},
	columns: []column[*corev1.Namespace]{{"Status", namespacePhase}},
}

func namespacePhase(n *corev1.Namespace) string { return string(n.Status.Phase) }

func defaultNamespace(n *corev1.Namespace) {
	orDefault(&n.Status.Phase, corev1.NamespaceActive)
	if n.Name == "" {
		return
	}
	if n.Labels == nil {
		n.Labels = map[string]string{}
	}
	n.Labels[corev1.LabelMetadataName] = n.Name
}

func validateNode(c *checker, node *corev1.Node) {
	var seen []corev1.Taint
	for i, taint := range node.Spec.Taints {
		at := field.NewPath("metadata", "taints").Index(i) // the real server's path
		c.format(at.Child("key"), taint.Key, isQualifiedName)
		c.format(at.Child("value"), taint.Value, isLabelValue)
		requiredOneOf(c, at.Child("effect"), taint.Effect, "", corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
		if seenBefore(&seen, corev1.Taint{Key: taint.Key, Effect: taint.Effect}) {
			twice := field.Duplicate(at, taint)
			twice.Detail = "taints must be unique by key and effect pair"
			c.add(twice)
		}
	}
	for i, cidr := range node.Spec.PodCIDRs {
		c.cidr(specPath.Child("podCIDRs").Index(i), cidr)
	}
}

var nodeRules = rules[*corev1.Node]{
	validate: validateNode,
	validateUpdate: func(c *checker, node, old *corev1.Node) {
		validateNode(c, node)
		spec, was := &node.Spec, &old.Spec
		c.refuse(specPath, "node updates may not change it except from \"\" to valid",
			given{"podCIDRs", len(was.PodCIDRs) > 0 && !slices.Equal(spec.PodCIDRs, was.PodCIDRs)}, given{"providerID", was.ProviderID != "" && spec.ProviderID != was.ProviderID})
		c.refuse(specPath, "may not be updated", given{"externalID", spec.DoNotUseExternalID != was.DoNotUseExternalID})
	},
	defaults: func(n *corev1.Node) {
		switch spec := &n.Spec; {
		case spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR):
			spec.PodCIDRs = []string{spec.PodCIDR}
		case len(spec.PodCIDRs) > 0:
			spec.PodCIDR = spec.PodCIDRs[0]
		}
		n.Spec.ConfigSource = nil // the feature is gone
		if n.Status.Allocatable == nil {
			n.Status.Allocatable = n.Status.Capacity.DeepCopy()
		}
	},
	fields: map[string]func(*corev1.Node) string{
		"spec.unschedulable": func(n *corev1.Node) string { return strconv.FormatBool(n.Spec.Unschedulable) },
	},
	columns: []column[*corev1.Node]{{"Status", nodeStatusCell}, {"Roles", nodeRolesCell}},
}

func nodeStatusCell(node *corev1.Node) string {
	word := "Unknown"
	for _, condition := range node.Status.Conditions {
		switch {
		case condition.Type != corev1.NodeReady:
		case condition.Status == corev1.ConditionTrue:
			word = "Ready"
		default:
			word = "NotReady"
		}
	}
	if node.Spec.Unschedulable {
		word += ",SchedulingDisabled"
	}
	return word
}

func nodeRolesCell(node *corev1.Node) string {
	var roles []string
	for _, key := range sortedKeys(node.Labels) {
		if role, ok := strings.CutPrefix(key, "node-role.kubernetes.io/"); ok {
			roles = append(roles, role)
		}
	}
	return cmp.Or(strings.Join(roles, ","), none)
}

var leaseRules = rules[*coordinationv1.Lease]{
	// The feature gate for coordinated elections is off.
	defaults: func(lease *coordinationv1.Lease) { lease.Spec.Strategy, lease.Spec.PreferredHolder = nil, nil },
	validate: func(c *checker, lease *coordinationv1.Lease) {
		if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil && *seconds <= 0 {
			c.invalid(specPath.Child("leaseDurationSeconds"), *seconds, "must be greater than 0")
		}
		notNegative(c, specPath.Child("leaseTransitions"), lease.Spec.LeaseTransitions)
	},
	columns: []column[*coordinationv1.Lease]{
		{"Holder", func(lease *coordinationv1.Lease) string { return valueOf(lease.Spec.HolderIdentity) }},
	},
}

var priorityClassRules = rules[*schedulingv1.PriorityClass]{
	defaults: func(p *schedulingv1.PriorityClass) { orPoint(&p.PreemptionPolicy, corev1.PreemptLowerPriority) },
	validate: func(c *checker, p *schedulingv1.PriorityClass) {
		const highest = 1_000_000_000
		if value, known := systemPriorities[p.Name]; strings.HasPrefix(p.Name, "system-") && (!known || value != p.Value) {
			c.forbidden(namePath, "priority class names with 'system-' prefix are reserved for system use only")
		} else if !known && p.Value > highest {
			c.forbidden(field.NewPath("value"), "maximum allowed value of a user defined priority is "+strconv.Itoa(highest))
		}
		requiredOneOf(c, field.NewPath("preemptionPolicy"), valueOf(p.PreemptionPolicy), "", corev1.PreemptLowerPriority, corev1.PreemptNever)
	},
	validateUpdate: func(c *checker, p, old *schedulingv1.PriorityClass) {
		if p.Value != old.Value {
			c.forbidden(field.NewPath("value"), "may not be changed in an update.")
		}
		c.immutable(field.NewPath("preemptionPolicy"), p.PreemptionPolicy, old.PreemptionPolicy)
	},
}

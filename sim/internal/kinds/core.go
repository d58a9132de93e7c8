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

var nodeRules = rules[*corev1.Node]{
	defaults: func(n *corev1.Node) {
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

var quotaRules = rules[*corev1.ResourceQuota]{
	defaults: func(q *corev1.ResourceQuota) { roundResources(q.Spec.Hard) },
}

var leaseRules = rules[*coordinationv1.Lease]{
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
	validateUpdate: func(c *checker, p, old *schedulingv1.PriorityClass) {
		if p.Value != old.Value {
			c.forbidden(field.NewPath("value"), "may not be changed in an update.")
		}
		c.immutable(field.NewPath("preemptionPolicy"), p.PreemptionPolicy, old.PreemptionPolicy)
	},
}

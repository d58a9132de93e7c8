package cluster

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim/trace"
)

// roleAggregation fills in the rules of each ClusterRole that has an aggregation rule.
type roleAggregation struct {
	component
	queue *queue[struct{}]
	// needed is set from the first such role on.
	needed bool
}

func newRoleAggregation(c component) observer {
	a := &roleAggregation{component: c}
	a.queue = newQueue(c, a.sync)
	return a
}

func (a *roleAggregation) observe(change *trace.Change) {
	if role, ok := change.Object.(*rbacv1.ClusterRole); ok {
		if a.needed = a.needed || role.AggregationRule != nil; a.needed {
			a.queue.add(struct{}{})
		}
	}
}

func (a *roleAggregation) sync(struct{}) error {
	roles := list[*rbacv1.ClusterRole](a.api, clusterRoleKind, "")
	for i, role := range roles {
		if role.AggregationRule == nil {
			continue
		}
		if rules := aggregatedRules(role, roles); !same(rules, role.Rules) {
			var err error
			if roles[i], err = edit(a.component, clusterRoleKind, "", role, func(r *rbacv1.ClusterRole) { r.Rules = rules }); err != nil {
				return err
			}
		}
	}
	return nil
}

func aggregatedRules(role *rbacv1.ClusterRole, all []*rbacv1.ClusterRole) (rules []rbacv1.PolicyRule) {
	for _, selector := range role.AggregationRule.ClusterRoleSelectors {
		matcher := compile(&selector)
		for _, other := range all {
			if other == role || !matcher.Matches(labels.Set(other.Labels)) {
				continue
			}
			for _, rule := range other.Rules {
				if !slices.ContainsFunc(rules, func(r rbacv1.PolicyRule) bool { return same(r, rule) }) {
					rules = append(rules, *rule.DeepCopy())
				}
			}
		}
	}
	return rules
}

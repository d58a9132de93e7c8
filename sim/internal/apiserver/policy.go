package apiserver

import (
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/squall/squall/sim/trace"
)

// reportPolicies names each ValidatingAdmissionPolicy that could have refused the
// write. Their expressions are not evaluated, so the write goes through.
func (w *write) reportPolicies(r review) {
	s := w.server
	for _, e := range s.store.List(trace.Ref{Group: registrationv1.GroupName, Resource: "validatingadmissionpolicybindings"}) {
		binding := &e.Object.(*registrationv1.ValidatingAdmissionPolicyBinding).Spec
		policy, found := s.Get(trace.Ref{Group: registrationv1.GroupName, Resource: "validatingadmissionpolicies", Name: binding.PolicyName}).(*registrationv1.ValidatingAdmissionPolicy)
		if found && slices.Contains(binding.ValidationActions, registrationv1.Deny) && s.options.OnUnmodelled != nil &&
			w.concerns(policy.Spec.MatchConstraints, r) && w.concerns(binding.MatchResources, r) {
			s.options.OnUnmodelled("the ValidatingAdmissionPolicy " + policy.Name)
		}
	}
}

func (w *write) concerns(match *registrationv1.MatchResources, r review) bool {
	if match == nil {
		return true
	}
	covered := func(rule registrationv1.NamedRuleWithOperations) bool {
		hook := &registrationv1.ValidatingWebhook{
			Rules: []registrationv1.RuleWithOperations{rule.RuleWithOperations}, MatchPolicy: match.MatchPolicy,
			NamespaceSelector: match.NamespaceSelector, ObjectSelector: match.ObjectSelector,
		}
		return w.match(webhook{ValidatingWebhook: hook}, r) != nil && (len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, w.name))
	}
	selected := w.inNamespaces(match.NamespaceSelector, r) && (selects(match.ObjectSelector, r.object) || selects(match.ObjectSelector, r.old))
	return selected && !slices.ContainsFunc(match.ExcludeResourceRules, covered) && (len(match.ResourceRules) == 0 || slices.ContainsFunc(match.ResourceRules, covered))
}

package apiserver

import (
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim/trace"
)

var (
	mutatingConfigurations   = trace.Ref{Group: registrationv1.GroupName, Resource: "mutatingwebhookconfigurations"}
	validatingConfigurations = trace.Ref{Group: registrationv1.GroupName, Resource: "validatingwebhookconfigurations"}
)

// webhook is an admission webhook of either sort.
type webhook struct {
	*registrationv1.ValidatingWebhook
	mutating, reinvoke bool
}

func (s *Server) hasWebhooks() bool {
	return len(s.store.List(mutatingConfigurations))+len(s.store.List(validatingConfigurations)) > 0
}

func (s *Server) mutatingWebhooks() []webhook {
	var hooks []webhook
	for _, e := range s.store.List(mutatingConfigurations) {
		for _, h := range e.Object.(*registrationv1.MutatingWebhookConfiguration).Webhooks {
			hooks = append(hooks, webhook{
				ValidatingWebhook: &registrationv1.ValidatingWebhook{
					Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, FailurePolicy: h.FailurePolicy, MatchPolicy: h.MatchPolicy,
					NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector, MatchConditions: h.MatchConditions,
				},
				mutating: true,
				reinvoke: h.ReinvocationPolicy != nil && *h.ReinvocationPolicy == registrationv1.IfNeededReinvocationPolicy,
			})
		}
	}
	return hooks
}

func (s *Server) validatingWebhooks() []webhook {
	var hooks []webhook
	for _, e := range s.store.List(validatingConfigurations) {
		configured := e.Object.(*registrationv1.ValidatingWebhookConfiguration).Webhooks
		for i := range configured {
			hooks = append(hooks, webhook{ValidatingWebhook: &configured[i]})
		}
	}
	return hooks
}

// match returns the version in which a webhook wants to see a write, or nil.
func (w *write) match(hook webhook, r review) *resource {
	// No webhook can stop the removal of a webhook.
	if w.res.Group == registrationv1.GroupName {
		return nil
	}
	version := w.coveredVersion(hook, r)
	if version == nil || !w.inNamespaces(hook.NamespaceSelector, r) ||
		!selects(hook.ObjectSelector, r.object) && !selects(hook.ObjectSelector, r.old) {
		return nil
	}
	return version
}

func (w *write) coveredVersion(hook webhook, r review) *resource {
	covers := func(version *resource) bool {
		return slices.ContainsFunc(hook.Rules, func(rule registrationv1.RuleWithOperations) bool {
			return listed(rule.Operations, registrationv1.OperationType(r.operation)) && ruleCovers(rule.Rule, version, w.subresource)
		})
	}
	if covers(w.res) {
		return w.res
	}
	if hook.MatchPolicy == nil || *hook.MatchPolicy == registrationv1.Equivalent {
		for _, version := range w.server.catalog.versions[w.res.home] {
			if covers(version) {
				return version
			}
		}
	}
	return nil
}

func (w *write) inNamespaces(selected *metav1.LabelSelector, r review) bool {
	switch {
	case w.res.home == namespaces && r.object != nil:
		return selects(selected, r.object)
	case w.res.home == namespaces:
		return selects(selected, r.old)
	}
	return w.namespace == "" || selects(selected, w.server.Get(namespaceRef(w.namespace)))
}

// selects treats a missing selector as an empty one, and object may be nil.
func selects(selected *metav1.LabelSelector, object trace.Object) bool {
	if selected == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selected)
	return err == nil && (parsed.Empty() || object != nil && parsed.Matches(labels.Set(object.GetLabels())))
}

func ruleCovers(rule registrationv1.Rule, res *resource, subresource string) bool {
	if scope := rule.Scope; scope != nil && *scope != registrationv1.AllScopes && (*scope == registrationv1.NamespacedScope) != res.Namespaced {
		return false
	}
	return listed(rule.APIGroups, res.Group) && listed(rule.APIVersions, res.Version) &&
		slices.ContainsFunc(rule.Resources, func(pattern string) bool {
			name, sub, _ := strings.Cut(pattern, "/")
			return (name == "*" || name == res.Resource) && (sub == "*" || sub == subresource)
		})
}

func listed[T ~string](list []T, value T) bool {
	return slices.Contains(list, "*") || slices.Contains(list, value)
}

package rbac

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/sim/trace"
)

// IsURL reports whether a permission is for a URL, and not for a resource.
func IsURL(p trace.Permission) bool { return strings.HasPrefix(p.Resource, "/") }

// Needed returns the permission that a request is checked for.
func Needed(verb string, ref trace.Ref, subresource string) trace.Permission {
	p := trace.Permission{Verb: verb, Group: ref.Group, Resource: ref.Resource, Namespace: ref.Namespace, Name: ref.Name}
	if subresource != "" {
		p.Resource += "/" + subresource
	} else if verb == "create" {
		p.Name = "" // the authorizer does not read the body
	}
	if ref.Group == "" && ref.Resource == "namespaces" && verb != "list" && verb != "watch" {
		p.Namespace = p.Name // a namespace counts as being in itself
	}
	return p
}

// Split returns each single permission in some rules, once. Wildcards stay as they are.
func Split(rules []rbacv1.PolicyRule, namespace string) (permissions []trace.Permission) {
	seen := map[trace.Permission]bool{}
	add := func(verbs []string, p trace.Permission) {
		for _, p.Verb = range verbs {
			if !seen[p] {
				seen[p], permissions = true, append(permissions, p)
			}
		}
	}
	for _, rule := range rules {
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, name := range names {
					add(rule.Verbs, trace.Permission{Group: group, Resource: resource, Namespace: namespace, Name: name})
				}
			}
		}
		for _, url := range rule.NonResourceURLs {
			add(rule.Verbs, trace.Permission{Resource: "/" + strings.TrimPrefix(url, "/")})
		}
	}
	return permissions
}

// Lacking returns the permissions in rules that the grants do not cover.
func (g Grants) Lacking(rules []rbacv1.PolicyRule, namespace string) []trace.Permission {
	return slices.DeleteFunc(Split(rules, namespace), g.Allow)
}

// Marker returns the comment from which controller-gen makes a rule for a permission.
func Marker(p trace.Permission) string {
	if IsURL(p) {
		return "// +kubebuilder:rbac:urls=" + p.Resource + ",verbs=" + p.Verb
	}
	return "// +kubebuilder:rbac:groups=" + cmp.Or(p.Group, `""`) + ",resources=" + p.Resource + ",verbs=" + p.Verb
}

// Granted returns what a role or a binding gives, which its writer must hold, and the
// permission that excuses the writer from that.
func Granted(objects Objects, object trace.Object) (granted Grants, excuse trace.Permission) {
	excuse = trace.Permission{Verb: "escalate", Group: rbacv1.GroupName, Namespace: object.GetNamespace(), Name: object.GetName()}
	bind := func(role rbacv1.RoleRef) {
		granted.Add(objects, role, object.GetNamespace())
		excuse.Verb, excuse.Resource, excuse.Name = "bind", strings.ToLower(role.Kind)+"s", role.Name
	}
	switch o := object.(type) {
	case *rbacv1.Role:
		granted.Rules, excuse.Resource = o.Rules, "roles"
	case *rbacv1.ClusterRole:
		granted.Rules, excuse.Resource = o.Rules, "clusterroles"
		if o.AggregationRule != nil && len(o.AggregationRule.ClusterRoleSelectors) > 0 {
			granted.Rules = Everything // it may come to gather any rule
		}
	case *rbacv1.RoleBinding:
		bind(o.RoleRef)
	case *rbacv1.ClusterRoleBinding:
		bind(o.RoleRef)
	}
	return granted, excuse
}

// Package rbac decides what roles allow, as the API server's authorizer does.
package rbac

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/squall/squall/sim/trace"
)

// Objects are a cluster's. List must be sorted.
type Objects interface {
	Get(ref trace.Ref) trace.Object
	List(ref trace.Ref) []trace.Object
}

// User is who makes a request.
type User struct {
	Name   string
	Groups []string
}

// ServiceAccount returns the user for an account written as namespace/name.
func ServiceAccount(account string) User {
	namespace, name, _ := strings.Cut(account, "/")
	return User{serviceaccount.MakeUsername(namespace, name), append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated)}
}

// Grants are the rules that bind a user in one namespace, or in the whole cluster.
type Grants struct {
	Rules []rbacv1.PolicyRule
	// Absent are the bound roles that do not exist, in the real server's words.
	Absent []string
	// Unknown is a bound role that a real cluster comes with and this one lacks, if any.
	// With one, what Rules do not allow may still be allowed.
	Unknown string
}

func ref(resource, namespace, name string) trace.Ref {
	return trace.Ref{Group: rbacv1.GroupName, Resource: resource, Namespace: namespace, Name: name}
}

// Of returns what binds a user in a namespace or, given none, in all of them.
func Of(objects Objects, u User, namespace string) Grants {
	var g Grants
	if slices.Contains(u.Groups, user.SystemPrivilegedGroup) {
		g.Rules = slices.Clone(Everything)
	}
	if slices.Contains(u.Groups, user.AllAuthenticated) {
		g.Rules = append(g.Rules, everyonesRules...)
	}
	for _, object := range objects.List(ref("clusterrolebindings", "", "")) {
		if binding := object.(*rbacv1.ClusterRoleBinding); u.among(binding.Subjects, "") {
			g.Add(objects, binding.RoleRef, "")
		}
	}
	if namespace == "" {
		return g
	}
	for _, object := range objects.List(ref("rolebindings", namespace, "")) {
		if binding := object.(*rbacv1.RoleBinding); u.among(binding.Subjects, namespace) {
			g.Add(objects, binding.RoleRef, namespace)
		}
	}
	return g
}

func (u User) among(subjects []rbacv1.Subject, namespace string) bool {
	return slices.ContainsFunc(subjects, func(s rbacv1.Subject) bool {
		switch {
		case s.Kind == rbacv1.GroupKind:
			return slices.Contains(u.Groups, s.Name)
		case s.Kind == rbacv1.UserKind:
			return u.Name == s.Name
		case s.Namespace == "":
			s.Namespace = namespace
		}
		return serviceaccount.MatchesUsername(s.Namespace, s.Name, u.Name)
	})
}

// Add takes in the rules of the role that a binding in a namespace refers to.
func (g *Grants) Add(objects Objects, role rbacv1.RoleRef, namespace string) {
	if role.Kind == "Role" {
		if found, ok := objects.Get(ref("roles", namespace, role.Name)).(*rbacv1.Role); ok {
			g.Rules = append(g.Rules, found.Rules...)
			return
		}
	} else if found, ok := objects.Get(ref("clusterroles", "", role.Name)).(*rbacv1.ClusterRole); ok {
		g.Rules = append(g.Rules, aggregate(objects, found, map[string]bool{})...)
		return
	}
	if rules, known := stockRoles[role.Kind+" "+role.Name]; rules != nil {
		g.Rules = append(g.Rules, rules...)
	} else if known || strings.HasPrefix(role.Name, "system:") {
		g.Unknown = role.Name
	} else {
		g.Absent = append(g.Absent, fmt.Sprintf("%s.%s %q not found", strings.ToLower(role.Kind), rbacv1.GroupName, role.Name))
	}
}

// aggregate does at each use what a real cluster's controller does beforehand.
func aggregate(objects Objects, role *rbacv1.ClusterRole, entered map[string]bool) (rules []rbacv1.PolicyRule) {
	if role.AggregationRule == nil {
		return role.Rules
	}
	entered[role.Name] = true
	for _, other := range objects.List(ref("clusterroles", "", "")) {
		if !entered[other.GetName()] && slices.ContainsFunc(role.AggregationRule.ClusterRoleSelectors, func(s metav1.LabelSelector) bool {
			selector, err := metav1.LabelSelectorAsSelector(&s)
			return err == nil && selector.Matches(labels.Set(other.GetLabels()))
		}) {
			rules = append(rules, aggregate(objects, other.(*rbacv1.ClusterRole), entered)...)
		}
	}
	return rules
}

// Allow reports whether any rule allows a permission. The namespace is not looked at.
func (g Grants) Allow(p trace.Permission) bool {
	return slices.ContainsFunc(g.Rules, func(rule rbacv1.PolicyRule) bool { return allows(rule, p) })
}

func allows(rule rbacv1.PolicyRule, p trace.Permission) bool {
	has := func(list []string, item string) bool {
		return slices.Contains(list, item) || slices.Contains(list, "*")
	}
	if IsURL(p) {
		return has(rule.Verbs, p.Verb) && slices.ContainsFunc(rule.NonResourceURLs, func(url string) bool {
			return url == p.Resource || strings.HasSuffix(url, "*") && strings.HasPrefix(p.Resource, strings.TrimRight(url, "*"))
		})
	}
	_, subresource, _ := strings.Cut(p.Resource, "/")
	return has(rule.Verbs, p.Verb) && has(rule.APIGroups, p.Group) &&
		(has(rule.Resources, p.Resource) || subresource != "" && slices.Contains(rule.Resources, "*/"+subresource)) &&
		(len(rule.ResourceNames) == 0 || slices.Contains(rule.ResourceNames, p.Name))
}

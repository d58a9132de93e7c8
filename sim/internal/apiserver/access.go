package apiserver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/internal/policy/rbac"
	"github.com/squall/squall/sim/trace"
)

// Access is the part that roles play in a request. With no Account, they play none.
type Access struct {
	// Account is for the caller to set: the requester's service account, as namespace/name.
	Account string
	// Denied is set by the server, to what the account lacked.
	Denied []trace.Permission
}

func (a *Access) enforced() bool { return a != nil && a.Account != "" }

// authorize comes before all else, so a kind that does not exist is forbidden too.
func (x *exchange) authorize() error {
	if !x.enforced() {
		return nil
	}
	ref := x.Ref
	if x.Verb != "list" && x.Verb != "watch" {
		ref.Name = x.pathName
	}
	needed := rbac.Needed(x.Verb, ref, x.Subresource)
	return x.server.require(&x.Access, needed, needed.Name)
}

func (s *Server) require(access *Access, p trace.Permission, name string) error {
	user := rbac.ServiceAccount(access.Account)
	grants := rbac.Of(s, user, p.Namespace)
	if grants.Allow(p) {
		return nil
	}
	if grants.Unknown != "" {
		return s.unmodelled("the stock role " + grants.Unknown)
	}
	access.Denied = []trace.Permission{p}
	why := fmt.Sprintf("User %q cannot %s resource %q in API group %q ", user.Name, p.Verb, p.Resource, p.Group)
	if p.Namespace == "" {
		why += "at the cluster scope"
	} else {
		why += fmt.Sprintf("in the namespace %q", p.Namespace)
	}
	if reason := absence(grants); reason != "" {
		why += ": " + reason
	}
	resource, _, _ := strings.Cut(p.Resource, "/")
	return apierrors.NewForbidden(schema.GroupResource{Group: p.Group, Resource: resource}, name, errors.New(why))
}

func absence(grants rbac.Grants) string {
	switch len(grants.Absent) {
	case 0:
		return ""
	case 1:
		return "RBAC: " + grants.Absent[0]
	}
	return "RBAC: [" + strings.Join(grants.Absent, ", ") + "]"
}

// admitAccess checks what only the object tells. old is nil on a create, which an apply may also be.
func (w *write) admitAccess(object, old trace.Object) error {
	if !w.access.enforced() || w.subresource != "" {
		return nil
	}
	if old == nil && w.verb != "create" {
		needed := rbac.Needed("update", w.ref(), "")
		needed.Verb = "create"
		if err := w.server.require(w.access, needed, w.name); err != nil {
			return err
		}
	}
	if w.res.home.Group != rbacv1.GroupName || old != nil && onlyCollectionChanged(object, old) {
		return nil
	}
	return w.preventEscalation(object)
}

// onlyCollectionChanged lets anyone who may update a role change its owners and finalizers.
func onlyCollectionChanged(object, old trace.Object) bool {
	object = shallowCopy(object)
	object.SetOwnerReferences(old.GetOwnerReferences())
	object.SetFinalizers(old.GetFinalizers())
	object.SetManagedFields(old.GetManagedFields())
	object.GetObjectKind().SetGroupVersionKind(old.GetObjectKind().GroupVersionKind())
	return equality.Semantic.DeepEqual(object, old)
}

// preventEscalation refuses to let an account grant what it does not hold.
func (w *write) preventEscalation(object trace.Object) error {
	user := rbac.ServiceAccount(w.access.Account)
	held := rbac.Of(w.server, user, w.namespace)
	granted, excuse := rbac.Granted(w.server, object)
	if excuse.Verb == "escalate" && w.verb == "create" {
		excuse.Name = "" // as in the request's URL
	}
	lacking := held.Lacking(granted.Rules, w.namespace)
	switch {
	case held.Allow(excuse) || len(held.Lacking(rbac.Everything, "")) == 0 && len(granted.Absent) == 0:
		return nil
	case len(granted.Absent) > 0:
		return apierrors.NewNotFound(w.res.groupResource(), excuse.Name)
	case granted.Unknown != "":
		return w.server.unmodelled("the stock role " + granted.Unknown)
	case len(lacking) == 0:
		return nil
	case held.Unknown != "":
		return w.server.unmodelled("the stock role " + held.Unknown)
	}
	w.access.Denied = lacking
	return w.forbidden(object, fmt.Errorf("user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s",
		user.Name, user.Groups, describeRules(lacking)))
}

// describeRules gathers verbs as the real server's message does.
func describeRules(permissions []trace.Permission) string {
	verbs := map[trace.Permission][]string{}
	var lines []string
	for _, p := range permissions {
		verb := p.Verb
		if p.Verb = ""; rbac.IsURL(p) {
			lines = append(lines, fmt.Sprintf("{NonResourceURLs:[%q], Verbs:[%q]}", p.Resource, verb))
		} else {
			verbs[p] = append(verbs[p], verb)
		}
	}
	for p, list := range verbs {
		names := ""
		if p.Name != "" {
			names = fmt.Sprintf(" ResourceNames:[%q],", p.Name)
		}
		lines = append(lines, fmt.Sprintf("{APIGroups:[%q], Resources:[%q],%s Verbs:%q}", p.Group, p.Resource, names, list))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (w *write) userInfo() authenticationv1.UserInfo {
	if !w.access.enforced() {
		return authenticationv1.UserInfo{Username: w.actor, Groups: []string{"system:masters", "system:authenticated"}}
	}
	user := rbac.ServiceAccount(w.access.Account)
	return authenticationv1.UserInfo{Username: user.Name, Groups: user.Groups}
}

// decide answers whether a user may do something. A requester that roles do not bind is always told yes.
func (w *write) decide(name string, groups []string, resource *authorizationv1.ResourceAttributes, url *authorizationv1.NonResourceAttributes) (status authorizationv1.SubjectAccessReviewStatus) {
	if !w.access.enforced() {
		return authorizationv1.SubjectAccessReviewStatus{Allowed: true}
	}
	var p trace.Permission
	if resource != nil {
		p = trace.Permission{
			Verb: resource.Verb, Group: resource.Group, Namespace: resource.Namespace, Name: resource.Name,
			Resource: strings.TrimSuffix(resource.Resource+"/"+resource.Subresource, "/"),
		}
	} else if url != nil {
		p = trace.Permission{Verb: url.Verb, Resource: url.Path}
	}
	grants := rbac.Of(w.server, rbac.User{Name: name, Groups: groups}, p.Namespace)
	if status.Allowed = grants.Allow(p); !status.Allowed {
		status.Reason = absence(grants)
		if grants.Unknown != "" {
			status.EvaluationError = w.server.unmodelled("the stock role " + grants.Unknown).Error()
		}
	}
	return status
}

func reviewAccess(w *write, r *authorizationv1.SubjectAccessReview) {
	r.Status = w.decide(r.Spec.User, r.Spec.Groups, r.Spec.ResourceAttributes, r.Spec.NonResourceAttributes)
}

func reviewLocalAccess(w *write, r *authorizationv1.LocalSubjectAccessReview) {
	r.Status = w.decide(r.Spec.User, r.Spec.Groups, r.Spec.ResourceAttributes, r.Spec.NonResourceAttributes)
}

func reviewOwnAccess(w *write, r *authorizationv1.SelfSubjectAccessReview) {
	self := w.userInfo()
	r.Status = w.decide(self.Username, self.Groups, r.Spec.ResourceAttributes, r.Spec.NonResourceAttributes)
}

func reviewOwnRules(w *write, r *authorizationv1.SelfSubjectRulesReview) {
	rules := rbac.Everything
	if w.access.enforced() {
		grants := rbac.Of(w.server, rbac.ServiceAccount(w.access.Account), r.Spec.Namespace)
		rules, r.Status.Incomplete = grants.Rules, grants.Unknown != ""
	}
	for _, rule := range rules {
		if len(rule.NonResourceURLs) > 0 {
			r.Status.NonResourceRules = append(r.Status.NonResourceRules, authorizationv1.NonResourceRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
		} else {
			r.Status.ResourceRules = append(r.Status.ResourceRules, authorizationv1.ResourceRule{
				Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
			})
		}
	}
}

package rbac

import (
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// Usage adds up, over many runs, which of the operators' permissions were used.
type Usage struct {
	// used is keyed by what was granted, with no namespace.
	used map[trace.Permission]bool
}

// Add takes in one run. It does nothing unless roles were enforced there.
func (u *Usage) Add(record *trace.Trace) {
	accounts := map[string]string{}
	for event := range record.Of(trace.Process) {
		if account := event.Fields["serviceAccount"]; account != "" {
			accounts[event.Process] = account
		}
	}
	if len(accounts) == 0 {
		return
	}
	objects, needed := replay(record, accounts)
	if u.used == nil {
		u.used = map[trace.Permission]bool{}
	}
	for _, account := range accounts {
		for _, granted := range shipped(objects, ServiceAccount(account)) {
			rule := rbacv1.PolicyRule{Verbs: []string{granted.Verb}, APIGroups: []string{granted.Group}, Resources: []string{granted.Resource}, ResourceNames: strings.Fields(granted.Name)}
			used := u.used[granted]
			for p := range needed {
				used = used || allows(rule, p)
			}
			u.used[granted] = used
		}
	}
}

// replay returns the roles and bindings that were there before any operator, and what the operators needed.
func replay(record *trace.Trace, accounts map[string]string) (installed snapshot, needed map[trace.Permission]bool) {
	current, needed := snapshot{}, map[trace.Permission]bool{}
	for _, event := range record.Events {
		own := accounts[event.Process] != "" && event.Call != nil
		if own && installed == nil {
			installed = maps.Clone(current)
		}
		if own && event.Type == trace.Request && event.Call.Outside == nil {
			p := Needed(event.Call.Verb, event.Call.Ref, event.Call.Subresource)
			if needed[p] = true; p.Verb == "watch" { // an informer that streams its list falls back on a plain one
				p.Verb = "list"
				needed[p] = true
			}
		}
		if event.Type != trace.Write {
			continue
		}
		change := event.Change
		if own && change.Type == watch.Added {
			needed[Needed("create", change.Ref, "")] = true // an apply needs it too
		}
		if change.Group != rbacv1.GroupName {
			continue
		}
		if current[change.Ref] = change.Object; own {
			granted, excuse := Granted(current, change.Object)
			for _, p := range append(Split(granted.Rules, ""), excuse) {
				needed[p] = true
			}
		}
	}
	return installed, needed
}

// shipped returns the permissions on resources that an account's bindings give, in any namespace.
func shipped(objects snapshot, account User) []trace.Permission {
	account.Groups = nil // what everyone may do is not the operator's to drop
	rules := Of(objects, account, "").Rules
	for at := range objects {
		if at.Resource == "rolebindings" {
			rules = append(rules, Of(objects, account, at.Namespace).Rules...)
		}
	}
	return slices.DeleteFunc(Split(rules, ""), IsURL)
}

// Unused returns a line for each resource with verbs that no run used, such as
// "deployments.apps: delete, patch".
func (u *Usage) Unused() []string {
	verbs := map[string][]string{}
	for p, used := range u.used {
		if verb := p.Verb; !used {
			p.Verb = ""
			verbs[p.String()] = append(verbs[p.String()], verb)
		}
	}
	var lines []string
	for _, resource := range slices.Sorted(maps.Keys(verbs)) {
		lines = append(lines, resource+": "+strings.Join(slices.Sorted(slices.Values(verbs[resource])), ", "))
	}
	return lines
}

// snapshot is [Objects] for a moment in a trace.
type snapshot map[trace.Ref]trace.Object

func (s snapshot) Get(ref trace.Ref) trace.Object { return s[ref] }

func (s snapshot) List(ref trace.Ref) (objects []trace.Object) {
	for at, object := range s {
		if at.Resource == ref.Resource && at.Namespace == ref.Namespace {
			objects = append(objects, object)
		}
	}
	slices.SortFunc(objects, func(a, b trace.Object) int { return strings.Compare(a.GetName(), b.GetName()) })
	return objects
}

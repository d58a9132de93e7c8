package aim

import (
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/sim/trace"
)

// This file finds the sites that last: watches, pods, processes, children and webhooks.

// underWay is how long after the user's write its work has begun, and short-lived pods have not ended.
const underWay = 3 * time.Second

func (s *survey) findWatches() {
	ended := map[*trace.Call]bool{}
	for _, end := range s.All(trace.WatchEnd) {
		ended[end.Call] = end.Seq < s.from
	}
	for _, x := range s.Exchanges {
		if x.Response == nil || x.Request.Seq >= len(s.events) || !x.Response.Reply.OK() || history.Bookkeeping(x.Ref) {
			continue
		}
		site := Site{Type: Watch, Match: s.watchMatch(x.Call), Moment: s.afterUser(underWay), Call: x.Call, ByOperator: s.IsOperator(x.Process)}
		switch {
		case x.Verb == "watch" && !ended[x.Call]:
			s.add(site)
		case x.Verb == "list" && history.Param(x.Call, "continue") != "":
			s.add(site, "listed in pages")
		}
	}
}

func (s *survey) findPods() {
	roles := map[string]int{}
	var sites []Site
	for _, o := range s.Objects {
		pod, isPod := o.Created().Change.Object.(*corev1.Pod)
		if !isPod || o.Created().Seq < s.from || o.Created().Seq >= len(s.events) {
			continue
		}
		match := trace.Match{Resource: "pods", Labels: s.stableLabels("pods", pod.Labels)}
		name := match.String()
		// Each sample asks for pods of its own.
		if subject := s.Subject(o); subject != nil {
			name += " of " + subject.Resource + "/" + subject.Name
		}
		if roles[name]++; roles[name] == 1 {
			sites = append(sites, Site{Type: PodStart, Name: name, Match: match, Pod: pod})
		}
		runs := match
		runs.Sets = "phase=Running"
		if slices.ContainsFunc(o.Writes, func(write *trace.Event) bool { return SelectsWrite(runs, write) }) {
			sites = append(sites, Site{Type: PodRun, Name: name, Match: match, Pod: pod, Moment: Moment{After: &runs, Delay: underWay}})
		}
	}
	for _, site := range sites {
		site.Pods = roles[site.Name]
		s.add(site)
	}
}

func (s *survey) findOperators() {
	for _, life := range s.Lives {
		if !s.IsOperator(life.Process) {
			continue
		}
		site := Site{Type: Process, Match: trace.Match{Process: s.programs[life.Process]}, Moment: s.afterUser(underWay), ByOperator: true}
		for process, pattern := range s.programs {
			if pattern == site.Match.Process && s.IsOperator(process) {
				site.Replicas++
			}
		}
		site.Leads = slices.ContainsFunc(s.All(trace.Write), func(write *trace.Event) bool {
			return write.Change.Resource == "leases" && s.programs[write.Process] == site.Match.Process
		})
		s.add(site)
	}
}

func (s *survey) findChildren() {
	rest := s.atRest()
	for _, o := range s.Objects {
		subject := s.Subject(o)
		switch {
		case subject == nil || !o.Active(len(s.events)) || subject.Doomed != nil:
		case subject == o && Deletable(o.Namespace) && o.Maker() == trace.User && (!history.Supporting(o.Ref) || len(s.Family(o)) > 0):
			s.add(Site{Type: Namespace, Match: trace.Match{Namespace: o.Namespace}, Moment: s.afterUser(underWay)}, "of", o.Name)
		case subject != o && s.IsOperator(o.Maker()) && o.Resource != "pods":
			site := Site{Type: Child, Name: history.Origin(o.Created()), Match: objectMatch(o.Ref), Moment: rest, Write: o.LastWrite().Change}
			if prefix := o.Latest().GetGenerateName(); prefix != "" {
				site.Match.Name = prefix + "*"
			}
			s.add(site, numbers.ReplaceAllString(strings.ReplaceAll(site.Match.Name, subject.Name, "*"), "*"))
		}
	}
}

// findWebhooks keeps to those that fail closed. An outage of any other changes what is
// stored, and so would not be invisible.
func (s *survey) findWebhooks() {
	add := func(name string, policy *admissionv1.FailurePolicyType, rules []admissionv1.RuleWithOperations) {
		called := slices.ContainsFunc(s.events[s.from:], func(e *trace.Event) bool {
			return e.Type == trace.Write && e.Process != trace.User && slices.ContainsFunc(rules, func(rule admissionv1.RuleWithOperations) bool {
				return admits(rule, e)
			})
		})
		// The outage starts after the user's own write, which it would only refuse.
		if called && (policy == nil || *policy == admissionv1.Fail) {
			s.add(Site{Type: Webhook, Match: trace.Match{Name: name}, Moment: s.afterUser(0)})
		}
	}
	for _, o := range s.Objects {
		switch configuration := o.Latest().(type) {
		case *admissionv1.MutatingWebhookConfiguration:
			for _, w := range configuration.Webhooks {
				add(w.Name, w.FailurePolicy, w.Rules)
			}
		case *admissionv1.ValidatingWebhookConfiguration:
			for _, w := range configuration.Webhooks {
				add(w.Name, w.FailurePolicy, w.Rules)
			}
		}
	}
}

func admits(rule admissionv1.RuleWithOperations, write *trace.Event) bool {
	resource := write.Change.Resource
	if write.Call != nil {
		resource = history.Addressed(write.Call)
	}
	operation := admissionv1.OperationType(strings.ToUpper(Verb(write.Change)))
	return (slices.Contains(rule.Resources, resource) || slices.Contains(rule.Resources, "*")) &&
		(slices.Contains(rule.Operations, operation) || slices.Contains(rule.Operations, admissionv1.OperationAll))
}

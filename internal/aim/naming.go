package aim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/internal/text/glob"
	"github.com/squall/squall/sim/trace"
)

func (s *survey) findPrograms() {
	for _, o := range s.Objects {
		if o.Created().Change.Object.GetGenerateName() != "" {
			s.generated = append(s.generated, o.Name)
		}
	}
	patterns, groups := map[string]string{}, map[string]string{}
	for _, life := range s.Lives {
		group := cmp.Or(life.Started.Fields["group"], s.general(life.Started))
		pattern := cmp.Or(patterns[group], s.general(life.Started))
		if !glob.Selects(pattern, life.Process) {
			pattern = commonPrefix(pattern, life.Process) + "*"
		}
		patterns[group], groups[life.Process] = pattern, group
	}
	s.programs = map[string]string{}
	for process, group := range groups {
		s.programs[process] = patterns[group]
	}
}

var numbers = regexp.MustCompile(`[0-9]+`)

// general is a process's name or, for a container's, a pattern that also
// selects its siblings and its replacements.
func (s *survey) general(started *trace.Event) string {
	name := started.Process
	if s.Role(name) != trace.RoleContainer {
		return name
	}
	if pod := started.Ref.Name; slices.Contains(s.generated, pod) {
		stem, _, _ := strings.Cut(pod, "-")
		name = strings.Replace(name, pod, stem+"*", 1)
	}
	return numbers.ReplaceAllString(name, "*")
}

func commonPrefix(a, b string) string {
	for !strings.HasPrefix(b, a) {
		a = a[:len(a)-1]
	}
	return a
}

// replicas returns the pattern for a process and the others of its program.
func (s *survey) replicas(process string) string { return cmp.Or(s.programs[process], process) }

func (s *survey) findLabels() {
	s.telling = map[string]map[string]bool{}
	first := map[string]map[string]string{}
	for _, o := range s.Objects {
		labels := o.Created().Change.Object.GetLabels()
		if s.telling[o.Resource] == nil {
			s.telling[o.Resource], first[o.Resource] = map[string]bool{}, labels
		}
		for _, set := range []map[string]string{labels, first[o.Resource]} {
			for key := range set {
				if labels[key] != first[o.Resource][key] {
					s.telling[o.Resource][key] = true
				}
			}
		}
	}
}

// stableLabels keeps those that tell roles apart, and that are likely to be the same in
// another run and on the object's replacement. Ordinals, hashes and UIDs have digits.
func (s *survey) stableLabels(resource string, labels map[string]string) map[string]string {
	kept := maps.Clone(labels)
	maps.DeleteFunc(kept, func(key, value string) bool {
		return !s.telling[resource][key] || fields.HasDigit(value) || strings.Contains(key, "hash") ||
			slices.ContainsFunc(s.generated, func(name string) bool { return strings.Contains(value, name) })
	})
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// roleLabels are the stable labels of a pod. Other children are told apart by the function that writes them.
func (s *survey) roleLabels(resource string, labels map[string]string) map[string]string {
	if resource != "pods" {
		return nil
	}
	return s.stableLabels(resource, labels)
}

func (s *survey) callMatch(request *trace.Event) trace.Match {
	c := request.Call
	m := trace.Match{Process: s.replicas(c.Process), Function: c.Function, Verb: c.Verb, Resource: history.Addressed(c)}
	if c.Subresource == "exec" {
		m.Verb = "write" // A WebSocket is opened by a get, and SPDY by a create.
	}
	if c.Outside != nil {
		m.Name = s.Route(c)
	}
	if !c.Mutates() {
		return m
	}
	m.Labels, m.Sets = s.roleLabels(c.Resource, c.Labels), mostTelling(s.sets(request))
	return m
}

func (s *survey) sets(request *trace.Event) []string {
	if o := s.Named(request.Call.Ref, request.Seq); o != nil {
		return Sets(request.Call, o.At(request.Seq))
	}
	return nil
}

func mostTelling(marks []string) string {
	if len(marks) == 0 {
		return ""
	}
	return marks[0]
}

func (s *survey) writeMatch(e *trace.Event) trace.Match {
	m := trace.Match{Resource: e.Change.Resource}
	if e.Process == trace.User && e.Change.Object.GetGenerateName() == "" {
		m = objectMatch(e.Change.Ref)
	} else {
		m.Labels, m.Sets = s.roleLabels(m.Resource, e.Change.Object.GetLabels()), mostTelling(changed(e.Change))
	}
	m.Process, m.Verb = s.replicas(e.Process), Verb(e.Change)
	return m
}

func (s *survey) watchMatch(c *trace.Call) trace.Match {
	return trace.Match{Process: s.replicas(c.Process), Resource: c.Resource}
}

func objectMatch(ref trace.Ref) trace.Match {
	m := trace.Match{Resource: ref.Resource, Name: ref.Name}
	if ref.Namespace != metav1.NamespaceDefault {
		m.Namespace = ref.Namespace
	}
	return m
}

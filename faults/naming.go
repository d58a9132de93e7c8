package faults

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/glob"
	"github.com/squall/squall/sim/trace"
)

// This file words matches so that they hold in another run of the same
// workload, in which generated names, UIDs and the leader all differ.

func (s *survey) findPrograms(events []*trace.Event) {
	var starts []*trace.Event
	for _, e := range events {
		switch {
		case e.Type == trace.Process && e.Name == trace.ProcessStarted:
			starts = append(starts, e)
		case e.Type == trace.Write && e.Change.Type == watch.Added && e.Change.Object.GetGenerateName() != "":
			s.generated = append(s.generated, e.Change.Name)
		}
	}
	s.programs = map[string]string{}
	program := func(e *trace.Event) string { return cmp.Or(e.Fields["group"], s.general(e)) }
	for _, group := range grouped(starts, program) {
		pattern := s.general(group[0])
		for _, e := range group {
			if !glob.Selects(pattern, e.Process) {
				pattern = commonPrefix(pattern, e.Process) + "*"
			}
		}
		for _, e := range group {
			s.programs[e.Process] = pattern
		}
		if s.calm.Role(group[0].Process) == trace.RoleOperator {
			s.operators = appendNew(s.operators, pattern)
		}
	}
}

var numbers = regexp.MustCompile(`[0-9]+`)

// general is a process's name or, for a container's, a pattern that also
// selects its siblings and its replacements.
func (s *survey) general(started *trace.Event) string {
	name := started.Process
	if s.calm.Role(name) != trace.RoleContainer {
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

// stable reports whether a label is likely to be the same in another run, and
// on the object's replacement. Ordinals, hashes and UIDs have digits.
func (s *survey) stable(key, value string) bool {
	return !strings.ContainsAny(value, "0123456789") && !strings.Contains(key, "hash") &&
		!slices.ContainsFunc(s.generated, func(name string) bool { return strings.Contains(value, name) })
}

func (s *survey) findLabels(events []*trace.Event) {
	s.telling = map[string]map[string]bool{}
	first := map[string]map[string]string{}
	for _, e := range events {
		if e.Type != trace.Write || e.Change.Type != watch.Added {
			continue
		}
		resource, labels := e.Change.Resource, e.Change.Object.GetLabels()
		if s.telling[resource] == nil {
			s.telling[resource], first[resource] = map[string]bool{}, labels
		}
		for _, set := range []map[string]string{labels, first[resource]} {
			for key := range set {
				if labels[key] != first[resource][key] {
					s.telling[resource][key] = true
				}
			}
		}
	}
}

// stableLabels leaves out those that every object of the resource has.
func (s *survey) stableLabels(resource string, labels map[string]string) map[string]string {
	var kept map[string]string
	for key, value := range labels {
		if s.telling[resource][key] && s.stable(key, value) {
			kept = withKey(kept, key, value)
		}
	}
	return kept
}

func (s *survey) callMatch(c *trace.Call) trace.Match {
	m := trace.Match{Process: s.replicas(c.Process), Verb: c.Verb, Resource: c.Resource}
	if c.Subresource != "" {
		m.Resource += "/" + c.Subresource
	}
	if c.Mutates() {
		m.Labels = s.stableLabels(c.Resource, c.Labels)
	}
	return m
}

func (s *survey) writeMatch(e *trace.Event) trace.Match {
	m := trace.Match{Resource: e.Change.Resource}
	if e.Process == trace.User && e.Change.Object.GetGenerateName() == "" {
		m = objectMatch(e.Change.Ref)
	} else {
		m.Labels = s.stableLabels(m.Resource, e.Change.Object.GetLabels())
	}
	m.Process, m.Verb = s.replicas(e.Process), writeVerb(e)
	return m
}

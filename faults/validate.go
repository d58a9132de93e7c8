package faults

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/squall/squall/internal/text/suggest"
	"github.com/squall/squall/sim/trace"
)

// FieldError is what is wrong with one field of a fault.
type FieldError struct {
	// Field is the YAML key, such as "retryAfter" or "match.verb".
	Field   string
	Problem string
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Problem }

func problem(field, format string, args ...any) *FieldError {
	return &FieldError{Field: field, Problem: fmt.Sprintf(format, args...)}
}

const (
	maxDuration = 30 * 24 * time.Hour
	maxCount    = 1_000_000
	// minEvery keeps a repeating fault from drowning the run in its own strikes.
	minEvery = 100 * time.Millisecond

	// Sets of keys for [kind.takes].
	selectsObjects = "match.resource match.namespace match.name match.labels "
	selectsCalls   = selectsObjects + "match.process match.verb match.function match.sets "
	counted        = "times skip "
)

var (
	callVerbs    = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection", "write"}
	writeVerbs   = []string{"create", "update", "patch", "delete", "write"}
	resourceForm = regexp.MustCompile(`^[a-z0-9-]+(/[a-z0-9-]+)?$`)
)

// Validate returns a [*FieldError] for the first field that is wrong.
func (f Fault) Validate() error {
	k := kindNamed(f.Kind)
	if k == nil {
		return unknownKind(f.Kind)
	}
	for _, check := range []func(Fault) *FieldError{k.checkKeys, checkRanges, checkTrigger, checkSelection, k.check} {
		if check == nil {
			continue
		}
		if err := check(f); err != nil {
			return err
		}
	}
	return nil
}

func unknownKind(name string) *FieldError {
	if name == "" {
		return problem("kind", "a fault needs a kind, such as %q", Throttle)
	}
	var names []string
	for _, k := range table {
		names = append(names, k.name)
	}
	return problem("kind", "unknown fault %q%s", name, suggest.Nearest(name, names))
}

func (k *kind) accepts(key string) bool { return slices.Contains(strings.Fields(k.takes), key) }

func (k *kind) checkKeys(f Fault) *FieldError {
	m := f.Match
	for _, field := range []struct {
		key string
		set bool
	}{
		{"match.process", m.Process != ""}, {"match.verb", m.Verb != ""}, {"match.resource", m.Resource != ""},
		{"match.namespace", m.Namespace != ""}, {"match.name", m.Name != ""}, {"match.labels", len(m.Labels) > 0},
		{"times", f.Times != 0}, {"skip", f.Skip != 0}, {"retryAfter", f.RetryAfter != 0}, {"hint", f.Hint != ""},
		{"code", f.Code != 0}, {"lag", f.Lag != 0}, {"every", f.Every != 0}, {"notice", f.Notice != 0},
		{"down", f.Down != 0}, {"runs", f.Runs != 0}, {"offset", f.Offset != 0}, {"before", f.Before},
		{"match.function", m.Function != ""}, {"match.sets", m.Sets != ""}, {"container", f.Container != ""}, {"standby", f.Standby},
	} {
		if field.set && !k.accepts(field.key) {
			return problem(field.key, "%s does not take it; it takes after, at, nth, delay, for, %s",
				k.name, strings.Join(strings.Fields(k.takes), ", "))
		}
	}
	return nil
}

// field is a numeric field of a fault, with its YAML key.
type field[T any] struct {
	key   string
	value *T
}

func (f *Fault) durations() []field[time.Duration] {
	return []field[time.Duration]{
		{"delay", &f.Delay}, {"for", &f.For}, {"retryAfter", &f.RetryAfter}, {"lag", &f.Lag},
		{"every", &f.Every}, {"notice", &f.Notice}, {"down", &f.Down}, {"runs", &f.Runs},
	}
}

func (f *Fault) counts() []field[int] {
	return []field[int]{{"nth", &f.Nth}, {"skip", &f.Skip}, {"times", &f.Times}}
}

func checkRanges(f Fault) *FieldError {
	for _, d := range f.durations() {
		if *d.value < 0 || *d.value > maxDuration {
			return problem(d.key, "%s is not between 0s and %s", *d.value, short(maxDuration))
		}
	}
	for _, n := range f.counts() {
		if *n.value < 0 || *n.value > maxCount {
			return problem(n.key, "%d is not between 0 and %d", *n.value, maxCount)
		}
	}
	hints := []string{HintBoth, HintHeader, HintBody}
	switch {
	case f.Offset < -maxDuration || f.Offset > maxDuration:
		return problem("offset", "%s is more than %s either way", f.Offset, short(maxDuration))
	case f.RetryAfter%time.Second != 0:
		return problem("retryAfter", "%s is not a whole number of seconds, which is all that a server can send", f.RetryAfter)
	case f.Every != 0 && f.Every < minEvery:
		return problem("every", "%s is less than %s", f.Every, minEvery)
	case f.Hint != "" && !slices.Contains(hints, f.Hint):
		return problem("hint", "%q is not both, header or body%s", f.Hint, suggest.Nearest(f.Hint, hints))
	}
	return nil
}

func checkTrigger(f Fault) *FieldError {
	switch {
	case f.After != nil && f.At != nil:
		return problem("at", "a fault starts after a write or at a request, not both")
	case f.After != nil:
		return checkMatch("after", *f.After, writeVerbs)
	case f.At != nil:
		return checkMatch("at", *f.At, callVerbs)
	}
	if f.Nth != 0 {
		return problem("nth", "it counts the writes that after selects, and there is no after; to let matches pass, use skip")
	}
	return nil
}

func checkSelection(f Fault) *FieldError { return checkMatch("match", f.Match, callVerbs) }

func checkMatch(key string, m trace.Match, verbs []string) *FieldError {
	if m.Verb != "" && !slices.Contains(verbs, m.Verb) {
		return problem(key+".verb", "%q is not one of %s%s", m.Verb, strings.Join(verbs, ", "), suggest.Nearest(m.Verb, verbs))
	}
	if m.Resource != "" && !resourceForm.MatchString(m.Resource) {
		return problem(key+".resource", "%q is not a lower-case plural with no group, such as pods or pods/status", m.Resource)
	}
	if m.Namespace != "" && len(validation.IsDNS1123Label(m.Namespace)) > 0 {
		return problem(key+".namespace", "%q is not a namespace's name", m.Namespace)
	}
	if m.Sets != "" && !strings.Contains(m.Sets, "=") {
		return problem(key+".sets", "%q is not a phase or a condition with its value, such as phase=Running or Ready=True", m.Sets)
	}
	if strings.ContainsAny(m.Process, "?[") {
		return problem(key+".process", "%q: the only wildcard is *", m.Process)
	}
	if strings.ContainsAny(m.Name, "?[") {
		return problem(key+".name", "%q: the only wildcard is *", m.Name)
	}
	for _, label := range slices.Sorted(maps.Keys(m.Labels)) {
		if causes := append(validation.IsQualifiedName(label), validation.IsValidLabelValue(m.Labels[label])...); len(causes) > 0 {
			return problem(key+".labels", "%q: %q is not a label: %s", label, m.Labels[label], causes[0])
		}
	}
	return nil
}

// onlyVerbs is the check of a kind that hits nothing but these verbs.
func onlyVerbs(verbs ...string) func(Fault) *FieldError {
	return func(f Fault) *FieldError {
		if f.Match.Verb == "" || slices.Contains(verbs, f.Match.Verb) {
			return nil
		}
		return problem("match.verb", "%s cannot hit %s, only %s", f.Kind, f.Match.Verb, strings.Join(verbs, ", "))
	}
}

// onlyResources is the check of a kind that hits nothing but these resources.
func onlyResources(resources ...string) func(Fault) *FieldError {
	return func(f Fault) *FieldError {
		if f.Match.Resource == "" || slices.Contains(resources, f.Match.Resource) {
			return nil
		}
		return problem("match.resource", "%s cannot hit %s, only %s", f.Kind, f.Match.Resource, strings.Join(resources, ", "))
	}
}

// wholeObjects is the check of a kind that hits objects or watches, which have
// no subresources.
func wholeObjects(f Fault) *FieldError {
	if strings.Contains(f.Match.Resource, "/") {
		return problem("match.resource", "%s cannot hit a subresource", f.Kind)
	}
	return nil
}

package play

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/sim/trace"
)

// setUpSymptoms are what the libraries log for ever when a suite, not its operator, is wrong.
var setUpSymptoms = []struct{ prefix, text, advice string }{
	{"if kind is a CRD", "", "add the kind's CRD to Suite.CRDs"},
	{"Reconciler error", "no matches for kind", "add the kind's CRD to Suite.CRDs"},
	{"Failed to watch", "could not find the requested resource", "add the kind's CRD to Suite.CRDs"},
	{"", "no kind is registered for the type", "add the type to the scheme given to sim.Manager"},
}

// diagnoseStart names the cause if an operator did not survive its first second.
func diagnoseStart(t *trace.Trace) error {
	for event := range t.Of(trace.Process) {
		if t.Role(event.Process) != trace.RoleOperator {
			continue
		}
		switch {
		case event.Name == trace.ProcessPanicked:
			return fmt.Errorf("%s panicked as it started: %s\n%s", event.Process, event.Message, event.Stack)
		case event.Name == trace.ProcessExited && event.Message == "":
			return fmt.Errorf("%s returned as it started: it must run until its context ends", event.Process)
		case event.Name == trace.ProcessExited:
			return fmt.Errorf("%s could not start: %s%s", event.Process, event.Message, cmp.Or(adviceFor(event.Message), lacking(t)))
		}
	}
	return diagnoseSetUp(t)
}

// diagnoseSetUp names a missing CRD or scheme entry in a run with no faults.
func diagnoseSetUp(t *trace.Trace) error {
	for event := range t.Of(trace.Response) {
		if len(event.Reply.Denied) > 0 {
			return nil // a missing permission has the same symptoms, and is a finding
		}
	}
	// This is all there is to go on if the test has given controller-runtime a logger of its own.
	for event := range t.Of(trace.Process) {
		if event.Name == trace.ProcessExited && t.Role(event.Process) == trace.RoleOperator && strings.Contains(event.Message, "caches to sync") {
			return fmt.Errorf("%s cannot work: %s; add the kind's CRD to Suite.CRDs, and its type to the scheme", event.Process, event.Message)
		}
	}
	for event := range t.Of(trace.Log) {
		if event.Name != "error" || t.Role(event.Process) != trace.RoleOperator {
			continue
		}
		for _, symptom := range setUpSymptoms {
			if strings.HasPrefix(event.Message, symptom.prefix) && strings.Contains(event.Message, symptom.text) {
				return fmt.Errorf("%s cannot work: %s; %s", event.Process, event.Message, symptom.advice)
			}
		}
	}
	return nil
}

func adviceFor(message string) string {
	for _, symptom := range setUpSymptoms {
		if symptom.text != "" && strings.Contains(message, symptom.text) {
			return "; " + symptom.advice
		}
	}
	return ""
}

// lacking lists what a real pod would have had. An operator's own message seldom names it.
func lacking(t *trace.Trace) string {
	var notes strings.Builder
	for event := range t.Of(trace.Note) {
		notes.WriteString("\nnote: " + event.Message)
	}
	if !exact.Enabled() {
		notes.WriteString("\nnote: the stock runtime has no service account files, such as the namespace; if the operator needs them, use `squall test`")
	}
	return notes.String()
}

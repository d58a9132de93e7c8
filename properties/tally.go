package properties

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/words"
	"github.com/squall/squall/sim/trace"
)

// tally is what a search has tried, so that a pass can say what it is worth.
type tally struct {
	runs, known    int
	simulated      time.Duration
	runtime        string
	fired, judged  map[string]int
	warnings       map[string]string
	anyReconciled  bool
	firstComplaint string
	// refusals has why each sample could not be applied, and accepted those that ever were.
	refusals map[trace.Ref][]string
	accepted map[trace.Ref]bool
}

func (t *tally) add(o Outcome) {
	if t.runs++; t.runs == 1 {
		t.fired, t.judged, t.warnings = map[string]int{}, map[string]int{}, map[string]string{}
		t.refusals, t.accepted = map[trace.Ref][]string{}, map[trace.Ref]bool{}
	}
	t.addSamples(o.Trace)
	t.simulated += o.Trace.Duration()
	t.runtime = runtimeOf(o.Trace)
	for kind, times := range o.FaultsFired() {
		t.fired[kind] += times
	}
	for _, invariant := range o.Judged {
		t.judged[invariant]++
	}
	for _, warning := range o.Warnings {
		if t.warnings[warning.Invariant] == "" {
			t.warnings[warning.Invariant] = warning.Message
		}
	}
	if t.anyReconciled = t.anyReconciled || answeredWorkload(o.Trace); !t.anyReconciled && t.firstComplaint == "" {
		t.firstComplaint = firstComplaint(o.Trace)
	}
}

func (t *tally) addSamples(record *trace.Trace) {
	for _, event := range record.Events {
		switch {
		case event.Process != trace.User:
		case event.Type == trace.Write:
			t.accepted[event.Change.Ref] = true
		case event.Type == trace.Note && !t.accepted[event.Ref]:
			_, mask := record.Redacted()
			t.refusals[event.Ref] = append(t.refusals[event.Ref], mask(event.Message))
		}
	}
}

// neverAccepted names a sample that was refused too often for faults to explain it.
func (t *tally) neverAccepted() error {
	const tooOften = 3
	var refused []string
	for ref, reasons := range t.refusals {
		if !t.accepted[ref] && len(reasons) >= tooOften {
			refused = append(refused, fmt.Sprintf("the sample %s was never accepted, so it was not tested: %s", ref, reasons[0]))
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return errors.New(slices.Min(refused))
}

// firstComplaint is the first refused step or logged error.
func firstComplaint(t *trace.Trace) string {
	for _, event := range t.Events {
		if event.Type == trace.Fault {
			break
		}
		if event.Type == trace.Note && event.Process == trace.User || event.Type == trace.Log && event.Name == "error" {
			_, mask := t.Redacted()
			return mask(event.Message)
		}
	}
	return ""
}

// vacuous says why the runs prove nothing, if they do not.
func (t *tally) vacuous(faultsWanted bool) error {
	switch {
	case !t.anyReconciled && t.firstComplaint != "":
		return fmt.Errorf("the operator reconciled nothing in %s: %s", words.Count(t.runs, "run"), t.firstComplaint)
	case !t.anyReconciled:
		return fmt.Errorf("the operator reconciled nothing in %s: it never wrote in answer to the workload; "+
			"check that set-up adds a controller, and that the samples are of a kind and namespace that it watches", words.Count(t.runs, "run"))
	case faultsWanted && len(t.fired) == 0:
		return errors.New("no fault fired, so nothing was tested: the chosen kinds had nothing to hit; allow more in Suite.Faults, or raise Suite.Runs")
	}
	return t.neverAccepted()
}

func (t *tally) String() string {
	lines := []string{
		fmt.Sprintf("%s on the %s runtime, %v simulated", words.Count(t.runs, "run"), t.runtime, t.simulated.Round(time.Second)),
		"faults fired: " + counts(t.fired),
		"invariants with something to judge: " + counts(t.judged),
	}
	if t.known > 0 {
		lines = append(lines, "known bugs were hit in "+words.Count(t.known, "run"))
	}
	for _, invariant := range slices.Sorted(maps.Keys(t.warnings)) {
		lines = append(lines, fmt.Sprintf("warning, %s: %s", invariant, t.warnings[invariant]))
	}
	return strings.Join(lines, "\n")
}

func counts(byName map[string]int) string {
	if len(byName) == 0 {
		return "none"
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, fmt.Sprintf("%s %d", name, byName[name]))
	}
	return strings.Join(parts, ", ")
}

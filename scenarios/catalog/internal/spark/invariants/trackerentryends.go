package invariants

import (
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/operator"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/trace"
)

const (
	trackerPath = "Reconciler.retries.entries"
	// trackerGrace is the tracker's 30 minutes, the period of its sweep, and a minute's slack.
	trackerGrace = 32 * time.Minute
)

func checkTrackerEntryEnds(e *properties.Evidence) {
	for sample := range e.Trace.Of(trace.Sample) {
		for _, probe := range sample.Probes {
			if probe.Path != trackerPath {
				continue
			}
			for _, entry := range probe.Entries {
				e.Judged()
				judgeTrackerEntry(e, sample, entry)
			}
		}
	}
}

// judgeTrackerEntry asks for one create that justifies the entry. Several may fit it, as a probe shows no attempt id.
func judgeTrackerEntry(e *properties.Evidence, sample *trace.Event, entry []string) {
	var last, parked *trace.Event
	var lastCreate create
	latest := map[create]*trace.Event{}
	for fact, c := range createFacts(e.Trace) {
		if before(fact, sample) && sameLife(fact, sample) && c.fits(entry) {
			latest[c], last, lastCreate = fact, fact, c
		}
	}
	for _, fact := range latest {
		if fact.Name == operator.FactCreateParked && (parked == nil || before(parked, fact)) {
			parked = fact
		}
	}
	switch {
	case last == nil:
	case parked == nil:
		e.Violate("ended", []*trace.Event{last, sample}, "the retry tracker still has an entry for %s, whose create has ended", lastCreate)
	case !lastCreate.ownerExists(e.Trace):
		// An entry that names nothing that exists is for no-stale-entries.
	case sample.At > dueAt(parked)+trackerGrace:
		e.Violate("unswept", []*trace.Event{parked, sample}, "the retry tracker still has an entry for %s, %s after it was due",
			lastCreate, (sample.At - dueAt(parked)).Round(time.Minute))
	}
}

// fits reports whether a tracker key names this create. A key with no UID fits every namesake's.
func (c create) fits(entry []string) bool {
	const uidLength = 36
	otherUID := func(text string) bool {
		return len(text) == uidLength && strings.Count(text, "-") == 4 && text != string(c.ownerUID) && text != c.name
	}
	return slices.Contains(entry, c.namespace+"/"+c.ownerName) && slices.Contains(entry, c.resource) &&
		slices.Contains(entry, c.name) && !slices.ContainsFunc(entry, otherUID)
}

func (c create) ownerExists(t *trace.Trace) bool {
	return len(lastWrites(t, t.Duration(), func(change *trace.Change) bool { return c.ownerNamed(change.Ref) })) > 0
}

package invariants

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

var embeddedUID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func checkNoStaleEntries(e *judge.Evidence) {
	h, ignored := e.History(), pathIgnorer(e.Rules.IgnoreProbes)
	var names entryNames
	for _, samples := range samplesOfRunningProcesses(h) {
		last := samples[len(samples)-1]
		for _, probe := range last.Probes {
			if len(probe.Entries) == 0 || ignored(probe.Path) {
				continue
			}
			if names.History == nil {
				names = indexEntryNames(h)
			}
			e.Judged()
			for _, entry := range probe.Entries {
				if o := names.referent(entry); o != nil && o.Gone != nil && !entryPredates(samples[0], probe.Path, entry, o) && !stillReferredTo(h, o) {
					judgeStaleEntry(e, last, probe.Path, o)
				}
			}
		}
	}
}

func judgeStaleEntry(e *judge.Evidence, sample *trace.Event, path string, o *history.Object) {
	// Until healing, the news of the deletion may not have got through.
	due := max(o.Gone.At, e.History().HealedAt()) + e.Rules.Grace
	if e.Await(due) || sample.At < due {
		return
	}
	e.Violate(path, []*trace.Event{o.Created(), o.Gone, sample},
		"%s still has an entry for %s, %s after it was deleted", path, o.Ref, roughly(sample.At-o.Gone.At))
}

// stillReferredTo reports whether the spec of a live object names one that the user made and
// deleted. The operator has to remember it, to notice when it is back.
func stillReferredTo(h *history.History, gone *history.Object) bool {
	return h.Subject(gone) == gone && slices.ContainsFunc(h.Subjects, func(o *history.Object) bool {
		return o.Gone == nil && slices.Contains(slices.Collect(maps.Values(fields.Of(o.Latest(), "spec"))), gone.Name)
	})
}

// entryPredates reports whether an entry was there before the object of the same name.
func entryPredates(first *trace.Event, path string, entry []string, o *history.Object) bool {
	return first.Seq < o.Created().Seq && entry[0] == o.Name && slices.ContainsFunc(first.Probes, func(p trace.Probe) bool {
		return p.Path == path && slices.ContainsFunc(p.Entries, func(old []string) bool { return slices.Equal(old, entry) })
	})
}

// samplesOfRunningProcesses returns the samples of each life that has not ended.
func samplesOfRunningProcesses(h *history.History) [][]*trace.Event {
	var all [][]*trace.Event
	for _, life := range h.Lives {
		if life.Ended != nil || !h.IsOperator(life.Process) {
			continue
		}
		var samples []*trace.Event
		for _, sample := range h.All(trace.Sample) {
			if h.LifeOf(sample) == life {
				samples = append(samples, sample)
			}
		}
		if len(samples) > 0 {
			all = append(all, samples)
		}
	}
	return all
}

// entryNames finds the object that a probed string speaks of.
type entryNames struct {
	*history.History
	// Of the objects that share a name, these hold a live one or else the last to go.
	qualified, bare map[string]*history.Object
}

func indexEntryNames(h *history.History) entryNames {
	names := entryNames{h, map[string]*history.Object{}, map[string]*history.Object{}}
	keep := func(index map[string]*history.Object, name string, o *history.Object) {
		if known := index[name]; known == nil || known.Gone != nil && (o.Gone == nil || o.Gone.Seq > known.Gone.Seq) {
			index[name] = o
		}
	}
	for _, o := range h.Objects {
		if o.Resource != "events" && o.Resource != "namespaces" {
			keep(names.qualified, o.Namespace+"/"+o.Name, o)
			keep(names.bare, o.Name, o)
		}
	}
	return names
}

// referent returns the first object that an entry names. The key comes first, so
// an entry for a live object may go on mentioning a dead one.
func (n entryNames) referent(entry []string) *history.Object {
	for i, text := range entry {
		if o := n.ByUID(types.UID(embeddedUID.FindString(text))); o != nil {
			return o
		}
		words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("/:|,_ ", r) })
		for j := 1; j < len(words); j++ {
			if o := n.qualified[words[j-1]+"/"+words[j]]; o != nil {
				return o
			}
		}
		if o := n.bare[strings.TrimPrefix(text, "/")]; o != nil && (i == 0 || o.Gone == nil && n.Subject(o) == o) {
			return o
		}
	}
	return nil
}

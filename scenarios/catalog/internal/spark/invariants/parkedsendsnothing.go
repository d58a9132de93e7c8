package invariants

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/sim/trace"
)

func checkParkedSendsNothing(e *properties.Evidence) {
	for fact, c := range createFacts(e.Trace) {
		if fact.Name == operator.FactCreateParked {
			e.Judged()
			judgeParkedWait(e, fact, c)
		}
	}
}

func judgeParkedWait(e *properties.Evidence, parked *trace.Event, c create) {
	// A deleted owner is cleaned up at once, even if the operator learns of it late.
	if ownerDeleted(e.Trace.Events[:parked.Seq], c) {
		return
	}
	var early []*trace.Event
	var hintEnds time.Duration
	for _, event := range e.Trace.Events[:parked.Seq] {
		if event.Type == trace.Response && sameLife(parked, event) && c.sentBy(event.Call) {
			hintEnds = event.At + event.Reply.RetryAfter
		}
	}
	deleted := false
	for _, event := range during(e.Trace, parked, dueAt(parked)) {
		deleted = deleted || ownerDeleted([]*trace.Event{event}, c)
		switch {
		case event.Type != trace.Request || !sameLife(parked, event):
		case c.sentBy(event.Call) && event.At < hintEnds && !deleted:
			return // This breaks the server's hint, which retry-after reports.
		case !deleted && c.concerns(event.Call):
			early = append(early, event)
		}
	}
	if len(early) > 0 {
		e.Violate("early", append([]*trace.Event{parked}, early[:min(len(early), 4)]...),
			"the operator sent %s for %s while the create of %s was parked, the first %s early",
			words.Count(len(early), "request"), c.owner(), c, (dueAt(parked) - early[0].At).Round(100*time.Millisecond))
	}
}

func ownerDeleted(events []*trace.Event, c create) bool {
	return slices.ContainsFunc(events, func(event *trace.Event) bool {
		return event.Type == trace.Write && event.Change.UID == c.ownerUID &&
			(event.Change.Type == watch.Deleted || event.Change.Object.GetDeletionTimestamp() != nil)
	})
}

// concerns leaves out a Workload's status, which is Kueue's to write.
func (c create) concerns(call *trace.Call) bool {
	nameLabel := api.LabelAppName
	if c.ownerKind == api.KindCluster {
		nameLabel = api.LabelClusterName
	}
	return c.ownerNamed(call.Ref) || call.Namespace == c.namespace && call.Labels[nameLabel] == c.ownerName && call.Subresource == ""
}

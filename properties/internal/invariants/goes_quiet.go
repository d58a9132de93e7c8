package invariants

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

const (
	// Work that ends by itself, such as a rollout, takes fewer writes or less time.
	restlessWrites, restlessSpan = 20, 2 * time.Minute
	restlessManyWrites           = 300
	// Writes further apart than this are a heartbeat on a timer, which may be meant.
	restlessGap     = 3 * time.Second
	heartbeatWrites = 5
)

// writeStreak is the operators' writes to one thing since the last outside change.
type writeStreak struct {
	first, last *trace.Event
	count       int
}

func checkGoesQuiet(e *judge.Evidence) {
	h := e.History()
	if loop := hotLoop(h); loop != nil && !hotLoopFails(h, loop) {
		e.Violate(history.Where(loop.Call), []*trace.Event{h.Sent(loop), loop}, "%s repeated %s in a tight loop", h.Who(loop.Process), loop.Call)
		return
	}
	if judgeRunaway(e) || judgeTugOfWar(e) {
		return
	}
	streaks := map[trace.Ref]*writeStreak{}
	var all []*writeStreak
	outside, podNews := -1, -1
	for _, event := range h.Events {
		switch {
		case event.Type == trace.Step || event.Type == trace.Fault || event.Type == trace.Process && h.IsOperator(event.Process):
			outside = event.Seq
		case event.Type == trace.Delivery && h.IsOperator(event.Process):
			// A change is news when it arrives, which under lag is long after it was made.
			switch write := h.WriteOf(event.Change.Version); {
			case write == nil || event.Change.Type == watch.Bookmark || h.IsOperator(write.Process) || history.Bookkeeping(write.Change.Ref):
			case fromOutside(h, write):
				outside = event.Seq
			case isPodNews(write):
				podNews = event.Seq
			}
		case event.Type != trace.Write || history.Bookkeeping(event.Change.Ref):
		case h.IsOperator(event.Process):
			key, ownDoing := restlessKey(h, event)
			if streak := streaks[key]; streak == nil || streak.last.Seq < outside || !ownDoing && streak.last.Seq < podNews {
				streaks[key] = &writeStreak{first: event}
				all = append(all, streaks[key])
			}
			streaks[key].last = event
			streaks[key].count++
		case fromOutside(h, event):
			outside = event.Seq
		case isPodNews(event):
			podNews = event.Seq
		}
	}
	for _, streak := range all {
		e.Judged()
		judgeWriteStreak(e, streak)
	}
}

func fromOutside(h *history.History, write *trace.Event) bool {
	return h.IsOutsider(write.Process) || h.Role(write.Process) != "" || collectedUnderFaults(h, write)
}

func isPodNews(write *trace.Event) bool {
	return write.Change.Resource == "pods" || write.Change.Resource == "jobs"
}

// collectedUnderFaults reports whether a write removed the child of a deleted owner
// while the news of that deletion may have been held up. Any operator makes it again.
func collectedUnderFaults(h *history.History, write *trace.Event) bool {
	child := h.ByUID(write.Change.UID)
	return write == child.Doomed && child.Owner != nil && child.Owner.Doomed != nil && child.Owner.Doomed.Seq < write.Seq &&
		h.Last(trace.Fault) != nil && write.At <= h.HealedAt()+watchPatience
}

// restlessKey names what a write keeps changing. ownDoing is set if changes to pods
// are the write's effect, and so cannot excuse the next one.
func restlessKey(h *history.History, write *trace.Event) (key trace.Ref, ownDoing bool) {
	change := write.Change
	o := h.ByUID(change.UID)
	if subject := h.Subject(o); write == o.Doomed && subject != nil && subject.Doomed == nil && podTrouble(change.Previous) == "" && !history.Finished(change.Previous) {
		// Children that are deleted and made again may have a new name each time.
		return trace.Ref{Group: "deleted for " + string(subject.UID), Resource: o.Resource}, true
	}
	return o.Ref, change.Type == watch.Modified && o.Group == "apps" && change.Object.GetGeneration() > change.Previous.GetGeneration()
}

func judgeWriteStreak(e *judge.Evidence, streak *writeStreak) {
	if streak.count < heartbeatWrites {
		return
	}
	h, last := e.History(), streak.last
	span := last.At - streak.first.At
	gap := span / time.Duration(streak.count-1)
	ongoing := h.Duration()-last.At <= 2*gap+time.Second
	switch {
	case gap >= restlessGap && !ongoing, gap < restlessGap && streak.count < restlessWrites:
		return
	case gap >= restlessGap:
	case span < restlessSpan && (streak.count < restlessManyWrites || last.Change.Type != watch.Modified):
		if ongoing {
			e.Await(streak.first.At + restlessSpan + 2*restlessGap)
		}
		return
	}
	e.Judge(gap < restlessGap, history.Origin(last), []*trace.Event{streak.first, last},
		"with nothing else changing, %s wrote %s %d times in %s%s", h.Who(last.Process), last.Change.Ref, streak.count, roughly(span), whatChanged(last.Change))
}

func whatChanged(change *trace.Change) string {
	if change.Type != watch.Modified {
		return ", deleting it and making it again"
	}
	before, after := fields.Of(change.Previous), fields.Of(change.Object)
	for _, path := range after.Paths() {
		if before[path] != after[path] && !strings.HasPrefix(path, "metadata.resourceVersion") && path != "metadata.generation" {
			return ", changing " + path
		}
	}
	return ""
}

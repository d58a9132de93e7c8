package invariants

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

const (
	// A runaway does one thing at least so many times, and so many times a second up to the end.
	runawayTimes, runawayWriteRate, runawayLogRate = 100, 10, 100
	// runawayMargin is how many writes one line may need for each thing that was asked for.
	runawayMargin = 10
	pileUpSpan    = 10 * time.Minute
)

// judgeRunaway reports whether an operator's endless loop filled the trace, or kept the
// world from settling with ever more objects. A workload that is only too large or too
// long is nobody's fault.
func judgeRunaway(e *judge.Evidence) bool {
	switch end := e.History().Last(trace.Busy); {
	case end == nil || e.History().Settled():
		return false
	case end.Name == trace.BusyOverrun:
		return judgeOverrun(e, end)
	default:
		return judgePileUp(e, end)
	}
}

// judgePileUp leaves out objects that have gone, failed or finished, which may call for the next.
func judgePileUp(e *judge.Evidence, end *trace.Event) bool {
	h := e.History()
	kept := slices.DeleteFunc(commonestUnpromptedWrites(h), func(write *trace.Event) bool {
		now := h.Live()[write.Change.Ref]
		return write.Change.Type != watch.Added || write.At < h.HealedAt() || now == nil || now.GetUID() != write.Change.UID || podTrouble(now) != "" || history.Finished(now)
	})
	if len(kept) < runawayTimes {
		return false
	}
	first, last := kept[0], kept[len(kept)-1]
	span := last.At - first.At
	if span < pileUpSpan || span/time.Duration(len(kept)) >= restlessGap || h.Duration()-last.At > 2*restlessGap || float64(len(kept)) <= runawayMargin*askedFor(h) {
		return false
	}
	e.Violate(history.Origin(last), []*trace.Event{first, last, end}, "with nothing else changing, %s created %d %s in %s, and had not stopped",
		h.Who(last.Process), len(kept), last.Change.Resource, roughly(span))
	return true
}

func judgeOverrun(e *judge.Evidence, end *trace.Event) bool {
	h := e.History()
	keptUp := func(events []*trace.Event, perSecond float64) bool {
		return len(events) >= runawayTimes && float64(len(events)) >= perSecond*(end.At-events[0].At).Seconds()
	}
	if writes := commonestUnpromptedWrites(h); keptUp(writes, runawayWriteRate) && float64(len(writes)) > runawayMargin*askedFor(h) {
		first, last := writes[0], writes[len(writes)-1]
		e.Violate(history.Origin(last), []*trace.Event{first, last, end}, "with nothing else changing, %s wrote %s %d times in %s, until the run reached its size limit",
			h.Who(last.Process), last.Change.Resource, len(writes), roughly(last.At-first.At))
		return true
	}
	// A burst at one instant may answer the last news, and is no loop.
	if logs := unpromptedLogs(h); keptUp(logs, runawayLogRate) && len(logs) > len(h.Events)/2 && logs[0].At < logs[len(logs)-1].At {
		first, last := logs[0], logs[len(logs)-1]
		e.Violate("log", []*trace.Event{first, last, end}, "with nothing else changing, %s logged %d lines in %s, until the run reached its size limit",
			h.Who(last.Process), len(logs), roughly(last.At-first.At))
		return true
	}
	return false
}

// commonestUnpromptedWrites returns the writes of the operators' busiest line since the last outside change.
func commonestUnpromptedWrites(h *history.History) (most []*trace.Event) {
	byOrigin := map[string][]*trace.Event{}
	for _, event := range h.Events {
		switch {
		case event.Type == trace.Step || event.Type == trace.Fault:
			clear(byOrigin)
			most = nil
		case event.Type != trace.Write || history.Bookkeeping(event.Change.Ref):
		case h.IsOperator(event.Process):
			origin := history.Origin(event)
			if byOrigin[origin] = append(byOrigin[origin], event); len(byOrigin[origin]) > len(most) {
				most = byOrigin[origin]
			}
		case fromOutside(h, event):
			clear(byOrigin)
			most = nil
		}
	}
	return most
}

// notCount matches the paths of numbers that never say how many of something to make.
var notCount = regexp.MustCompile(`(?i)^metadata\.|\.securityContext\.|\.(limits|requests)\.|(port|ports\[[^]]*\]|seconds|mode)$`)

// askedFor is a generous count of the things that the operator may have to make: one for
// each node and each item of a list, and any number may be one of replicas. An operator
// that talks to anything but the API server may have been asked for any amount.
func askedFor(h *history.History) (things float64) {
	if slices.ContainsFunc(h.All(trace.Dial), func(dial *trace.Event) bool { return h.IsOperator(dial.Process) && dial.Name == trace.DialConnected }) {
		return math.Inf(1)
	}
	for _, write := range h.All(trace.Write) {
		if write.Change.Resource == "nodes" && write.Change.Type == watch.Added {
			things++
		}
		if !h.IsOutsider(write.Process) {
			continue
		}
		product := 1.0
		fields := fields.Of(write.Change.Object)
		for _, path := range fields.Paths() {
			if n, err := strconv.ParseUint(fields[path], 10, 64); err == nil && !notCount.MatchString(path) {
				product *= max(float64(n), 1) // groups of replicas multiply
			}
			if strings.Contains(path, "[") {
				things++
			}
		}
		things += product
	}
	return things
}

// unpromptedLogs returns the operators' log lines since the last news reached any of them.
func unpromptedLogs(h *history.History) (logs []*trace.Event) {
	for _, event := range slices.Backward(h.Events) {
		news := event.Type == trace.Response || event.Type == trace.Delivery && event.Change.Type != watch.Bookmark
		if news && h.IsOperator(event.Process) && !history.Bookkeeping(event.Call.Ref) && (event.Type == trace.Delivery || event.Call.Verb != "watch") {
			break
		}
		if event.Type == trace.Log && h.IsOperator(event.Process) {
			logs = append(logs, event)
		}
	}
	slices.Reverse(logs)
	return logs
}

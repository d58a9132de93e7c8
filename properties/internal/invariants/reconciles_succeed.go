package invariants

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// reconcileError starts what controller-runtime logs when Reconcile returns an error.
const reconcileError = "Reconciler error"

// failingWork is an object's reconciles or, where the log does not name one, the work that logs one error.
type failingWork struct {
	life                              *history.Life
	controller, namespace, name, gist string
}

func checkReconcilesSucceed(e *judge.Evidence) {
	h := e.History()
	if h.Heal() == nil || len(h.Subjects) == 0 {
		return
	}
	e.Judged()
	var order []failingWork
	failures := map[failingWork][]*trace.Event{}
	for _, line := range h.All(trace.Log) {
		life := h.LifeOf(line)
		if line.Name != "error" || !h.IsOperator(line.Process) || life == nil || life.Ended != nil {
			continue
		}
		work := failingWork{life: life, controller: line.Fields["controller"], namespace: line.Fields["namespace"], name: line.Fields["name"]}
		if !strings.HasPrefix(line.Message, reconcileError) {
			work.gist = h.Gist(line.Message)
		}
		if streak := failures[work]; streak == nil {
			order = append(order, work)
		} else if len(streak) >= persistentFailures && line.At > nextRetry(streak) {
			failures[work] = nil // It had ended.
		}
		failures[work] = append(failures[work], line)
	}
	// An operator often logs an error and then returns it.
	returned := slices.DeleteFunc(slices.Clone(order), func(work failingWork) bool { return work.gist != "" })
	for _, work := range order {
		echo := work.gist != "" && slices.ContainsFunc(returned, func(other failingWork) bool { return other.name == work.name && other.controller == work.controller })
		if !echo {
			judgeFailingWork(e, work, failures[work])
		}
	}
}

func judgeFailingWork(e *judge.Evidence, work failingWork, failures []*trace.Event) {
	h, first, last := e.History(), failures[0], failures[len(failures)-1]
	if len(failures) < persistentFailures || nextRetry(failures) < h.Duration() {
		return
	}
	text := strings.TrimPrefix(firstLine(last.Message), reconcileError+": ")
	if work.gist != "" && !slowsDown(failures) {
		// With no back-off to show that it is a retry, it may be a poll that only complains.
		e.Warn(e.Gist(text), []*trace.Event{first, last}, "%s keeps logging an error: %s", h.Who(last.Process), text)
		return
	}
	if !goesOnFailing(e, failures) {
		return
	}
	story, what := []*trace.Event{lastFaultBefore(h, first), first, last}, "its work"
	subject := h.Guess(trace.Ref{Namespace: work.namespace, Name: work.name}, nil, h.End())
	if subject != nil {
		story, what = append(story, subject.Created()), subject.Ref.String()
	}
	judgePersistentFailure(e, subject, first, last, strings.TrimSpace(work.controller+" "+e.Gist(text)), story,
		fmt.Sprintf("%s has failed %d times in %s to reconcile %s: %s", h.Who(last.Process), len(failures), roughly(last.At-first.At), what, text))
}

// slowsDown reports whether the waits between failures grow, as a work queue's do.
func slowsDown(failures []*trace.Event) bool {
	doublings := 0
	for i := 2; i < len(failures); i++ {
		if earlier, later := failures[i-1].At-failures[i-2].At, failures[i].At-failures[i-1].At; earlier >= 100*time.Millisecond && 2*later >= 3*earlier && later <= 3*earlier {
			doublings++
		}
	}
	return doublings >= persistentFailures
}

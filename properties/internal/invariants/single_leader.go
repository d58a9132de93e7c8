package invariants

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// leaseCandidate is one life of a replica.
type leaseCandidate struct {
	// holds counts the leases that it is the holder of.
	holds int
	// led is its last write to a lease as the holder, and deposed the write by which
	// a rival then took over.
	led, deposed *trace.Event
	// fenced is the time by which stock election has stopped it, without another renewal.
	fenced, term time.Duration
	// always has the functions from which it wrote before it ever led.
	always map[string]bool
}

type leaseBook struct {
	*history.History
	candidates map[*history.Life]*leaseCandidate
	holders    map[trace.Ref]*leaseCandidate
	// led has a lease write for each group of replicas that has had a leader.
	led map[string]*trace.Event
}

func checkSingleLeader(e *judge.Evidence) {
	h := e.History()
	book := leaseBook{h, map[*history.Life]*leaseCandidate{}, map[trace.Ref]*leaseCandidate{}, map[string]*trace.Event{}}
	for _, event := range h.Events {
		if event.Type != trace.Write && event.Type != trace.Process || !h.IsOperator(event.Process) {
			continue
		}
		switch {
		case event.Type == trace.Process:
			if event.Name == trace.ProcessResumed {
				candidate := book.candidate(event)
				candidate.fenced = max(candidate.fenced, event.At+candidate.term)
			}
		case event.Change.Resource == "leases":
			book.record(event)
		case event.Change.Resource != "events":
			book.judge(e, event)
		}
	}
}

func (b leaseBook) candidate(event *trace.Event) *leaseCandidate {
	life := b.LifeOf(b.Sent(event))
	if b.candidates[life] == nil {
		b.candidates[life] = &leaseCandidate{always: map[string]bool{}}
	}
	return b.candidates[life]
}

func (b leaseBook) record(write *trace.Event) {
	lease, ok := write.Change.Object.(*coordinationv1.Lease)
	if !ok || lease.Spec.HolderIdentity == nil || *lease.Spec.HolderIdentity == "" {
		return
	}
	writer, holder := b.candidate(write), b.holders[write.Change.Ref]
	if holder != writer {
		if holder != nil {
			holder.holds--
			holder.deposed = write
		}
		b.holders[write.Change.Ref] = writer
		writer.holds++
	}
	if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil {
		writer.term = time.Duration(*seconds) * time.Second
	}
	// The holder counts from the reply, which may be late.
	renewed := write.At
	if x := b.Exchange(write.Call); x != nil && x.Response != nil {
		renewed = x.Response.At
	}
	writer.led, writer.fenced = write, max(writer.fenced, renewed+writer.term)
	b.led[b.Group(write.Process)] = write
}

func (b leaseBook) judge(e *judge.Evidence, write *trace.Event) {
	writer, sent, origin := b.candidate(write), b.Sent(write), history.Origin(write)
	caller := history.Caller(write.Call)
	leader := b.led[b.Group(write.Process)]
	if writer.led == nil {
		writer.always[caller] = true
	}
	if leader == nil {
		return
	}
	e.Judged()
	switch {
	case writer.holds > 0:
	case writer.led == nil:
		if write.Call != nil && write.Call.Reconcile != 0 && leader.Process != write.Process {
			e.Warn(origin, []*trace.Event{leader, sent, write}, "%s reconciled and wrote %s without ever holding the lease", write.Process, write.Change.Ref)
		}
	case sent.Seq > writer.deposed.Seq && sent.At > writer.fenced && !writer.always[caller]:
		e.Violate(origin, []*trace.Event{writer.led, lastFaultBefore(b.History, writer.deposed), writer.deposed, sent, write},
			"%s wrote %s %s after %s took over its lease", write.Process, write.Change.Ref, roughly(sent.At-writer.deposed.At), writer.deposed.Process)
	}
}

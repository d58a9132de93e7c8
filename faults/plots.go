package faults

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

// A plot is a few faults aimed at one moment, in a shape that independent draws
// would seldom make. It draws nothing if the run has no such moment.
type plot struct {
	weight int
	draw   func(*draw) []Fault
}

var plots = []plot{
	{12, (*draw).interruptedBackoff},
	{8, (*draw).unseenCreate},
	{5, (*draw).unconfirmedCreate},
	{5, (*draw).unseenDeletion},
	{3, (*draw).deletionInGap},
	{2, (*draw).deletionWhileDown},
	{6, (*draw).timeTravel},
	{5, (*draw).endlessRelist},
	{6, (*draw).lostLease},
	{6, (*draw).oneBadWrite},
	{3, (*draw).rejectedRole},
	{12, lasting((*draw).oneBadWrite)},
	{5, lasting((*draw).endlessStart)},
	// Few runs have the moment that these need, so they weigh more in those that do.
	{20, lasting((*draw).drainUnderBudget)},
	{60, afterEdit((*draw).unseenDeletion)},
	{30, afterEdit((*draw).crashAfterDelete)},
}

// and appends a fault, if there was anything to aim it at.
func and(faults []Fault) func(Fault, bool) []Fault {
	return func(f Fault, ok bool) []Fault {
		if ok {
			return append(faults, f)
		}
		return faults
	}
}

// interruptedBackoff throttles a create, and changes the world while it waits.
func (d *draw) interruptedBackoff() []Fault {
	e, ok := d.call(func(c *trace.Call) bool { return creates(c) && d.operatorWrite(c) })
	if !ok {
		return nil
	}
	storm := d.atCall(Throttle, e, creates)
	storm.RetryAfter, storm.Hint, storm.Times = d.seconds(3, 5, 5, 10, 30), oneOf(d, "", HintBody), oneOf(d, 1, 2, 3, 4)
	// Halfway through one of the waits.
	later := storm.RetryAfter*time.Duration(d.rand.IntN(min(storm.Times, 2))) + storm.RetryAfter/2
	switch next := oneOf(d, Forbidden, Forbidden, Recreate, Recreate, Delete, Edit); next {
	case Forbidden:
		storm.Times = min(storm.Times, 2)
		refused := d.sinceUser(e, storm.RetryAfter/2).fault(Forbidden, trace.Match{Process: storm.Match.Process, Resource: storm.Match.Resource})
		refused.Times = 1
		return []Fault{storm, refused}
	case Recreate:
		storm.Times += oneOf(d, 1, 2) // the namesake meets the storm too
		fallthrough
	default:
		return and([]Fault{storm})(d.atOwner(next, e, later))
	}
}

// unseenCreate hides a new child from its operator, and meanwhile wakes the
// operator or swaps the owner for a namesake.
func (d *draw) unseenCreate() []Fault {
	e, ok := d.call(func(c *trace.Call) bool {
		return creates(c) && d.writeBy[c.ID] != nil && len(d.watchesOf(c.Resource)) > 0
	})
	if !ok {
		return nil
	}
	lag := d.before(e).fault(WatchLag, d.watchMatch(e.Call))
	lag.Lag, lag.For = d.seconds(2, 5, 10), d.seconds(2, 5, 10)
	meanwhile, ok := d.atOwner(oneOf(d, Edit, Recreate, Recreate), e, time.Second/2)
	if !ok || meanwhile.Kind == Edit || !d.operatorWrite(e.Call) || d.chance(15) {
		return and([]Fault{lag})(meanwhile, ok)
	}
	// The operator learns of the deletion and of the namesake together.
	swap := d.sinceUser(e, time.Second/4).fault(WatchBatch, trace.Match{Process: lag.Match.Process, Resource: meanwhile.Match.Resource})
	swap.Lag, swap.For = time.Second, 2*time.Second
	return []Fault{lag, meanwhile, swap}
}

// unconfirmedCreate loses the reply to a create with a generated name while its watch
// lags, so that neither tells the operator of the child.
func (d *draw) unconfirmedCreate() []Fault {
	e, ok := d.call(func(c *trace.Call) bool {
		return creates(c) && c.Name == "" && d.operatorWrite(c) && d.writeBy[c.ID] != nil && len(d.watchesOf(c.Resource)) > 0
	})
	if !ok {
		return nil
	}
	lost, lag := d.atCall(ReplyLost, e, creates), d.before(e).fault(WatchLag, d.watchMatch(e.Call))
	lost.Times, lag.Lag, lag.For = 1, d.seconds(1, 2, 5), d.seconds(5, 10)
	return []Fault{lost, lag}
}

// unseenDeletion hides the time between the start and the end of a deletion. A cut
// watch is sure to. In a batch, a reconcile may still slip in between two events.
func (d *draw) unseenDeletion() []Fault {
	e, ok := d.deliveryOf(func(write *trace.Event) bool {
		return write.Change.Type == watch.Modified && terminating(write.Change.Object) && !terminating(write.Change.Previous)
	})
	if !ok {
		return nil
	}
	if d.chance(80) {
		write := d.calm.WriteOf(e.Change.Version)
		gap := d.since(write, write.At).fault(WatchExpiry, d.watchMatch(e.Call))
		gap.Down = d.seconds(5, 40, 40)
		return []Fault{gap}
	}
	batch := d.lateEvents(WatchBatch, e)
	batch.Lag, batch.For = d.seconds(5, 40, 40), time.Minute
	return []Fault{batch}
}

// doomed draws an object that is deleted at about the moment returned: by the
// workload, or by the fault that comes with it.
func (d *draw) doomed() (resource string, start moment, by []Fault) {
	if e, ok := d.delivery("delete"); ok && d.chance(40) {
		write := d.calm.WriteOf(e.Change.Version)
		return write.Change.Resource, d.since(write, write.At), nil
	}
	f, ok := d.runningPod(PodChurn)
	f.Times = 1
	if len(d.subjects) > 0 && (!ok || len(d.watchesOf(pods.Resource)) == 0 || d.chance(65)) {
		subject := oneOf(d, d.subjects...)
		f, ok = d.sinceUser(subject, d.seconds(1, 3, 8)).fault(Delete, objectMatch(subject.Change.Ref)), true
	}
	if !ok {
		return "", moment{}, nil
	}
	start = moment{f.After, f.Nth, f.Delay}
	f.Delay += time.Second / 2
	return f.Match.Resource, start, []Fault{f}
}

// deletionInGap has an object vanish while a watch is cut, so that only a
// relist can tell.
func (d *draw) deletionInGap() []Fault {
	resource, start, by := d.doomed()
	watches := d.watchesOf(resource)
	if len(watches) == 0 {
		return nil
	}
	gap := start.fault(WatchExpiry, d.watchMatch(oneOf(d, watches...).call))
	gap.Down = d.seconds(5, 10, 40)
	return append([]Fault{gap}, by...)
}

// deletionWhileDown has an object vanish while no operator is there to see it.
func (d *draw) deletionWhileDown() []Fault {
	resource, start, by := d.doomed()
	if resource == "" || len(d.operators) == 0 {
		return nil
	}
	down := start.fault(Crash, trace.Match{Process: oneOf(d, d.operators...)})
	down.Down = d.seconds(5, 10, 40)
	return append([]Fault{down}, by...)
}

// timeTravel restarts an operator against a replica that froze earlier: mostly
// as an object was terminating, which has a namesake by now.
func (d *draw) timeTravel() []Fault {
	restart, ok := d.operator(Crash)
	if !ok {
		return nil
	}
	freeze := moment{restart.After, restart.Nth, restart.Delay}
	var cause []Fault
	if len(d.subjects) > 0 && d.chance(80) {
		subject := oneOf(d, d.subjects...)
		target := objectMatch(subject.Change.Ref)
		cause = []Fault{d.sinceUser(subject, d.seconds(1, 3, 8)).fault(Recreate, target)}
		target.Process, target.Verb = trace.User, "delete"
		freeze = moment{after: &target}
	}
	stale := freeze.fault(StaleReplica, restart.Match)
	stale.For = time.Minute
	return append(cause, stale, freeze.plus(d.seconds(3, 8, 15)).fault(Crash, restart.Match))
}

// endlessRelist makes a process list again, and expires its every continue token.
func (d *draw) endlessRelist() []Fault {
	if len(d.pages) == 0 {
		return nil
	}
	page, start := oneOf(d, d.pages...).Call, d.anyMoment().plus(d.seconds(0, 2))
	expiry := d.expiringPages(start, page)
	relist := oneOf(d, Crash, WatchExpiry)
	if d.calm.Role(page.Process) != trace.RoleOperator {
		relist = WatchExpiry
	}
	return []Fault{expiry, start.fault(relist, trace.Match{Process: expiry.Match.Process})}
}

// lostLease cuts a leader off until another has taken over, and then gives both
// something to do.
func (d *draw) lostLease() []Fault {
	if len(d.leaders) == 0 {
		return nil
	}
	start := moment{delay: time.Second}
	work, ok := Fault{}, len(d.subjects) > 0
	if ok {
		subject := oneOf(d, d.subjects...)
		start, work.Match = d.sinceUser(subject, d.seconds(0, 1, 5)), objectMatch(subject.Change.Ref)
	}
	cut := start.fault(Partition, trace.Match{Process: oneOf(d, d.leaders...), Resource: oneOf(d, "", "leases", "leases")})
	cut.For = d.seconds(30, 45, 60)
	work = start.plus(cut.For+d.seconds(-3, 5)).fault(oneOf(d, Edit, Recreate, Recreate), work.Match)
	return and([]Fault{cut})(work, ok)
}

// endlessStart keeps pods from starting for longer than any sane deadline, with
// nothing else in the way.
func (d *draw) endlessStart() []Fault {
	f, ok := oneOf(d, &imagePull, &unschedulable, &initCrash).aim(d)
	f.For = 15 * time.Minute
	return and(nil)(f, ok)
}

// oneBadWrite has a single write go wrong, and nothing else. Any operator must get
// past that, so its outcome is held to the reference's.
func (d *draw) oneBadWrite() []Fault {
	e, ok := d.call(d.operatorWrite)
	if !ok {
		return nil
	}
	f := d.atCall(oneOf(d, ServerError, ServerError, ReplyLost, Crash), e, d.operatorWrite)
	if f.Kind != Crash {
		f.Times, f.Code = 1, oneOf(d, 500, 504, 504, 504)
	}
	return []Fault{f}
}

// rejectedRole has the kubelet reject every pod of a role, for long enough to show
// whether their replacement slows down.
func (d *draw) rejectedRole() []Fault {
	f, ok := kubeletReject.aim(d)
	f.For, f.Times, f.Skip = longestRejection, mostRejections, 0
	return and(nil)(f, ok)
}

// crashAfterDelete kills an operator that has just deleted a child, and with it
// perhaps the only sign of what is left to do.
func (d *draw) crashAfterDelete() []Fault {
	e, ok := d.call(func(c *trace.Call) bool { return c.Verb == "delete" && d.operatorWrite(c) && d.writeBy[c.ID] != nil })
	if !ok {
		return nil
	}
	return []Fault{d.atCall(Crash, e, d.operatorWrite)}
}

// drainUnderBudget drains a node in a run that has a disruption budget. A role with
// one pod is as likely as any, since it has none to spare.
func (d *draw) drainUnderBudget() []Fault {
	if len(d.roles) == 0 || !slices.ContainsFunc(d.writes, func(e *trace.Event) bool { return e.Change.Resource == "poddisruptionbudgets" }) {
		return nil
	}
	one := *d.survey
	one.roles = [][]*podLife{oneOf(d, d.roles...)}
	return and(nil)(drain.aim(d.within(&one)))
}

// Package allocator keeps a driver's executor pods at their target number.
// It runs on a loop of its own, so a slow API server does not hold up tasks.
package allocator

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/kube"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
)

// Options is what an Allocator works with. The callbacks must not block.
type Options struct {
	Host      proc.Host
	Pods      typedcorev1.PodInterface
	Settings  Settings
	Blueprint *Blueprint
	Policies  policy.Set
	// Ended says that an executor has been written off.
	Ended func(id string)
	// Status is told the state of allocation whenever it may have changed.
	Status func(target, running int, reason string)
	// Abort says that the failure policy ends the application.
	Abort func(census policy.Census, detail string)
}

// slot is an executor that counts toward the target.
type slot struct {
	id      int
	created time.Time
	// disputed is set when the name was taken, perhaps by our own earlier create.
	disputed bool
	seen     bool
	version  uint64
	status   policy.Status
	// since is when status.Reason first showed.
	since      time.Time
	registered bool
	// lost is when its connection to the driver closed.
	lost time.Time
}

// running trusts a registration over the pod, whose news may be late.
func (s *slot) running() bool { return s.registered || s.status.State == policy.Running }

// maybeForeign reports whether the pod of this name could be someone else's.
func (s *slot) maybeForeign() bool { return s.disputed && !s.seen && !s.registered }

// Allocator creates, follows and deletes executor pods.
type Allocator struct {
	Options
	loop   *proc.Loop
	target int

	slots []*slot
	// retired keeps a late event from bringing an executor back.
	retired map[int]bool
	nextID  int

	failures     []time.Time
	lastFailure  string
	backoffUntil time.Time

	batchLeft int
	nextRound time.Time
	creates   *kube.Pacer
	disposals []disposal
	deletes   *kube.Pacer
}

// New returns an allocator that lasts until ctx ends. The caller must call Run.
func New(ctx context.Context, options Options) *Allocator {
	return &Allocator{
		Options: options, loop: proc.NewLoop(ctx, options.Host.Clock), target: options.Settings.Initial,
		retired: map[int]bool{}, nextID: 1, creates: kube.NewPacer(options.Host), deletes: kube.NewPacer(options.Host),
	}
}

// Run allocates until the context ends or the application is aborted.
func (a *Allocator) Run() {
	a.loop.Go(a.watch)
	a.loop.Go(a.poll)
	_ = a.loop.Run(a.settle) // Either ending is known to the driver.
}

// SetTarget changes the number of executors that are wanted.
func (a *Allocator) SetTarget(target int) { a.loop.Post(func() { a.target = target }) }

// Registered says that an executor has connected to the driver.
func (a *Allocator) Registered(id string) { a.withSlot(id, func(s *slot) { s.registered = true }) }

// Lost says that an executor's connection has closed.
func (a *Allocator) Lost(id string) {
	a.withSlot(id, func(s *slot) { s.lost = a.Host.Clock.Now() })
}

// Release deletes the pod of an executor that is no longer needed.
func (a *Allocator) Release(id string) {
	a.withSlot(id, func(s *slot) {
		a.vacate(s)
		a.dispose(s, false)
	})
}

func (a *Allocator) withSlot(id string, change func(*slot)) {
	a.loop.Post(func() {
		if n, err := strconv.Atoi(id); err == nil && a.find(n) != nil {
			change(a.find(n))
		}
	})
}

func (a *Allocator) find(id int) *slot {
	if i := slices.IndexFunc(a.slots, func(s *slot) bool { return s.id == id }); i >= 0 {
		return a.slots[i]
	}
	return nil
}

func (a *Allocator) vacate(s *slot) {
	a.retired[s.id] = true
	a.slots = slices.DeleteFunc(a.slots, func(other *slot) bool { return other == s })
}

func (a *Allocator) writeOff(s *slot) {
	a.vacate(s)
	a.Ended(strconv.Itoa(s.id))
}

func (a *Allocator) fail(s *slot) {
	now := a.Host.Clock.Now()
	a.failures = append(a.failures, now)
	a.backoffUntil = now.Add(a.Policies.Failure.Backoff(len(a.failures)))
	name := a.Blueprint.name(s.id)
	a.lastFailure = name + ": " + s.status.Detail
	a.Host.Fact(facts.ExecutorFailed, facts.KeyExecutor, strconv.Itoa(s.id), facts.KeyPod, name,
		facts.KeyReason, s.status.Reason, facts.KeyDetail, s.status.Detail, facts.KeyFailures, strconv.Itoa(len(a.failures)))
	a.writeOff(s)
	if a.Policies.Failure.DeletePods {
		// A pod that is still pending could start later, so it is never kept.
		a.dispose(s, a.Settings.KeepsPods && s.status.State == policy.Failed)
	}
}

// settle sends at most one request, so that each is decided on the latest news.
func (a *Allocator) settle() {
	a.expire()
	census := a.census()
	verdict := a.Policies.Failure.Judge(census)
	if verdict.Abort {
		a.Abort(census, fmt.Sprintf("%d executors failed, over the limit of %d set by spark.executor.maxNumFailures; %d are running and %d needed; the last was %s",
			census.Failures, census.Limit, census.Running, census.Minimum, a.lastFailure))
		a.loop.Stop(nil)
		return
	}
	room := min(a.target-len(a.slots), a.Settings.maxPending-census.Starting)
	if !verdict.Replace {
		room = 0
	}
	reason := ""
	if census.Running < a.target {
		reason = a.whyShort(verdict, room)
	}
	a.Status(a.target, census.Running, reason)
	if a.disposeNext() || a.createNext(room) {
		a.loop.Post(func() {})
	}
}

// expire acts on every deadline that has passed.
func (a *Allocator) expire() {
	for len(a.failures) > 0 && a.Settings.validity > 0 && a.loop.Due(a.failures[0].Add(a.Settings.validity)) {
		a.failures = a.failures[1:]
	}
	for _, s := range slices.Clone(a.slots) {
		switch {
		case !s.running() && s.status.Reason != "" && a.loop.Due(s.since.Add(s.status.Patience)):
			a.fail(s)
		case a.abandoned(s):
			a.writeOff(s)
			a.dispose(s, false)
		}
	}
}

// abandoned reports whether s should go, through no fault of its own.
func (a *Allocator) abandoned(s *slot) bool {
	switch {
	case !s.lost.IsZero():
		// The pod usually says why within this time. On a lost node it never does.
		return a.loop.Due(s.lost.Add(a.Settings.lostTimeout))
	case s.running():
		return false
	case !s.seen:
		return a.loop.Due(s.created.Add(a.Settings.unseenTimeout))
	}
	return len(a.slots) > a.target && a.loop.Due(s.created.Add(a.Settings.IdleTimeout))
}

func (a *Allocator) census() policy.Census {
	c := policy.Census{Failures: len(a.failures), Limit: a.Settings.maxFailures, Minimum: min(a.Settings.Viable, a.target)}
	for _, s := range a.slots {
		if s.running() {
			c.Running++
		} else {
			c.Starting++
		}
	}
	return c
}

func (a *Allocator) whyShort(verdict policy.Verdict, room int) string {
	switch {
	case verdict.Degrade:
		return facts.ShortFailureLimit
	case room > 0 && a.Host.Clock.Now().Before(a.backoffUntil):
		return facts.ShortBackingOff
	case room > 0 && a.creates.Failing():
		return facts.ShortAPIError
	case room > 0 || a.anyUnseen():
		return facts.ShortRequesting
	}
	reason := ""
	for _, s := range a.slots {
		if !s.running() && s.status.Reason != "" && (reason == "" || reason == facts.StartupPending) {
			reason = s.status.Reason
		}
	}
	return reason
}

func (a *Allocator) anyUnseen() bool {
	return slices.ContainsFunc(a.slots, func(s *slot) bool { return !s.seen && !s.registered })
}

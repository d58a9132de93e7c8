package soak

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/squall/squall/internal/worker"
)

const (
	tick      = 250 * time.Millisecond
	saveEvery = 2 * time.Second
	// repeatEvery makes 2% of runs be played twice.
	repeatEvery = 50
	// mostWaiting bounds the results held back behind a slow run.
	mostWaiting = 2000
	// hopeless is how many runs in a row may cost a worker and prove nothing before a suite is given up.
	hopeless = 10
	// randomSeeds stay short enough to read out, and exact in any JSON reader.
	randomSeeds = 1e12
)

// Options are a soak's settings.
type Options struct {
	Plan     Plan
	Limits   Limits
	Programs []Program
	// Tests is the -run pattern for test binaries.
	Tests string
	// Cover has the patterns of the packages whose coverage the programs measure, if any.
	Cover   string
	Out     string
	Workers int
	// MemoryBytes caps each worker, and Patience is how long one may be silent.
	MemoryBytes uint64
	Patience    time.Duration
	Progress    io.Writer
}

// lane is a suite being searched.
type lane struct {
	*Suite
	index   int
	program Program
	// issued counts the runs handed out, and quota is the most that may be.
	issued, quota int
	// waiting has the runs that ended ahead of an earlier one.
	waiting map[int]outcome
	wasted  int
}

func (l *lane) open() bool {
	return l.issued < l.quota && l.issued-l.Runs < mostWaiting && l.wasted < hopeless
}

// job is the nth run of a lane or, with a group, the shrinking of that.
type job struct {
	slot  *slot
	lane  *lane
	n     int
	group *Group

	outcome outcome
	err     error
}

// supervisor's fields belong to the goroutine that runs its loop.
type supervisor struct {
	*Options
	record   *Record
	lanes    []*lane
	progress *progress

	idle      []*slot
	ended     chan job
	toShrink  []*Group
	shrinking int
	// began is set back by the time that the soak had run before.
	began, saved time.Time
	// coverage is the folder of the workers' counters.
	coverage string
}

// Run soaks until a limit is reached or ctx ends. With an error it still returns what
// it found, unless it could not begin.
func Run(ctx context.Context, o Options) (*Record, error) {
	s := &supervisor{Options: &o, ended: make(chan job, o.Workers)}
	fresh, err := s.newRecord(ctx)
	if err != nil {
		return nil, err
	}
	record, lock, err := claim(o.Out, fresh)
	if err != nil {
		return nil, err
	}
	defer func() {
		if _ = lock.Close(); record.Runs() == 0 && record == fresh {
			_ = os.RemoveAll(record.Dir) // or it would show in every report
		}
	}()
	s.adopt(record)
	if err := s.save(); err != nil {
		return nil, err
	}
	if o.Cover != "" {
		if err := s.collectCoverage(); err != nil {
			return nil, err
		}
	}
	s.progress = newProgress(&o, record, record != fresh)
	if record == fresh {
		for _, reason := range fresh.passedOver(o.Out) {
			s.progress.say("%s", reason)
		}
	}
	err = s.loop(ctx)
	if record.Finished = err == nil; o.Cover != "" && record.Unreached != nil {
		s.readCoverage(ctx)
	}
	if ctx.Err() != nil {
		err = nil
	}
	err = cmp.Or(err, s.save())
	s.progress.end()
	return record, err
}

func (s *supervisor) newRecord(ctx context.Context) (_ *Record, err error) {
	r := &Record{
		Format: formatName, Version: formatVersion, Plan: s.Plan, Limits: s.Limits, FirstSeed: rand.Uint64N(randomSeeds),
		Fired: map[string]int{}, Judged: map[string]int{}, Matrix: map[string]map[string]int{},
	}
	if s.Plan.Seed != nil {
		r.FirstSeed = *s.Plan.Seed
	}
	if s.lanes, err = discover(ctx, s.Options); err != nil {
		return nil, err
	}
	for _, l := range s.lanes {
		r.Suites = append(r.Suites, l.Suite)
	}
	r.Build, err = checksum(s.Programs)
	return r, err
}

// adopt takes up a record where it left off.
func (s *supervisor) adopt(r *Record) {
	s.record, s.began = r, time.Now().Add(-r.Wall)
	for i, l := range s.lanes {
		r.Suites[i].Inputs = l.Inputs // which an older record lacks
		l.Suite, l.issued, l.quota = r.Suites[i], r.Suites[i].Runs, math.MaxInt
		if runs := s.Limits.Runs; runs > 0 {
			l.quota = (runs + len(s.lanes) - 1 - i) / len(s.lanes)
		}
	}
	s.toShrink = slices.DeleteFunc(slices.Clone(r.Findings), func(g *Group) bool { return g.Settled })
	for range s.Workers {
		s.idle = append(s.idle, &slot{options: s.Options})
	}
}

func (s *supervisor) loop(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.dismiss()
	defer cancel()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		for len(s.idle) > 0 && s.dispatch(ctx) {
		}
		if s.failedFast() && s.shrinking+len(s.toShrink) == 0 {
			return nil
		}
		if len(s.idle) == s.Workers {
			s.survey(ctx)
			return nil
		}
		var err error
		select {
		case j := <-s.ended:
			s.idle = append(s.idle, j.slot)
			err = s.finish(j)
		case <-ticker.C:
			s.record.Wall = time.Since(s.began)
			if s.progress.update(); time.Since(s.saved) >= saveEvery {
				err = s.save()
			}
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

// dismiss waits until every worker is gone. Busy ones end with the loop's context.
func (s *supervisor) dismiss() {
	for len(s.idle) < s.Workers {
		s.idle = append(s.idle, (<-s.ended).slot)
	}
	var all sync.WaitGroup
	for _, slot := range s.idle {
		all.Go(slot.retire)
	}
	all.Wait()
}

func (s *supervisor) failedFast() bool { return s.Plan.FailFast && len(s.record.Findings) > 0 }

// dispatch gives the slot that was busy last a job, if there is one.
func (s *supervisor) dispatch(ctx context.Context) bool {
	j := job{slot: s.idle[len(s.idle)-1]}
	var work func() (outcome, error)
	if len(s.toShrink) > 0 {
		j.group, s.toShrink = s.toShrink[0], s.toShrink[1:]
		j.lane = s.lanes[j.group.Suite]
		s.shrinking++
		snapshot := *j.group
		work = func() (outcome, error) { return j.slot.shrink(ctx, snapshot) }
	} else if j.lane = s.nextLane(j.slot.lane); j.lane != nil {
		j.n = j.lane.issued
		j.lane.issued++
		// The place in each fifty moves, so that repeats meet every kind of seed.
		request := worker.Request{Action: worker.Try, Place: s.place(j.n), Seed: s.seed(j.n), Repeat: j.n%repeatEvery == j.n/repeatEvery%repeatEvery}
		work = func() (outcome, error) { return j.slot.try(ctx, request) }
	} else {
		return false
	}
	s.idle = s.idle[:len(s.idle)-1]
	go func() {
		j.slot.turnTo(j.lane)
		j.outcome, j.err = work()
		s.ended <- j
	}()
	return true
}

func (s *supervisor) place(n int) uint64 { return s.Plan.Shard.seed(0, n) + 1 }

func (s *supervisor) seed(n int) uint64 { return s.Plan.Shard.seed(s.record.FirstSeed, n) }

// nextLane keeps the suites level. A change of suite costs a new process, so the
// current one may get a little ahead.
func (s *supervisor) nextLane(current *lane) *lane {
	if s.failedFast() || s.Limits.For > 0 && time.Since(s.began) >= s.Limits.For {
		return nil
	}
	var last *lane
	for _, l := range s.lanes {
		if l.open() && (last == nil || l.issued < last.issued) {
			last = l
		}
	}
	if current != nil && current.open() && current.issued < last.issued+min(5+last.issued/4, workerLife) {
		return current
	}
	return last
}

// finish counts runs in the order of their seeds, so that the number of workers changes
// neither the counts nor which run is found first.
func (s *supervisor) finish(j job) error {
	if j.group != nil {
		return s.finishShrinking(j)
	}
	l := j.lane
	if j.err != nil && !s.failedFast() {
		return s.blame(j)
	}
	for l.waiting[j.n] = j.outcome; !s.failedFast(); {
		o, ready := l.waiting[l.Runs]
		if !ready {
			break
		}
		delete(l.waiting, l.Runs)
		if err := s.count(l, o); err != nil {
			return err
		}
	}
	return nil
}

func (s *supervisor) count(l *lane, o outcome) error {
	if l.wasted++; o.workersLost == 0 || o.Inconclusive == "" {
		l.wasted = 0
	} else if l.wasted == hopeless {
		s.progress.say("giving up%s: %d runs in a row cost a worker and proved nothing", s.record.on(l.Suite), hopeless)
	}
	found, err := s.record.add(l.index, cmp.Or(o.Seed, s.seed(l.Runs)), o)
	if len(found) == 0 || err != nil {
		return err
	}
	for _, g := range found {
		if !g.Settled {
			s.toShrink = append(s.toShrink, g)
		}
	}
	if err := s.save(); err != nil {
		return err
	}
	for _, g := range found {
		if g.Count == 1 {
			s.progress.say("found with seed %d: %s: %s", g.Seed, g.Invariant, g.Message)
		}
	}
	return nil
}

func (s *supervisor) finishShrinking(j job) error {
	s.shrinking--
	if j.err != nil {
		return j.err
	}
	g := j.group
	if g.Settled = true; j.outcome.Failure == nil {
		return s.save()
	}
	g.Shrunk = true
	return errors.Join(s.record.keep(g, g.Seed, j.outcome), s.record.savePage(g, j.outcome.Page), s.save())
}

func (s *supervisor) blame(j job) error {
	if j.lane.Package == "" {
		return fmt.Errorf("run %d: %w", j.n+1, j.err)
	}
	return fmt.Errorf("%s, run %d: %w", j.lane.Suite, j.n+1, j.err)
}

func (s *supervisor) save() error {
	s.record.Wall, s.saved = time.Since(s.began), time.Now()
	if err := s.record.save(); err != nil {
		return fmt.Errorf("%w; the soak has stopped, and the same command goes on once %s can be written", err, s.Out)
	}
	return nil
}

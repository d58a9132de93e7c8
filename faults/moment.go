package faults

import (
	"time"

	"github.com/squall/squall/sim/trace"
)

// moment is a trigger that finds a point of the surveyed run again. The zero
// moment is the injection.
type moment struct {
	after *trace.Match
	nth   int
	delay time.Duration
}

func (m moment) fault(kind string, match trace.Match) Fault {
	return Fault{Kind: kind, Match: match, After: m.after, Nth: m.nth, Delay: m.delay}
}

func (m moment) plus(d time.Duration) moment {
	m.delay += d
	return m
}

// since is the moment at time at, counted from a write or, if that is nil,
// from the injection.
func (s *survey) since(write *trace.Event, at time.Duration) moment {
	if write == nil {
		return moment{delay: rounded(at - s.start)}
	}
	match := s.writeMatch(write)
	m := moment{after: &match, delay: rounded(at - write.At)}
	for _, e := range s.writes {
		if e.Seq <= write.Seq && selectsWrite(match, e) {
			m.nth++
		}
	}
	if m.nth == 1 {
		m.nth = 0
	}
	return m
}

// rounded goes down, to a value that reads well in a file.
func rounded(d time.Duration) time.Duration {
	switch {
	case d < time.Second:
		return max(0, d).Truncate(10 * time.Millisecond)
	case d < 10*time.Second:
		return d.Truncate(100 * time.Millisecond)
	default:
		return d.Truncate(time.Second)
	}
}

// before is a moment just ahead of e, with room for timing to vary.
func (s *survey) before(e *trace.Event) moment {
	return s.since(lastBefore(s.landmarks, e.Seq+1), e.At-time.Second)
}

// sinceUser is a moment some time after e, counted from the user's last write.
// A user fault must also fire in the reference run, and only the user's writes
// are sure to be the same in both.
func (s *survey) sinceUser(e *trace.Event, later time.Duration) moment {
	return s.since(lastBefore(s.userWrites, e.Seq+1), max(e.At, s.start)+later)
}

// at is the moment of a time in the surveyed run.
func (s *survey) at(t time.Duration) moment {
	var last *trace.Event
	for _, e := range s.landmarks {
		if e.At <= t {
			last = e
		}
	}
	return s.since(last, t)
}

// during draws a moment between two times. Faults of one draw tend to share a
// moment, and early ones are favoured, since a run's tail is mostly idle.
func (d *draw) during(from, to time.Duration) moment {
	if d.focus < from || d.focus >= to || d.chance(40) {
		span := min(to-from, oneOf(d, 3*time.Second, 15*time.Second, time.Minute, maxDuration))
		d.focus = from + time.Duration(d.rand.Float64()*0.9*float64(span))
	}
	return d.at(d.focus)
}

// anyMoment draws a moment at which something happens.
func (d *draw) anyMoment() moment {
	if d.focus >= 0 && d.chance(50) {
		return d.at(d.focus)
	}
	if len(d.landmarks) == 0 {
		return d.during(d.start, d.end)
	}
	e := oneOf(d, d.landmarks...)
	d.focus = e.At
	return d.since(e, e.At)
}

package soak

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/utils/ptr"

	"github.com/squall/squall/internal/shrink"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/scenarios"
)

const (
	// workerLife is in runs. Whatever an operator leaks from one run to the next goes with its worker.
	workerLife = 500
)

// outcome is a run's result, which is made up from the worker's death if it gave none.
type outcome struct {
	worker.Result
	fatal       bool
	workersLost int
}

// slot does one job at a time, with a worker that it starts and replaces as needed.
type slot struct {
	options *Options
	lane    *lane
	process *process
	// playing is the last scenario that any of its workers announced.
	playing announcement
}

// turnTo makes the slot serve a suite.
func (s *slot) turnTo(l *lane) {
	if s.lane != l {
		s.retire()
	}
	s.lane = l
}

func (s *slot) retire() {
	if s.process != nil {
		s.process.stop()
	}
	s.process = nil
}

// ask returns a *death if the request cost the worker its life.
func (s *slot) ask(ctx context.Context, request worker.Request) (worker.Result, error) {
	if s.process == nil {
		if err := s.hire(ctx); err != nil {
			return worker.Result{}, err
		}
	}
	p := s.process
	p.send(request)
	reply, err := p.await(ctx)
	if s.playing = p.playing; err != nil {
		p.kill()
		s.process = nil
		return worker.Result{}, err
	}
	// Shrinking may have met a hang on its way.
	suspect := reply.Result.Hung || request.Action == worker.Shrink
	if p.runs++; suspect || p.runs >= workerLife || reply.Result.MemoryBytes > s.options.MemoryBytes/2 {
		s.retire()
	}
	return *reply.Result, nil
}

// hire tries again if a worker is killed as it starts, and never returns a *death: no seed is to blame.
func (s *slot) hire(ctx context.Context) error {
	const attempts = 3
	for attempt := 1; ; attempt++ {
		p, err := start(s.options, s.lane.program, s.lane.Test, s.lane.ID)
		if err != nil {
			return err
		}
		reply, err := p.await(ctx)
		if err == nil && reply.Suite.Inputs != s.lane.Inputs {
			err = errors.New(inputsInWords + " changed during the soak; put them back to go on, or run it again to start afresh")
		}
		if err == nil {
			s.process = p
			return nil
		}
		p.kill()
		if d, died := errors.AsType[*death](err); !died {
			return err
		} else if attempt == attempts {
			return fmt.Errorf("a worker did not get as far as its suite: %s", d.Error())
		}
	}
}

// try plays a seed that cost a worker again in a new one. That yields its scenario, and
// clears a seed that only came last in a worker that had grown, or was killed from outside.
func (s *slot) try(ctx context.Context, request worker.Request) (outcome, error) {
	result, err := s.ask(ctx, request)
	first, died := errors.AsType[*death](err)
	if !died {
		o := outcome{Result: result}
		if result.Hung {
			o.workersLost++
		}
		return o, err
	}
	request.Announce, request.Repeat = true, false
	result, err = s.ask(ctx, request)
	second, diedAgain := errors.AsType[*death](err)
	switch {
	case diedAgain:
		return fatalOutcome(telling(first, second, s.playing.scenario), s.playing, 2), nil
	case err == nil && first.cause != "" && result.Failure == nil:
		first.remark = "\n  it did not happen again in a new process: it may be a race, or need state that earlier runs left\n"
		return fatalOutcome(first, s.playing, 1), nil
	case err == nil && first.sharedState && result.Failure == nil:
		return fatalOutcome(first, s.playing, 1), nil
	}
	return outcome{Result: result, workersLost: 1}, err
}

func fatalOutcome(d *death, playing announcement, workersLost int) outcome {
	scenario := playing.scenario
	d = d.masked(scenario)
	o := outcome{Result: worker.Result{Scenario: scenario, Seed: playing.seed}, fatal: true, workersLost: workersLost}
	parsed, err := scenarios.Parse("", []byte(scenario))
	if d.cause == "" || err != nil {
		o.Inconclusive = d.Error()
		return o
	}
	story := "no-crash: " + d.message + "\n\n"
	for _, fault := range parsed.Faults {
		story += "  fault   " + fault.String() + "\n"
	}
	o.Failure = &worker.Failure{
		Problem: worker.Problem{Invariant: "no-crash", Cause: d.cause, Message: d.message},
		Story:   story + d.detail(), Steps: len(parsed.Steps), Faults: len(parsed.Faults),
	}
	return o
}

// shrink returns an outcome with no failure if it could do no better. Only an interruption is an error.
func (s *slot) shrink(ctx context.Context, g Group) (outcome, error) {
	if !g.Fatal {
		result, err := s.ask(ctx, worker.Request{Action: worker.Shrink, Scenario: g.Scenario, Invariant: g.Invariant, Cause: g.Cause})
		if _, died := errors.AsType[*death](err); !died {
			return outcome{Result: result}, ctx.Err()
		}
	}
	return s.shrinkFromOutside(ctx, g), ctx.Err()
}

// shrinkFromOutside is for scenarios that end their process, or whose simpler forms do.
func (s *slot) shrinkFromOutside(ctx context.Context, g Group) (best outcome) {
	scenario, err := scenarios.Parse(g.File, []byte(g.Scenario))
	if err != nil {
		return best
	}
	shrink.Smallest(scenario, func(candidate scenarios.Scenario) (failed, more bool) {
		o := s.play(ctx, candidate)
		for _, f := range append(o.Also, ptr.Deref(o.Failure, worker.Failure{})) {
			if f.Invariant == g.Invariant && f.Cause == g.Cause {
				best, failed = o, true
				best.Failure = &f
			}
		}
		return failed, ctx.Err() == nil
	})
	if f := best.Failure; f != nil {
		f.Story += fmt.Sprintf("\n  shrunk from %s to %s\n", sizeInWords(g.Failure), sizeInWords(*f))
	}
	return best
}

func (s *slot) play(ctx context.Context, scenario scenarios.Scenario) outcome {
	text, err := scenario.YAML()
	if err != nil {
		return outcome{}
	}
	result, err := s.ask(ctx, worker.Request{Action: worker.Play, Scenario: string(text)})
	if d, died := errors.AsType[*death](err); died {
		return fatalOutcome(d, announcement{scenario: string(text)}, 1)
	}
	return outcome{Result: result}
}

func sizeInWords(f worker.Failure) string {
	return words.Count(f.Steps, "step") + " and " + words.Count(f.Faults, "fault")
}

// Package serve puts a simulated cluster on loopback, in real time, for programs in
// any language.
//
// Each program that connects becomes a process of the world with the role of a client,
// and its requests go through that process's transport. So faults, the trace and the
// invariants treat it as they treat a client in a test.
package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/squall/squall/internal/history/blame"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// longestSession is near the most that a scenario may wait.
const longestSession = 300 * 24 * time.Hour

// Options describe a session.
type Options struct {
	// Scenario has the faults and the steps. Its faults are never healed.
	Scenario scenarios.Scenario
	// Suite has the rest of the world and the rules. It needs no operator.
	Suite properties.Suite
	// Listen is a loopback address and a port, which may be 0.
	Listen string
	// Kubeconfig is where to write one. The default is a temporary file.
	Kubeconfig string
	// Command, if not empty, is run once the cluster is up, and ends the session.
	Command []string
	Stdin   io.Reader
	// Stdout is the command's. Stderr is too, and takes progress.
	Stdout, Stderr io.Writer
}

// Result is how a session went.
type Result struct {
	properties.Outcome
	URL string
	// Status is the command's exit status, as a shell would give it.
	Status int
	// CutShort is true if the session had to be ended before its time.
	CutShort bool
	// UnfiredFaults and UnplayedSteps name the parts of the scenario that did not happen.
	UnfiredFaults, UnplayedSteps []string
}

// session is one call of [Run].
type session struct {
	Options
	listener   net.Listener
	url        string
	kubeconfig kubeconfig
	command    *command
	programs   *programs
	server     *http.Server
	// err is why the session could not begin.
	err error
}

// Run serves until the command has ended or, with none, until ctx has. When ctx ends,
// so is the command told to. An error means bad input.
func Run(ctx context.Context, t *testing.T, options Options) (result Result, err error) {
	options.Stderr = shared(options.Stderr)
	s := &session{Options: options}
	if s.listener, err = listen(options.Listen); err != nil {
		return result, err
	}
	defer func() { _ = s.listener.Close() }() // the server may have closed it
	s.url = "http://" + s.listener.Addr().String()
	if s.kubeconfig, err = placeKubeconfig(options.Kubeconfig); err != nil {
		return result, err
	}
	defer s.kubeconfig.remove()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	// The command is prepared first, since a run changes the environment.
	if s.command, err = newCommand(ctx, options, "KUBECONFIG="+s.kubeconfig.path, "SQUALL_URL="+s.url); err != nil {
		return result, err
	}
	cutShort := false
	record, err := sim.Run(t, s.world(), func(_ *testing.T, w *sim.World) { cutShort = s.live(ctx, w) })
	if s.server != nil {
		_ = s.server.Close() // its only error is the listener's
	}
	stop()
	status := s.command.wait()
	if err = cmp.Or(err, s.err); err != nil {
		return result, err
	}
	result = s.conclude(record)
	result.Status, result.CutShort = status, cutShort
	return result, nil
}

func (s *session) conclude(record *trace.Trace) Result {
	terms := blame.Terms{Doubtful: s.programs.doubtful(), WantsFault: len(s.Scenario.Faults) > 0, Strict: reflect.DeepEqual(s.Suite.Rules.Strict, []trace.Match{{}})}
	record.Append(terms.Event(record.Duration()))
	o := s.Suite.Rules.Outcome(record)
	o.Scenario = s.Scenario
	record.Verdict = &trace.Verdict{Result: string(o.Verdict), Violations: o.Violations, Warnings: o.Warnings, Inconclusive: o.Inconclusive}
	for _, abstention := range o.Abstained {
		record.Verdict.Abstained = append(record.Verdict.Abstained, abstention.String())
	}
	result := Result{Outcome: o, URL: s.url, UnfiredFaults: unfiredFaults(o), UnplayedSteps: unplayedSteps(o)}
	for _, fault := range result.UnfiredFaults {
		s.say("never fired: %s", fault)
	}
	for _, step := range result.UnplayedSteps {
		s.say("not played: %s", step)
	}
	return result
}

func (s *session) world() sim.Options {
	world := s.Suite.World
	world.Seed, world.Backend, world.ManagedFields = s.Scenario.Seed, sim.RealTime, true
	world.CRDs = slices.Concat(s.Suite.CRDs, world.CRDs)
	if s.Suite.Operator != nil {
		world.Operators = append([]sim.Operator{{Program: s.Suite.Operator, Replicas: s.Suite.Replicas}}, world.Operators...)
	}
	return world
}

// live plays the scenario, whose last step lasts until the session is ended.
func (s *session) live(ctx context.Context, w *sim.World) (cutShort bool) {
	l := levers.Of(w)
	s.programs = newPrograms(w, s.command)
	l.Observe(s.announce)
	finished := false
	finish := func() {
		finished = true
		l.Record(&trace.Event{Type: trace.Phase, Name: trace.PhaseEnd})
		l.End()
	}
	// The world first moves after the steps that do not wait, so clients find those done.
	l.After(0, func() {
		if s.err = s.open(); s.err != nil {
			l.End()
			return
		}
		go func() {
			s.programs.follow(ctx)
			l.Post(finish)
		}()
	})
	scenario := s.Scenario
	scenario.Steps = append(slices.Clip(scenario.Steps), scenarios.Step{Wait: longestSession})
	s.err = errors.Join(scenario.Play(w, s.Suite.Workload.Actions), s.err)
	return !finished
}

func (s *session) open() error {
	if err := s.kubeconfig.write(s.url); err != nil {
		return err
	}
	s.server = &http.Server{
		Handler:           &handler{hosts: hostsOf(s.listener.Addr()), transportOf: s.programs.transportOf},
		ConnContext:       withPeer,
		ReadHeaderTimeout: time.Minute,
	}
	if s.command == nil {
		s.say("serving on %s until Ctrl-C; KUBECONFIG=%s", s.url, s.kubeconfig.path)
	} else if err := s.command.start(); err != nil {
		return err
	}
	go func() { _ = s.server.Serve(s.listener) }() // it ends when it is closed
	return nil
}

// announce tells at once what would otherwise be a puzzle until the session's end.
func (s *session) announce(event *trace.Event) {
	switch {
	case event.Type == trace.Unmodelled:
		s.say("not modelled: %s", event.Message)
	case event.Type == trace.Note:
		s.say("note: %s", event.Message)
	case event.Type == trace.Fault:
		s.say("%s: %s", event.Name, event.Message)
	case event.Type == trace.Busy && event.Name != "":
		s.say("serving stops: %s", event.Message)
	}
}

func (s *session) say(format string, args ...any) {
	_, _ = fmt.Fprintf(s.Stderr, "squall: "+format+"\n", args...) // with the terminal gone there is nowhere to report it
}

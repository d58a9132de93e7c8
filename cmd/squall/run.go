package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/backend"
	"github.com/squall/squall/internal/history/blame"
	"github.com/squall/squall/internal/report"
	"github.com/squall/squall/internal/text/shell"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/sim/trace"
)

type runFlags struct {
	seed                   uint64
	seedGiven, noDefects   bool
	defects                []string
	backend, trace, report string
}

type runResult struct {
	Verdict          properties.Verdict      `json:"verdict"`
	Seed             uint64                  `json:"seed"`
	Exact            bool                    `json:"exact"`
	Digest           string                  `json:"digest"`
	SimulatedSeconds float64                 `json:"simulatedSeconds"`
	WallSeconds      float64                 `json:"wallSeconds"`
	FaultsFired      int                     `json:"faultsFired"`
	Violations       []trace.Violation       `json:"violations"`
	Warnings         []trace.Violation       `json:"warnings"`
	Inconclusive     []string                `json:"inconclusive"`
	Abstained        []properties.Abstention `json:"abstained"`
	Judged           []string                `json:"judged"`
}

func runCommand(t *testing.T) *cobra.Command {
	command := &cobra.Command{
		Use:   "run FILE",
		Short: "Play a scenario file, or apply manifests to the Spark operator under faults",
		Long: "Plays a scenario file on the built-in operator that it names. Given plain manifests, in a file or a\n" +
			"folder, applies them to the embedded Spark operator under faults drawn from the seed.",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("run takes one file or folder; see `squall run --help`")
			}
			return nil
		},
	}
	var f runFlags
	flags := command.Flags()
	flags.Uint64Var(&f.seed, "seed", 1, "the seed, in place of a scenario's own")
	flags.StringSliceVar(&f.defects, "defect", nil, "switch this defect on, in place of a scenario's own")
	flags.BoolVar(&f.noDefects, "no-defects", false, "switch a scenario's defects off")
	flags.StringVar(&f.trace, "trace", "", "write the trace to this `file`, as JSON Lines")
	flags.StringVar(&f.report, "report", "", "write an HTML report to this `file`")
	flags.StringVar(&f.backend, "backend", "sim", "sim, or envtest for a real API server in real time")
	command.MarkFlagsMutuallyExclusive("defect", "no-defects")
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		f.seedGiven = flags.Changed("seed")
		if err := errors.Join(refuseOverwrites(args[0], f.trace, f.report), checkWritable("--trace", f.trace), checkWritable("--report", f.report)); err != nil {
			return err
		}
		began := time.Now()
		outcome, err := f.play(t, args[0], command.ErrOrStderr())
		if err != nil {
			return err
		}
		result := newRunResult(outcome, time.Since(began))
		if *asJSON {
			err = printJSON(command.OutOrStdout(), result)
		} else {
			say(command.OutOrStdout(), "%s\n%s", describe(outcome), result.footer(f.backend))
		}
		if err = errors.Join(err, f.save(outcome, args[0])); err != nil {
			return err
		}
		return status.Of(outcome.Verdict)
	}
	return command
}

func (f *runFlags) play(t *testing.T, path string, stderr io.Writer) (properties.Outcome, error) {
	scenario, plain, err := loadInput(path)
	if err != nil {
		return properties.Outcome{}, err
	}
	if f.seedGiven || plain {
		scenario.Seed = f.seed
	}
	suite, err := f.suiteFor(&scenario, path)
	if err != nil {
		return properties.Outcome{}, err
	}
	if plain {
		if scenario, err = preparePlain(t, &suite, scenario, path, stderr); err != nil {
			return properties.Outcome{}, err
		}
	}
	if suite.World.Backend, err = backend.Parse(f.backend); err != nil {
		return properties.Outcome{}, err
	}
	runner, err := properties.NewRunner(suite)
	if err != nil {
		return properties.Outcome{}, err
	}
	if f.backend != "sim" {
		defer showProgress(stderr, fmt.Sprintf("playing %s on the %s backend, in real time, which may take minutes", path, f.backend))()
	}
	if plain {
		return runner.Shake(t, scenario)
	}
	return runner.Play(t, scenario)
}

const progressEvery = 15 * time.Second

// showProgress prints a line, and then the time so far until stop is called.
func showProgress(w io.Writer, doing string) (stop func()) {
	say(w, "%s\n", doing)
	began, ticker, done := time.Now(), time.NewTicker(progressEvery), make(chan struct{})
	var printing sync.WaitGroup
	printing.Go(func() {
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				say(w, "%v: still playing\n", time.Since(began).Round(time.Second))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		printing.Wait()
	}
}

// loadInput reports whether path held plain manifests rather than a scenario.
func loadInput(path string) (scenario scenarios.Scenario, plain bool, err error) {
	if scenario, err = scenarios.Load(path); !errors.Is(err, scenarios.ErrNotScenario) {
		return scenario, false, err
	}
	scenario, err = scenarios.Plain(path)
	return scenario, true, err
}

// suiteFor also sets the scenario's target and defects to those in force.
func (f *runFlags) suiteFor(scenario *scenarios.Scenario, path string) (suite properties.Suite, err error) {
	if scenario.Target, err = catalog.TargetOf(scenario.Target, scenario.Defects...); err != nil {
		return suite, fmt.Errorf("%s: %w", path, err)
	}
	if f.noDefects || len(f.defects) > 0 {
		scenario.Defects = f.defects
	}
	return catalog.Suite(scenario.Target, scenario.Defects...)
}

func (f *runFlags) save(o properties.Outcome, path string) error {
	var traceErr, reportErr error
	if f.trace != "" {
		traceErr = atomicfile.Write(f.trace, o.Trace.Save)
	}
	if f.report != "" {
		reportErr = atomicfile.Write(f.report, func(w io.Writer) error { return o.WriteHTML(w, path, f.replay(path)) })
	}
	return errors.Join(traceErr, reportErr)
}

func (f *runFlags) replay(path string) string {
	command := []string{"squall", "run", path}
	if f.seedGiven {
		command = append(command, "--seed", strconv.FormatUint(f.seed, 10))
	}
	if f.noDefects {
		command = append(command, "--no-defects")
	}
	for _, defect := range f.defects {
		command = append(command, "--defect", defect)
	}
	if f.backend != "sim" {
		command = append(command, "--backend", f.backend)
	}
	return shell.Command(command...)
}

func newRunResult(o properties.Outcome, wall time.Duration) runResult {
	result := runResult{
		Verdict: o.Verdict, Seed: o.Scenario.Seed, Exact: o.Trace.Exact, Digest: o.Trace.Digest(),
		SimulatedSeconds: o.Trace.Duration().Seconds(), WallSeconds: wall.Seconds(),
		Violations: orEmpty(o.Violations), Warnings: orEmpty(o.Warnings), Inconclusive: orEmpty(o.Inconclusive), Judged: orEmpty(o.Judged),
		Abstained: orEmpty(o.Abstained),
	}
	for _, times := range o.FaultsFired() {
		result.FaultsFired += times
	}
	return result
}

func (r runResult) footer(backendName string) string {
	runtime := "exact runtime, digest " + r.Digest
	if backendName != "sim" {
		runtime = backendName + " backend, so a rerun may differ"
	} else if !r.Exact {
		runtime = "stock runtime, so a rerun may differ"
	}
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	return fmt.Sprintf("%s: seed %d, %s fired, %s had something to judge\n%v simulated in %v; %s\n",
		r.Verdict, r.Seed, words.Count(r.FaultsFired, "fault"), words.Count(len(r.Judged), "invariant"),
		seconds(r.SimulatedSeconds).Round(time.Second), seconds(r.WallSeconds).Round(time.Millisecond), runtime)
}

// describe tells the first violation's story or, with none, what happened.
func describe(o properties.Outcome) string {
	var remarks []string
	text := ""
	if len(o.Violations) > 0 {
		text = report.Story(o.Trace, o.Violations[0])
		for _, v := range o.Violations[1:] {
			remarks = append(remarks, fmt.Sprintf("also, %s: %s", v.Invariant, v.Message))
		}
	} else {
		text = report.Summary(o.Trace)
	}
	for _, v := range o.Warnings {
		remarks = append(remarks, fmt.Sprintf("warning, %s: %s", v.Invariant, v.Message))
	}
	for _, a := range o.Abstained {
		remarks = append(remarks, a.String())
	}
	redacted, _ := o.Trace.Redacted()
	for note := range redacted.Of(trace.Note) {
		if !blame.IsTerms(note) {
			remarks = append(remarks, "note: "+note.Message)
		}
	}
	if remarks = slices.Concat(remarks, o.Inconclusive); len(remarks) > 0 {
		text += "\n  " + strings.Join(remarks, "\n  ") + "\n"
	}
	return text
}

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/squall/squall/cmd/squall/internal/serve"
	"github.com/squall/squall/cmd/squall/internal/status"
	"github.com/squall/squall/internal/atomicfile"
	"github.com/squall/squall/internal/text/shell"
	"github.com/squall/squall/internal/text/words"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog"
	"github.com/squall/squall/sim/trace"
)

type serveFlags struct {
	serve.Options
	file, trace, report string
	strict              bool
}

type serveResult struct {
	runResult
	URL           string   `json:"url"`
	UnfiredFaults []string `json:"unfiredFaults"`
	UnplayedSteps []string `json:"unplayedSteps"`
	// CommandStatus is absent if there was no command.
	CommandStatus *int `json:"commandStatus,omitempty"`
}

func serveCommand(t *testing.T) *cobra.Command {
	command := &cobra.Command{
		Use:   "serve [FILE] [-- COMMAND...]",
		Short: "Put the cluster on loopback, in real time, for clients in any language",
		Long: "Serves the simulated cluster with the faults and steps of a scenario file, or with plain manifests applied.\n" +
			"COMMAND gets KUBECONFIG and SQUALL_URL, and serving ends with it; with none, it ends at Ctrl-C.\n" +
			"The trace is then judged. The exit status is 1 on a violation, and otherwise COMMAND's.",
	}
	var f serveFlags
	flags := command.Flags()
	flags.StringVar(&f.Listen, "listen", "127.0.0.1:0", "the loopback `address` to serve on; port 0 picks a free one")
	flags.StringVar(&f.Kubeconfig, "kubeconfig", "", "keep a kubeconfig in this `file` while serving")
	flags.BoolVar(&f.strict, "strict", false, "make a request resent before its Retry-After a violation, not a warning")
	flags.StringVar(&f.trace, "trace", "", "write the trace to this `file`, as JSON Lines")
	flags.StringVar(&f.report, "report", "", "write an HTML report to this `file`")
	asJSON := addJSONFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := f.load(args, command.ArgsLenAtDash()); err != nil {
			return err
		}
		if err := errors.Join(refuseOverwrites(f.file, f.trace, f.report), checkWritable("--trace", f.trace), checkWritable("--report", f.report)); err != nil {
			return err
		}
		f.Stdin, f.Stdout, f.Stderr = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
		options := f.Options
		if *asJSON {
			options.Stdout = f.Stderr
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		began := time.Now()
		result, err := serve.Run(ctx, t, options)
		if err != nil {
			return err
		}
		stop()
		return f.status(result, errors.Join(f.print(result, *asJSON, time.Since(began)), f.save(result.Outcome)))
	}
	return command
}

// load takes the arguments, of which those from dash on are the command.
func (f *serveFlags) load(args []string, dash int) (err error) {
	if dash >= 0 {
		if args, f.Command = args[:dash], args[dash:]; len(f.Command) == 0 {
			return errors.New("there is no command after --; see `squall serve --help`")
		}
	}
	if len(args) > 1 {
		return errors.New("serve takes one file or folder, and a command only after --; see `squall serve --help`")
	}
	if len(args) == 1 {
		f.file = args[0]
		if f.Scenario, _, err = loadInput(f.file); err != nil {
			return err
		}
	}
	if f.Scenario.Target != "" || len(f.Scenario.Defects) > 0 {
		if f.Suite, err = catalog.Suite(f.Scenario.Target, f.Scenario.Defects...); err != nil {
			return fmt.Errorf("%s: %w", f.file, err)
		}
	}
	if f.strict {
		f.Suite.Rules.Strict = []trace.Match{{}}
	}
	return nil
}

// print leaves standard output to the command unless there is a violation to tell.
func (f *serveFlags) print(result serve.Result, asJSON bool, wall time.Duration) error {
	r := serveResult{
		runResult: newRunResult(result.Outcome, wall), URL: result.URL,
		UnfiredFaults: orEmpty(result.UnfiredFaults), UnplayedSteps: orEmpty(result.UnplayedSteps),
	}
	out := f.Stdout
	if f.Command != nil {
		if r.CommandStatus = &result.Status; r.Verdict != properties.Fail {
			out = f.Stderr
		}
	}
	if asJSON {
		return printJSON(f.Stdout, r)
	}
	requests := len(slices.Collect(result.Trace.Of(trace.Request)))
	say(out, "%s\n%s: %s in %v, %s fired, %s had something to judge\n", describe(result.Outcome), r.Verdict,
		words.Count(requests, "request"), wall.Round(time.Second), words.Count(r.FaultsFired, "fault"), words.Count(len(r.Judged), "invariant"))
	return nil
}

func (f *serveFlags) save(o properties.Outcome) error {
	var traceErr, reportErr error
	if f.trace != "" {
		traceErr = atomicfile.Write(f.trace, o.Trace.Save)
	}
	if f.report != "" {
		again := []string{"squall", "serve"}
		if f.file != "" {
			again = append(again, f.file)
		}
		title := shell.Command(again...)
		if f.strict {
			again = append(again, "--strict")
		}
		if f.Command != nil {
			// Its arguments may hold a password, and reports get shared.
			again = append(again, "--", f.Command[0], "...")
		}
		reportErr = atomicfile.Write(f.report, func(w io.Writer) error { return o.WriteHTML(w, title, shell.Command(again...)) })
	}
	return errors.Join(traceErr, reportErr)
}

// status does not let a failure to write hide a violation.
func (f *serveFlags) status(result serve.Result, writeErr error) error {
	if writeErr != nil {
		if result.Verdict != properties.Fail {
			return writeErr
		}
		say(f.Stderr, "squall: %v\n", writeErr)
	}
	if f.Command == nil || result.CutShort || result.Verdict == properties.Fail {
		return status.Of(result.Verdict)
	}
	return status.Code(result.Status)
}
